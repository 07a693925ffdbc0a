"""Bad input and bad surroundings: no crash, a clear message, and no file left half written."""

import json
import os
import resource
import signal
import subprocess
import unittest

import extremes
from support import CASTLINT, castlint, findings, project

FAULTS = "import torch\n" + "x = torch.LongTensor([1])\n" * 20
FIXED = "import torch\n" + 'x = torch.tensor([1], dtype=torch.long, device="cpu")\n' * 20
FIX = [CASTLINT, "check", "--fix", "--validate", "off"]


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


class Robustness(unittest.TestCase):
    def test_extremes_fit_two_gigabytes_and_cost_only_themselves(self):
        for name, files, message in extremes.projects():
            with self.subTest(name), project(files) as root:
                result = castlint(
                    root,
                    "check",
                    "--no-cache",
                    "--output-format",
                    "concise",
                    preexec_fn=limited(resource.RLIMIT_DATA, 2 << 30),
                    timeout=120,
                )
                row = files["a.py"].partition("fault =")[0].count("\n") + 1
                self.assertEqual(result.returncode, 1, result.stderr[:300])
                self.assertTrue(f"a.py:{row}:9: CL101" in result.stdout)
                self.assertIn(message, result.stderr) if message else self.assertEqual(result.stderr, "")

    def test_odd_files_are_named_and_the_rest_are_checked(self):
        with project({"a.py": FAULTS, "binary.py": b"\x00\x01", "folder.py/b.txt": ""}) as root:
            os.mkfifo(root / "pipe.py")
            os.mkfifo(root / "pipe.yaml")
            os.symlink("loop.py", root / "loop.py")
            os.symlink("nowhere", root / "dangling.py")
            os.symlink(".", root / "again")
            result = castlint(root, "check", "--output-format", "json", timeout=60)
        self.assertEqual(len(json.loads(result.stdout)), 20)
        self.assertEqual(
            [line.split()[1] for line in result.stderr.splitlines()], ["binary.py", "dangling.py", "loop.py", "pipe.py"]
        )

    def test_an_unreadable_file_is_named(self):
        with project({"a.py": FAULTS, "secret.py": FAULTS}) as root:
            root.chmod(0o755)
            (root / "secret.py").chmod(0)
            # Root reads anything, so it gives that up; the program is opened first, as it may lie out of reach.
            with open(CASTLINT, "rb") as program:
                options = {"pass_fds": [program.fileno()], "user": 65534 if os.geteuid() == 0 else None}
                result = subprocess.run(
                    [f"/proc/self/fd/{program.fileno()}", "check", "--no-cache"],
                    cwd=root,
                    capture_output=True,
                    text=True,
                    **options,
                )
        self.assertIn("secret.py was not checked: Permission denied", result.stderr)
        self.assertIn("Found 20 findings", result.stdout)

    def test_a_closed_pipe_is_no_error_and_a_full_disk_is_one(self):
        with project({"a.py": FAULTS * 50}) as root, open("/dev/full", "w") as full:
            reader, writer = os.pipe()
            os.close(reader)
            closed = subprocess.run([CASTLINT, "check"], cwd=root, stdout=writer, stderr=subprocess.PIPE)
            os.close(writer)
            self.assertEqual((closed.returncode, closed.stderr), (1, b""))
            self.assertEqual(
                subprocess.run([CASTLINT, "check"], cwd=root, stdout=full, stderr=subprocess.PIPE).returncode, 2
            )

    def test_a_fix_that_does_not_fit_the_disk_leaves_the_file(self):
        with project({"a.py": FAULTS}) as root:
            result = castlint(root, *FIX[1:], preexec_fn=limited(resource.RLIMIT_FSIZE, len(FAULTS)))
            self.assertEqual((result.returncode, os.listdir(root), (root / "a.py").read_text()), (2, ["a.py"], FAULTS))
            self.assertIn("a.py was not fixed", result.stderr)

    def test_a_kill_or_a_second_run_leaves_each_file_old_or_new(self):
        files = {f"m{number:03}.py": FAULTS for number in range(150)}
        with project(files) as root:
            with subprocess.Popen(FIX, cwd=root, stdout=subprocess.DEVNULL) as first:
                while first.poll() is None and (root / "m010.py").read_text() == FAULTS:
                    pass
                first.send_signal(signal.SIGKILL)
            self.assertLessEqual({(root / name).read_text() for name in files}, {FAULTS, FIXED})
            both = [
                subprocess.Popen(FIX, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)
            ]
            self.assertLessEqual({run.wait() for run in both}, {0, 1, 2})
            self.assertEqual(({(root / name).read_text() for name in files}, findings(root)), ({FIXED}, []))
