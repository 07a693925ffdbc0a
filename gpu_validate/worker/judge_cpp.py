"""Gives the verdict on one rewrite of C++, whose sides are expressions over the tensors `x` and `y`."""

from __future__ import annotations

from typing import Any

from .errors import NotRunError, RefutedError
from .libtorch import HARNESS, Libtorch
from .tally import Tally


def sides_of(job: dict[str, Any], cuda: bool) -> list[str]:
    """Return before, after and any reference, as they can run here."""
    sides = [side for side in (job["before"], job["after"], job.get("reference")) if side]
    return sides if cuda else [side.replace("CUDA", "CPU") for side in sides]


def cpp_program(operands: str, sides: list[str]) -> str:
    lines = ["#include <ATen/ATen.h>", "#include <ATen/Dispatch.h>", "#include <iostream>", ""]
    lines += [
        line for line in HARNESS.splitlines() if line.startswith("at::Tensor buffer") and "buffer(" in "".join(sides)
    ]
    lines += ["int main() {", f"  const at::Tensor {operands};"]
    return "\n".join([*lines, *(f"  std::cout << ({side}) << '\\n';" for side in sides), "}\n"])


def judge_cpp(job: dict[str, Any], libtorch: Libtorch) -> dict[str, Any]:
    sides = sides_of(job, libtorch.cuda)
    before, after, *reference = map(libtorch.outcomes, sides)
    truth, meant = (reference[0], sides[2]) if reference else (before, sides[0])
    if isinstance(truth, str):
        side = (
            "the reference does not compile"
            if reference
            else "the old code no longer compiles, and there is no reference"
        )
        raise NotRunError(f"{side}: {truth}")
    tally = Tally(twin=not libtorch.cuda and "CUDA" in job["before"] + job["after"], on_cuda=libtorch.cuda)
    tally.operands = ["tensors of six dtypes on each device", "a sparse one"]
    # A reference says what was meant for a tensor that is there.
    defined = bool(reference) or "defined" in job.get("assumes", [])
    tally.operands += [] if defined else ["an undefined one"]
    operand = "x = at::ones({4}), y = x"
    if isinstance(after, str):
        return tally.verdict(RefutedError(f"the new code does not compile: {after}", cpp_program(operand, sides[1:2])))
    written = [job.get("reference") or job["before"], job["after"]]
    if tally.twin and ("CUDA" in written[0]) != ("CUDA" in written[1]):
        return tally.verdict(RefutedError("only one side is on CUDA", cpp_program(operand, written)))
    for operands, wanted in truth.items():
        # Old code that throws for an undefined tensor was never given one by a program that works.
        if "at::Tensor()" in operands and (defined or wanted == "raises"):
            continue
        # A side that does not read `y` was run for each `x` alone.
        got = after.get(operands) or after.get(operands.partition(", y = ")[0], "nothing")
        if got != wanted and (wanted != "raises" or not reference):
            detail = f"they differ: {wanted} against {got} (with {operands})"
            return tally.verdict(RefutedError(detail, cpp_program(operands, [meant, sides[1]])))
        tally.ran += wanted != "raises"
        tally.faults += wanted != "raises" and isinstance(before, dict) and before.get(operands) != wanted
    if tally.ran == 0:
        raise NotRunError("the old code ran on no operand")
    if isinstance(before, str):
        tally.remarks.append("the old code no longer compiles, so a reference stood in for it")
    return tally.verdict()
