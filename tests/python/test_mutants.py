"""Breaks each rewrite that castlint ships, in one way at a time, and requires the validator to notice."""

import collections
import json
import os
import re
import unittest
import warnings
from pathlib import Path

from support import KERNELS, case_files, castlint, project
from worker import kernels
from worker.errors import NotRunError
from worker.judge import judge
from worker.judge_cpp import judge_cpp, sides_of
from worker.libtorch import Libtorch

# The kind of mutation, what it looks for in the new code, and what it puts there.
MUTATIONS = [
    ("dtype", r"torch\.(float16|bfloat16|float64|long|int32|uint8|bool)\b", "torch.float32"),
    ("dtype", r"torch\.float32|(?<=[=( ])\$\w+\.dtype(?=[,)])", "torch.float64"),
    ("dtype", r"torch\.get_default_dtype\(\)", "torch.float32"),
    ("dtype", r"\.float\(\)", ".double()"),
    ("device", r'"cpu"', '"meta"'),
    ("device", r'"cuda"', '"cpu"'),
    ("device", r', device=("cpu"|"cuda"|\$\w+(\.device)?)', ""),
    ("size for data", r"(torch\.|new_)tensor\(", r"\1empty("),
    ("size for data", r"(torch\.|new_)(empty|zeros|ones)\(", r"\1tensor("),
    ("copy for alias", r"torch\.as_tensor", "torch.tensor"),
    ("copy for alias", r"\.detach\(\)|\.view_as\(\$\w+\)", r"\g<0>.clone()"),
    ("dropped detach", r"\.detach\(\)", ""),
    ("other random stream", r"torch\.(randn?|normal)\(.*(?=\)$)", r"\g<0>, generator=torch.Generator()"),
    ("argument slot", r"(?<=, )(enabled|dtype|non_blocking|requires_grad)=", ""),
    ("argument slot", r"\((\$\w+), (\$\w+)", r"(\2, \1"),
]
CPP_MUTATIONS = [
    ("dtype", r"at::k(Half|Int|Double|Long)\b", "at::kFloat"),
    ("dtype", r"<(float|int64_t)>", "<int>"),
    ("dtype", r"x\.scalar_type\(\)(?=[,)])", "at::kFloat"),
    ("device", r"x\.options\(\)(?=\)|\.dtype)", "x.options().device(at::kCPU)"),
    ("device", r"kCUDA", "kCPU"),
    ("device", r"is_cuda", "is_cpu"),
    ("argument slot", r"y\.options", "x.options"),
]


def is_equivalent(job, found, mutant):
    # The keyword that was dropped names the very slot that the argument falls into.
    own_slot = re.search(r'autocast\("\w+", torch\.\w+\)$', mutant) or (found == "non_blocking=" and ".to(" in mutant)
    # The device that was dropped is the default one, which the rewrite assumes.
    operands = job["holes"].get(found.removeprefix(", device=$"), {}).get("kinds")
    # Where the old code gave NumPy nothing, no program counts on shared memory.
    unshared = ".numpy()" in job.get("context", "") and ".clone()" in mutant
    return own_slot or unshared or (operands == ["cpu"] and "device" in job["assumes"])


def shipped_jobs():
    """Return the jobs that castlint sends for the fixes of all cases, as a stand-in for Python receives them."""
    files = case_files()
    recorder = (
        """#!/bin/sh\necho '{"torch": ""}'\nwhile read -r job; do printf '%s\\n' "$job" >> "$0.log"; echo {}; done\n"""
    )
    with project({**files, "recorder": recorder}) as root:
        (root / "recorder").chmod(0o755)
        castlint(root, "validate", "--python", "./recorder", *{name.split("/")[0] for name in files})
        return [job for job in map(json.loads, (root / "recorder.log").read_text().splitlines()) if "after" in job]


def mutants_of(job):
    for kind, pattern, replacement in CPP_MUTATIONS if job["cpp"] else MUTATIONS:
        for found in re.finditer(pattern, job["after"]):
            after = job["after"][: found.start()] + found.expand(replacement) + job["after"][found.end() :]
            if not is_equivalent(job, found[0], after):
                yield kind, {**job, "after": after}


class Mutants(unittest.TestCase):
    def test_every_mutant_that_behaves_differently_is_refuted(self):
        warnings.simplefilter("ignore")
        kernels.load(KERNELS, cuda=False)
        # A repair of a training loop is run as a whole program, which these mutations do not fit.
        expressions = [job for job in shipped_jobs() if not job.get("training")]
        mutants = [mutant for job in expressions for mutant in mutants_of(job)]
        libtorch = Libtorch(str(Path(os.environ["CASTLINT_CACHE_DIR"])), cuda=False)
        libtorch.prepare([side for _, job in mutants if job["cpp"] for side in sides_of(job, cuda=False)])
        survivors = []
        for kind, job in mutants:
            try:
                status = (judge_cpp(job, libtorch) if job["cpp"] else judge(job, gpus=0))["status"]
            except NotRunError as error:
                status = str(error)
            if status != "refuted":
                survivors.append(f"{kind}: {job['before']} -> {job['after']}: {status}")
        kinds = collections.Counter(kind for kind, _ in mutants)
        print(f"{len(mutants)} mutants: {dict(kinds)}")
        self.assertFalse(survivors, "\n" + "\n".join(survivors))
        self.assertEqual(set(kinds), {kind for kind, _, _ in MUTATIONS})
