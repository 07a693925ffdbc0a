"""Every dtype that `castlint reveal` claims, and every refusal, agrees with PyTorch.

CASTLINT_EXPRESSIONS sets how many expressions are tried.
"""

import json
import os
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import torch
from op_table.__main__ import TABLE, measured_on
from tensor_programs import Program

STATEMENTS = 100


class DifferentialTest(unittest.TestCase):
    def test_dtypes_agree_with_pytorch(self):
        self.assertEqual(TABLE.read_text().splitlines()[0], measured_on(), "the op table is of another release")
        warnings.simplefilter("ignore")
        torch.set_num_threads(1)
        wrong, ran, known, refusals, seed = [], 0, 0, 0, 0
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "program.py")
            while ran < int(os.environ.get("CASTLINT_EXPRESSIONS", "5000")):
                program = Program(seed := seed + 1, STATEMENTS)
                path.write_text("\n".join(program.lines) + "\n")
                command = [os.environ["CASTLINT"], "reveal", "--output-format", "json", path]
                for claim in json.loads(subprocess.run(command, capture_output=True, check=True).stdout):
                    truth = program.truth[claim["row"]]
                    refusals += claim["refused"]
                    if truth is None:
                        continue
                    ran += 1
                    known += claim["dtype"] is not None
                    if claim["refused"] or claim["dtype"] not in (None, truth):
                        wrong.append(f"seed {seed}: {program.lines[claim['row'] - 1]} is {truth}, not {claim}")
        print(f"{ran} expressions ran: {len(wrong)} wrong, {known / ran:.2%} known; {refusals} refusals claimed")
        self.assertFalse(wrong, "\n".join(wrong[:60]))
        self.assertGreaterEqual(known / ran, 0.95)
        self.assertGreater(refusals, 0)
