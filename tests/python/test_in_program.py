"""`validate --run`, on real programs."""

import json
import os
import signal
import subprocess
import sys
import time
import unittest

from support import CASTLINT, castlint, commit, project
from worker.sites import probe_file

TRAIN = """import torch

model = torch.nn.Linear(4, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(1000):
    x = torch.randn(8, 4)
    target = torch.FloatTensor(8, 1).fill_(1.0)
    {}
    optimizer.zero_grad()
    (model(x) - target).square().mean().backward()
    optimizer.step()


def unused():
    return torch.LongTensor([1])
"""


def run(root, command="python train.py", *flags):
    return castlint(root, "validate", "--python", sys.executable, "--run", command, *flags)


class InProgram(unittest.TestCase):
    def test_sites_are_the_same_and_the_project_is_left_as_it_was(self):
        saves = "torch.save(x, 'out/last.pt'), open('out/log', 'a').write('x'), open('new', 'w')"
        files = {"train.py": TRAIN.format(saves), ".gitignore": "out/\n", "out/last.pt": "old", "out/log": "old"}
        with project(files) as root:
            commit(root)
            result = run(root, "python train.py", "--steps", "3", "--output-format", "json")
            states = [one["fix"]["validation"]["in_program"] for one in json.loads(result.stdout)]
            self.assertEqual((result.returncode, states), (0, ["same", "not-reached"]), result.stderr)
            self.assertIn("after 3 optimizer steps", result.stderr)
            left = {str(path.relative_to(root)): path.read_text() for path in root.glob("[!.]*/*")}
            self.assertEqual((left, (root / "new").exists()), ({"out/last.pt": "old", "out/log": "old"}, False))

    def test_neither_the_shell_nor_a_link_nor_an_absolute_path_leads_to_the_real_files(self):
        files = {"train.py": TRAIN.format("torch.save(x, 'out/last.pt')"), ".gitignore": "log\n", "log": "old"}
        with project(files) as root, project({"last.pt": ""}) as outside:
            os.truncate(outside / "last.pt", 20 << 20)
            (root / "out").symlink_to(outside)
            commit(root, {"run.sh": f"cd {root}; python train.py\n"})
            self.assertEqual(run(root, "python train.py > log", "--steps", "1").returncode, 0)
            self.assertIn("has left the copy", run(root, "sh run.sh").stderr)
            self.assertIn("nothing can be compared", run(root, "true").stderr)
            self.assertEqual(((root / "log").read_text(), (outside / "last.pt").stat().st_size), ("old", 20 << 20))

    def test_a_rewrite_that_changes_the_numbers_is_traced_to_its_site(self):
        code = TRAIN.format("x = x + (x.to(torch.uint8) - target.to(torch.uint8)).pow(2).float().mean() * (step > 1)")
        with project({"train.py": code.replace("torch.randn", "torch.rand")}) as root:
            result = run(root, "python train.py", "--steps", "4", "--unsafe-fixes")
            self.assertEqual(result.returncode, 1, result.stderr)
            self.assertRegex(result.stdout, r"same +train.py:7.*\ndiffers +train.py:8")
            self.assertRegex(result.stdout, r"first difference is at train.py:8:\d+ CL419, in step 1: it is uint8")

    def test_noise_is_not_blamed_on_a_fix(self):
        with project({"train.py": TRAIN.format("x += __import__('random').SystemRandom().random()")}) as root:
            result = run(root, "python train.py", "--steps", "2")
            self.assertEqual(result.returncode, 2)
            self.assertIn("does not agree with itself, first at the weights, in step 1", result.stdout)
            self.assertNotIn("differs", result.stdout)

    def test_the_error_of_the_unchanged_program_is_shown(self):
        with project({"train.py": TRAIN.format("raise ValueError('no data')")}) as root:
            result = run(root)
            self.assertEqual(result.returncode, 2)
            self.assertRegex(result.stderr, '(?s)unchanged program fails.*train.py", line 8.*ValueError: no data')

    def test_two_ranks_on_gloo(self):
        code = TRAIN.format("x += torch.distributed.get_rank()").replace(
            "model = torch.nn.Linear(4, 1)",
            "torch.distributed.init_process_group('gloo')\n"
            "model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1))",
        )
        with project({"train.py": code}) as root:
            launch = "python -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2 train.py"
            result = run(root, launch, "--steps", "2")
            self.assertIn("1 not-reached, 1 same. The weights were compared after 2", result.stdout, result.stderr)

    def test_an_interrupt_ends_the_program_and_removes_the_copies(self):
        with project({"train.py": TRAIN.format("pass")}) as root, project({"temporary/.keep": ""}) as scratch:
            command = f"echo $$ > {scratch}/new; mv {scratch}/new {scratch}/pid; exec sleep 600"
            variables = {**os.environ, "TMPDIR": str(scratch / "temporary")}
            child = subprocess.Popen(
                [CASTLINT, "validate", "--python", sys.executable, "--run", command], cwd=root, env=variables
            )
            while child.poll() is None and not (scratch / "pid").exists():
                time.sleep(0.05)
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(), -signal.SIGINT)
            self.assertFalse(os.path.exists(f"/proc/{(scratch / 'pid').read_text().strip()}"))
            self.assertEqual(list((scratch / "temporary").glob("castlint*")), [])

    def test_a_site_is_found_again_among_other_changes(self):
        before = "T = old\nif a:\n    x = 1\n    y = f(1, (old(é)))\n    x.half()\n"
        after = "import new\nif a:\n    x = 1\n    y = f(\n        1, new(é, 2)\n    )\n    x = x.half()\n"
        spans = [(before.encode().index(text.encode()), len(text.encode())) for text in ("(old(é))", "x.half()")]
        sites = [{"id": n, "begin": at, "end": at + size, "valued": n == 0} for n, (at, size) in enumerate(spans)]
        old, new, marked = probe_file(before, after, sites)
        self.assertIn("f(1, (__castlint_site__(0, (old(é)))))\n    (__castlint_site__(1) or (x.half()))", old)
        self.assertEqual((new, marked), (after.replace("new(é, 2)", "__castlint_site__(0, (new(é, 2)))"), {1}))
