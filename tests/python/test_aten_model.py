"""The model of ATen against the real headers."""

import json
import os
import unittest

import aten_names
import torch
from support import CASTLINT, SOURCE, findings, project
from torch.utils.cpp_extension import include_paths


@unittest.skipUnless(os.path.exists(f"{CASTLINT}-clang"), "built without Clang")
class Model(unittest.TestCase):
    @unittest.skipUnless(torch.__version__.startswith("2.13."), "the names are those of PyTorch 2.13")
    def test_the_names_are_those_of_the_headers(self):
        self.assertEqual((SOURCE / "analyzer/cpp/clang/model/names.txt").read_text(), aten_names.names())

    def test_both_give_the_same_findings_and_fixes(self):
        with project({"ext.cpp": (SOURCE / "tests/programs/extension.cpp.txt").read_text()}) as root:
            flags = [f"-isystem={folder}" for folder in include_paths()]
            entry = {
                "directory": str(root),
                "file": "ext.cpp",
                "arguments": ["nvcc", *flags, "--use_fast_math", "ext.cpp"],
            }
            (root / "compile_commands.json").write_text(json.dumps([entry]))
            modelled = findings(root)
            self.assertEqual(findings(root, "-p", "."), modelled)
        expected = {"CL151": 5, "CL152": 1, "CL153": 2, "CL154": 1, "CL251": 2, "CL402": 1, "CL451": 3, "CL452": 1}
        self.assertEqual({code: [one["code"] for one in modelled].count(code) for code in expected}, expected)
