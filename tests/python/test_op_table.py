"""The stored op table is what PyTorch does. `scripts/derive-ops --check` tries every row; this tries a share."""

import logging
import tempfile
import unittest
import warnings
from pathlib import Path

from op_table import catalogue, cuda_rows, gpu
from op_table.__main__ import CUDA_TABLE, TABLE, listed, measured_on, outcomes_on_cpu, portable, row

RECORD = """autocast\texpression\toutcome
\ttorch.mm(T(float32, "cuda", 4, 4), T(float32, "cuda", 4, 4))\tfloat32 cuda
\ttorch.mm(T(bfloat16, "cuda", 4, 4), T(bfloat16, "cuda", 4, 4))\tbfloat16 cuda
\ttorch.mm(T(int64, "cuda", 4, 4), T(int64, "cuda", 4, 4))\traises NotImplementedError: not implemented for 'Long'
\ttorch.mm(T(float32, "cuda", 4, 4), T(float32, "cpu", 4, 4))\traises RuntimeError: not on the same device
\ttorch.mm(T(float32, "cuda", 4, 4), T(float32, "cpu"))\traises RuntimeError: not on the same device
bfloat16\ttorch.mm(T(float32, "cuda", 4, 4), T(float32, "cuda", 4, 4))\tbfloat16 cuda
"""


class OpTableTest(unittest.TestCase):
    def test_rows_are_as_measured(self):
        header, _, *stored = TABLE.read_text().splitlines()
        self.assertEqual(header, measured_on(), "the op table was measured on another release")
        warnings.simplefilter("ignore")
        logging.disable(logging.ERROR)
        ops = listed()
        self.assertEqual([op.name for op in ops], [line.split("\t")[0] for line in stored])
        measured = ["\t".join(row(op, outcomes_on_cpu(op))).rstrip("\t") for op in ops[::24]]
        self.assertEqual(portable(measured), portable(stored[::24]))

    def test_cuda_rows_have_the_slots_of_the_catalogue(self):
        slots = {op.name: len(op.slots) for op in listed()}
        for line in CUDA_TABLE.read_text().splitlines()[2:]:
            name, _, _, places, _ = line.split("\t")
            self.assertEqual(len(places), slots[name], name)

    def test_a_record_corrects_what_the_cpu_shows(self):
        op = next(op for op in catalogue.ops() if op.name == "torch.mm")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "record.tsv")
            path.write_text(RECORD)
            seen = gpu.read([path])[op.name]
        outcomes = outcomes_on_cpu(op)
        on_cpu = row(op, outcomes)
        _, _, rules, places, autocast = cuda_rows.row(op, on_cpu, outcomes, seen).split("\t")
        self.assertEqual(on_cpu[8], "0:b 1:b 01!")
        self.assertIn("l", rules.split()[0])
        self.assertEqual((places, autocast), ("0=", "lower"))
