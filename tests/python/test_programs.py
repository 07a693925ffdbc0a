"""Whole programs print the same after `check --fix` as before."""

import contextlib
import io
import os
import runpy
import shutil
import subprocess
import tempfile
import unittest
import warnings
from pathlib import Path

import torch

PROGRAMS = Path(__file__).parent.parent / "programs"


def output(program):
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        runpy.run_path(str(program))
    torch.set_default_dtype(torch.float32)
    return printed.getvalue()


class ProgramsTest(unittest.TestCase):
    def test_behaviour_is_kept(self):
        programs = sorted(PROGRAMS.glob("*.py"))
        self.assertTrue(programs)
        for program in programs:
            with self.subTest(program.name), tempfile.TemporaryDirectory() as folder:
                copy = Path(shutil.copy(program, folder))
                command = [os.environ["CASTLINT"], "check", "--fix", "--validate", "off", folder]
                run = subprocess.run(command, capture_output=True, text=True, check=False)
                left = program.read_text().count("# stays")
                self.assertEqual(run.stdout.count("warning[CL"), left, run.stdout)
                self.assertEqual(output(copy), output(program))
