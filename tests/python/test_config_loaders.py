"""The precision rules against DeepSpeed's and Accelerate's own loaders: an error is reported when they raise."""

import contextlib
import importlib.util
import json
import os
import sys
import unittest
from unittest import mock

from support import castlint, findings, project

sys.path.append(os.environ.get("CASTLINT_LOADERS", ""))
LAUNCH = "compute_environment: LOCAL_MACHINE\ndistributed_type: DEEPSPEED\nnum_processes: 2\nuse_cpu: false\n"
NAMED = "deepspeed_config:\n  deepspeed_config_file: ds.json\n"
DEEPSPEED = [
    ({"fp16": {"enabled": True}, "bf16": {"enabled": True}}, "CL501"),
    ({"fp16": {"enabled": True}, "bfloat16": {"enabled": True}}, "CL501"),
    ({"fp16": {"enabled": "false"}, "bf16": {"enabled": True}}, None),
    ({"fp16": {"enabled": "auto"}, "bf16": {"enabled": "auto"}}, None),
    ({"bf16": {"enabled": True, "loss_scale": 0}}, "CL504"),
    ({"bf16": {"enabled": False, "auto_cast": False}}, "CL504"),
    ({"bf16": {"enabled": True, "hysteresis": "auto"}}, None),
    ({"communication_data_type": "float16"}, "CL504"),
    ({"communication_data_type": "BF16"}, None),
]
ACCELERATE = [
    (NAMED, None),
    (NAMED + "  zero3_init_flag: false\nmixed_precision: null\n", None),
    (NAMED + "mixed_precision: 'no'\n", "CL503"),
    (NAMED + "  gradient_clipping: 1.0\n", "CL503"),
    (NAMED + "mixed_precision: fp16\n", "CL505"),
    ("deepspeed_config:\n  zero_stage: 2\nmixed_precision: BF16\n", None),
    ("deepspeed_config:\n  zero_stage: 2\nmixed_precision: no\n", "CL504"),
    ("deepspeed_config:\n  zero_stage: 2\nmixed_precision: bfloat16\n", "CL504"),
]


def load_deepspeed(root):
    from deepspeed.runtime.config import DeepSpeedConfig

    DeepSpeedConfig(str(root / "ds.json"))


def load_accelerate(root):
    """Run `accelerate launch` up to the point where it starts the workers, then load what a worker loads."""
    from accelerate.commands import launch
    from accelerate.utils import DeepSpeedPlugin, prepare_deepspeed_cmd_env

    def worker(arguments):
        with mock.patch.dict(os.environ, prepare_deepspeed_cmd_env(arguments)[1]):
            DeepSpeedPlugin()

    with contextlib.chdir(root), mock.patch.object(launch, "deepspeed_launcher", worker):
        launch.launch_command(launch.launch_command_parser().parse_args(["--config_file", "a.yaml", "train.py"]))


def raises(load, root):
    try:
        load(root)
    except (AssertionError, AttributeError, ValueError):
        return True
    return False


@unittest.skipUnless(all(map(importlib.util.find_spec, ("deepspeed", "accelerate"))), "they are not installed")
class Loaders(unittest.TestCase):
    def agree(self, files, load, code):
        with self.subTest(files), project(files) as root:
            found = findings(root)
            self.assertEqual([finding["code"] for finding in found], [code] if code else [])
            self.assertEqual(raises(load, root), code is not None)
            if found and found[0]["fix"]:
                castlint(root, "check", "--fix", "--unsafe-fixes")
                self.assertFalse(raises(load, root))

    def test_deepspeed(self):
        for settings, code in DEEPSPEED:
            self.agree({"ds.json": json.dumps({"train_batch_size": 8, **settings})}, load_deepspeed, code)

    def test_accelerate(self):
        config = json.dumps({"train_batch_size": 8, "bf16": {"enabled": True}, "zero_optimization": {"stage": 2}})
        for text, code in ACCELERATE:
            self.agree({"a.yaml": LAUNCH + text, "ds.json": config}, load_accelerate, code)
