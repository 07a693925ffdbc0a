"""`explain`, `reveal` and `rule`, on the errors that PyTorch really raises."""

import subprocess
import sys
import unittest

import torch
from support import castlint, project

MODEL = """import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = torch.nn.Linear(4, 2)

    def forward(self, x):
        h = self.proj(x)
        return h
"""
TRAIN = """import numpy as np
import torch
from model import Net

net = Net()
net(torch.ones(1, 4))
batch = torch.from_numpy(np.zeros((1, 4)))
net(batch)
"""


class Explain(unittest.TestCase):
    def test_a_real_traceback_from_another_machine_leads_to_the_line_to_change(self):
        with project({"model.py": MODEL, "train.py": TRAIN, ".git/HEAD": ""}) as root:
            crash = subprocess.run([sys.executable, "-B", "train.py"], cwd=root, capture_output=True, text=True).stderr
            pasted = "".join(f"[rank0]: {line}\n" for line in crash.replace(str(root), "/srv/job").splitlines())
            shown = castlint(root, "explain", "-", input=pasted).stdout
            self.assertRegex(
                shown, r"(?s)^model.py:10.*raises.*train.py:8:1\n +`x`: float64 on cpu.*the weights: float32"
            )
            self.assertRegex(shown, r"(?s)To change:.*CL401.*--> train.py:7")
            self.assertNotIn("train.py:6", shown)
            self.assertIn("reached from train.py:6:1", castlint(root, "explain", "model.py:10").stdout)

    def test_each_machine_is_shown_and_so_is_where_knowledge_was_lost(self):
        code = 'import torch, other\ndevice = "cuda" if torch.cuda.is_available() else "cpu"\n'
        code += "a = other.load()\nb = torch.relu(a)\nc = b * torch.ones(2).to(device)\n"
        with project({"a.py": code}) as root:
            shown = castlint(root, "explain", "a.py:5").stdout
            self.assertIn("a.py:3:5: the dtype is lost: castlint cannot tell it from `other.load()`", shown)
            self.assertRegex(shown, r"(?s)mul in [^\n]*\n[^\n]*with 1 GPU\n[^*]*float32 on cuda")
            self.assertIn("has no line 9", castlint(root, "explain", "a.py:9").stderr)
            self.assertIn("# d: float32 on cuda", castlint(root, "reveal", self.added(root)).stdout)
            self.assertIn("# d: float32 on cpu", castlint(root, "reveal", "--gpus", "0", "a.py").stdout)

    def added(self, root):
        (root / "a.py").write_text((root / "a.py").read_text() + "d = torch.ones(2).to(device)\n")
        return "a.py"

    def test_reveal_shows_parameters_returns_weights_and_stand_ins(self):
        with project({"model.py": MODEL}) as root:
            shown = castlint(root, "reveal", "model.py").stdout
            for remark in ("# self.proj: weights float32", "# x: as `x`", "# h: ", "# return: "):
                self.assertIn(remark, shown)

    def test_rules_are_found_by_real_messages(self):
        one, half, whole = torch.ones(2, 2), torch.ones(2, 2).half(), torch.ones(2, 2).long()
        faults = [
            ("CL109", lambda: torch.tensor([1], requires_grad=True)),
            ("CL201", lambda: isinstance(one, torch.tensor)),
            ("CL304", lambda: torch.device("gpu")),
            ("CL312", lambda: one.clone().requires_grad_().numpy()),
            ("CL312", lambda: one.to("meta").numpy()),
            ("CL401", lambda: torch.nn.Linear(2, 2)(half)),
            ("CL401", lambda: one @ half),
            ("CL401", lambda: torch.nn.Conv1d(2, 2, 1)(half)),
            ("CL404", lambda: half.masked_fill(one > 0, -1e9)),
            ("CL407", lambda: whole.mean()),
            ("CL407", lambda: whole.mul_(0.5)),
            ("CL407", lambda: one[one]),
            ("CL407", lambda: one.masked_fill(one, 0)),
            ("CL407", lambda: torch.nn.Embedding(2, 2)(one)),
        ]
        for code, fault in faults:
            with self.assertRaises((RuntimeError, TypeError, IndexError)) as raised:
                fault()
            self.assertIn(code, castlint(".", "rule", str(raised.exception)).stdout, str(raised.exception))
