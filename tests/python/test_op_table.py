"""The stored op table is what PyTorch does. `scripts/derive-ops --check` tries every row; this tries a share."""

import unittest
import warnings

from op_table import catalogue, probe
from op_table.__main__ import TABLE, measured_on, row


class OpTableTest(unittest.TestCase):
    def test_rows_are_as_measured(self):
        header, _, *stored = TABLE.read_text().splitlines()
        self.assertEqual(header, measured_on(), "the op table was measured on another release")
        warnings.simplefilter("ignore")
        ops = [op for op in catalogue.ops() if probe.resolve(op) is not None]
        self.assertEqual([op.name for op in ops], [line.split("\t")[0] for line in stored])
        self.assertEqual([row(op) for op in ops[::12]], stored[::12])
