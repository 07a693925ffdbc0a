"""C++ rewrites against the real libtorch."""

import os
import tempfile
import unittest
from unittest import mock

from worker.errors import NotRunError
from worker.judge_cpp import judge_cpp, sides_of
from worker.libtorch import Libtorch

JOBS = {
    "same": {"before": "x.numel()", "after": "x.size(0)"},
    "wrong": {"before": "x.scalar_type()", "after": "at::kFloat"},
    "broken": {"before": "x.numel()", "after": "x.size()"},
    "gone": {"before": "x.no_such_member()", "after": "x.numel()"},
    "replaced": {"before": "x.no_such_member()", "after": "x.numel()", "reference": "x.size(0)"},
    "absent": {"before": "x.type() == y.type()", "after": "x.options().type_equal(y.options())"},
    "crash": {"before": "(std::abort(), 4)", "after": "x.numel()"},
}


class CppRewrites(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.libtorch = Libtorch(os.environ["CASTLINT_CACHE_DIR"], cuda=False)
        cls.libtorch.prepare([side for job in JOBS.values() for side in sides_of(job, cuda=False)])

    def test_verdicts(self):
        statuses = [judge_cpp(JOBS[name], self.libtorch)["status"] for name in ("same", "wrong", "broken", "replaced")]
        self.assertEqual(statuses, ["confirmed", "refuted", "refuted", "confirmed"])
        self.assertIn("dtype(at::kDouble)", judge_cpp(JOBS["wrong"], self.libtorch)["program"])

    def test_an_undefined_tensor_is_tried_unless_the_rewrite_rules_it_out(self):
        self.assertIn("at::Tensor()", judge_cpp(JOBS["absent"], self.libtorch)["detail"])
        self.assertEqual(judge_cpp({**JOBS["absent"], "assumes": ["defined"]}, self.libtorch)["status"], "confirmed")

    def test_what_cannot_run_says_why(self):
        for name, cause in (("gone", "no longer compiles.*no_such_member"), ("crash", "crashed")):
            self.assertRaisesRegex(NotRunError, cause, judge_cpp, JOBS[name], self.libtorch)

    def test_without_a_compiler_only_the_cache_answers(self):
        with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, PATH=empty, CXX="c++"):
            cached, uncached = Libtorch(self.libtorch.cache, cuda=False), Libtorch(empty, cuda=False)
            for libtorch in (cached, uncached):
                libtorch.prepare(sides_of(JOBS["same"], cuda=False))
        self.assertEqual(judge_cpp(JOBS["same"], cached)["status"], "confirmed")
        self.assertRaisesRegex(NotRunError, r"no C\+\+ compiler", judge_cpp, JOBS["same"], uncached)
