"""Both parsers against CPython. `scripts/bench trees` does the same on whole packages."""

import ast
import sys
import unittest
from pathlib import Path

from cpython_trees import differences


@unittest.skipIf(sys.version_info < (3, 12), "older releases misplace what lies in an f-string")
class Trees(unittest.TestCase):
    def test_part_of_the_standard_library(self):
        names = ["ast", "dataclasses", "argparse", "typing", "asyncio/base_events", "traceback", "statistics"]
        self.assertEqual(list(differences(Path(ast.__file__).parent / f"{name}.py" for name in names)), [])
