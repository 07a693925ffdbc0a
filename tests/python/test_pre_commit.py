"""The hooks under the real pre-commit. scripts/test-package also lets it build castlint."""

import json
import os
import subprocess
import sys
import unittest

from support import CASTLINT, SOURCE, commit, git, project

FAULT = "import torch\nx = torch.LongTensor([1])\n"


class Hooks(unittest.TestCase):
    def hook(self, settings, committed, staged):
        """Run one hook on the staged files, and return its result and those files afterwards."""
        with project({".pre-commit-hooks.yaml": (SOURCE / ".pre-commit-hooks.yaml").read_text()}) as hooks:
            # The language is overridden so that the castlint under test runs, and nothing is compiled.
            config = {
                "repos": [{"repo": str(hooks), "rev": commit(hooks), "hooks": [{"language": "system", **settings}]}]
            }
            with project({".pre-commit-config.yaml": json.dumps(config), **committed}) as root:
                commit(root)
                for name, text in staged.items():
                    (root / name).write_text(text)
                git(root, "add", "-A")
                path = ":".join([os.path.dirname(CASTLINT), os.path.dirname(sys.executable), os.environ["PATH"]])
                environment = {**os.environ, "PATH": path, "PRE_COMMIT_HOME": str(hooks / "home"), "PYTHONPATH": ""}
                command = [os.environ["CASTLINT_PRE_COMMIT"], "run"]
                result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
                return result, {name: (root / name).read_text() for name in staged}

    def test_only_the_changed_files_are_reported(self):
        config = '{"train_batch_size": 1, "fp16": {"enabled": true}, "bf16": {"enabled": true}}'
        for name in ("castlint", "castlint-system"):
            result, _ = self.hook({"id": name}, {"old.py": FAULT}, {"new.py": FAULT, "ds.json": config, "a.md": ""})
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stdout, "(?s)new.py.*ds.json")
            self.assertNotIn("old.py", result.stdout)

    def test_the_whole_project_hook_sees_what_a_change_breaks_elsewhere(self):
        user = "from kinds import Float\ndef f(x):\n    return isinstance(x, Float)\n"
        factory = "import functools, torch\nFloat = functools.partial(torch.tensor, dtype=torch.float32)\n"
        result, _ = self.hook(
            {"id": "castlint-project"}, {"user.py": user, "kinds.py": "Float = float\n"}, {"kinds.py": factory}
        )
        self.assertRegex(result.stdout, r"(?s)CL201.*user\.py:3")

    def test_an_excluded_file_passes(self):
        result, _ = self.hook({"id": "castlint"}, {"castlint.toml": 'exclude = ["new.py"]'}, {"new.py": FAULT})
        self.assertEqual(result.returncode, 0, result.stdout)

    def test_fix_finds_pytorch_validates_and_writes(self):
        result, files = self.hook({"id": "castlint", "args": ["--fix"]}, {}, {"new.py": FAULT})
        self.assertRegex(result.stdout, "(?s)files were modified.*1 confirmed on real tensors")
        self.assertIn("torch.tensor([1]", files["new.py"])
