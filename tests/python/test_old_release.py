"""The validator on a PyTorch from before 2.1."""

import json
import os
import unittest

from support import castlint, project

OLD = os.environ.get("CASTLINT_OLD_PYTHON", "")
CODE = """import numpy as np
import torch

a = torch.LongTensor([1, 2])
b = torch.FloatTensor(np.zeros(3))
c = torch.cuda.FloatTensor(2, 3).zero_()
scaler = torch.cuda.amp.GradScaler()
"""


@unittest.skipUnless(OLD, "no old PyTorch is installed")
class OldRelease(unittest.TestCase):
    def test_it_gives_verdicts_and_withholds_what_it_lacks(self):
        with project({"a.py": CODE}) as root:
            found = json.loads(castlint(root, "validate", "--python", OLD, "--output-format", "json").stdout)
            verdicts = [one["fix"]["validation"] for one in found]
            self.assertEqual([one["status"] for one in verdicts], ["confirmed", "confirmed", "cpu-twin", "not-run"])
            self.assertRegex(verdicts[0]["torch"], r"^(1\.|2\.0)")
            self.assertIn("no `torch.amp.GradScaler`", verdicts[3]["detail"])
            castlint(root, "check", "--fix", "--unsafe-fixes", "--python", OLD)
            self.assertIn("torch.cuda.amp.GradScaler", (root / "a.py").read_text())
            self.assertNotIn("LongTensor", (root / "a.py").read_text())
