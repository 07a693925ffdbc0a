"""Which Python the validator starts, and what happens when its PyTorch or its GPU does not work."""

import json
import os
import shutil
import subprocess
import sys
import time
import unittest

from support import CASTLINT, castlint, commit, project

FIXABLE = "import torch\nx = torch.LongTensor([1])\n"
BUSY_GPU = """
import torch
def busy(): raise RuntimeError('CUDA-capable device(s) is/are busy or unavailable')
torch.cuda.is_available, torch.cuda.device_count, torch.cuda._lazy_init = lambda: True, lambda: 1, busy
"""


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def python_after(root, prelude):
    """Return a Python that runs this code first."""
    return write_program(root / "python", f'code=$2; shift 2; exec "{sys.executable}" -c "{prelude}\n$code" "$@"')


class TrackedPrograms(unittest.TestCase):
    def starts(self, root, *arguments):
        (root / "train.py").write_text(FIXABLE)
        (root / "mark").unlink(missing_ok=True)
        (root / ".git/path").mkdir(exist_ok=True)
        if not (root / ".git/path/git").exists():
            (root / ".git/path/git").symlink_to(shutil.which("git"))
        environment = {"PATH": f"{root}/.git/path:{root}/tools"}
        self.said = castlint(root, "check", "--fix", *arguments, env=environment).stderr
        return (root / "mark").exists()

    def test_only_the_command_line_can_name_one(self):
        for program, settings in [
            ("tools/snake", 'python = "tools/snake"'),
            ("tools/snake", 'python = "snake"'),
            ("tools/python3", ""),
            (".venv/bin/python3", ""),
        ]:
            with self.subTest(program=program, settings=settings), project({"castlint.toml": settings}) as root:
                commit(root)
                write_program(root / program, f': > "{root}/mark"')
                self.assertTrue(self.starts(root), "it is the user's own while git does not track it")
                (root / "mark").unlink()
                commit(root)
                self.assertFalse(self.starts(root))
                self.assertIn("the repository tracks it", self.said)
                self.assertTrue(self.starts(root, "--python", program))

    def test_a_link_hides_none(self):
        with project({}) as root:
            write_program(root / "other/bin/python3", f': > "{root}/mark"')
            commit(root)
            (root / ".venv").symlink_to("other")
            (root / "venv/bin").mkdir(parents=True)
            (root / "venv/bin/python3").symlink_to("../../other/bin/python3")
            self.assertFalse(self.starts(root))


class Failures(unittest.TestCase):
    def test_a_busy_gpu_leaves_the_cpu_to_validate(self):
        with project({"a.py": FIXABLE}) as root:
            arguments = ["validate", "--python", python_after(root, BUSY_GPU), "--output-format", "json"]
            result = castlint(root, *arguments)
            self.assertEqual(json.loads(result.stdout)[0]["fix"]["validation"]["status"], "confirmed")
            self.assertIn("busy or unavailable", result.stderr)
            self.assertIn("cannot use it", castlint(root, *arguments, "--device", "cuda").stderr)

    def test_a_pytorch_that_does_not_import_withholds_the_fix(self):
        for broken in ["raise ImportError('libcudnn is missing')", "import os; os._exit(3)"]:
            with self.subTest(broken), project({"torch.py": broken}) as site, project({"a.py": FIXABLE}) as root:
                python = python_after(root, f"import sys; sys.path.insert(0, '{site}')")
                self.assertIn("the fix is withheld", castlint(root, "check", "--fix", "--python", python).stderr)
                self.assertEqual((root / "a.py").read_text(), FIXABLE)

    def test_a_python_without_pytorch_writes_it_and_says_so(self):
        with project({"a.py": FIXABLE}) as root:
            python = write_program(root / "python", f'exec "{sys.executable}" -S -E "$@"')
            self.assertIn("were not validated", castlint(root, "check", "--fix", "--python", python).stderr)
            self.assertNotIn("LongTensor", (root / "a.py").read_text())

    def test_the_worker_removes_its_folder_when_castlint_is_ended(self):
        with project({"a.py": FIXABLE}) as root, project({}) as temporary:
            python = python_after(root, "import os; os.kill(os.getppid(), 15)")
            command = [CASTLINT, "check", "--fix", "--python", python]
            ended = subprocess.run(command, cwd=root, env={**os.environ, "TMPDIR": str(temporary)}, check=False)
            self.assertEqual(ended.returncode, -15)
            for _ in range(1200):
                if not list(temporary.glob("castlint-*")):
                    return
                time.sleep(0.1)
            self.fail("the worker's folder was left")
