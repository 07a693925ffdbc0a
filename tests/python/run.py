"""Runs one module of tests, and tells CTest when all of them were skipped."""

import sys
import unittest

result = unittest.main(module=None, exit=False).result
sys.exit(1 if not result.wasSuccessful() else 77 if len(result.skipped) >= max(result.testsRun, 1) else 0)
