"""Gives the verdict on one rewrite."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import random
import re
from typing import Any, Iterator

from . import amp, compare, operands, templates
from .observe import Setting, observe, settings

MAX_COMBINATIONS = 64


@dataclasses.dataclass
class Tally:
    ran: int = 0  # trials in which the old side, or the reference, gave a result
    faults: int = 0  # trials in which the old side was wrong
    twin: bool = False
    on_cuda: bool = False
    revived: str = ""  # the old side raised and the new one did not, which counts only if the old one ever runs
    last_error: str = "no operand could be made"


class RefutedError(Exception):
    pass


def variants(job: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """Yield before, after and reference for each thing that the rewritten variables may hold."""
    named = {name: spec["meanings"] for name, spec in job["holes"].items() if spec.get("meanings")}
    for meanings in itertools.product(*named.values()):
        before, after, reference = job["before"], job["after"], job.get("reference", "")
        for name, (old, new) in zip(named, meanings):
            before, after = templates.fill(before, name, old), templates.fill(after, name, new)
            reference = templates.fill(reference, name, new)
        if job.get("statement"):
            before, after = templates.outcome(before), templates.outcome(after)
        context = job.get("context") or "$it"
        if context != "$it":
            before, after = (templates.fill(context, "it", f"({side})") for side in (before, after))
        yield before, after, reference


def combinations(holes: dict[str, Any], cuda: bool) -> list[dict[str, str]]:
    """Return operands for all holes: every combination, or each operand once and a seeded sample of the rest."""
    choices = {name: operands.sources(spec, cuda) for name, spec in holes.items() if not spec.get("meanings")}
    lists = list(choices.values())
    rows = list(itertools.islice(itertools.product(*lists), MAX_COMBINATIONS + 1))
    if len(rows) > MAX_COMBINATIONS:
        draw = random.Random(0)
        rows = [tuple(options[i % len(options)] for options in lists) for i in range(max(map(len, lists)))]
        rows += [tuple(map(draw.choice, lists)) for _ in range(MAX_COMBINATIONS - len(rows))]
    return [dict(zip(choices, row)) for row in rows]


def check_devices(before: str, after: str) -> None:
    """Refute what the CPU twin is blind to: which device the text names."""
    if templates.needs_cuda(before) != templates.needs_cuda(after):
        raise RefutedError("only one side is on CUDA")
    if re.findall(r"cuda:\d", before) != re.findall(r"cuda:\d", after):
        raise RefutedError("only one side names a GPU by its index; the other uses the current one")


def trial(
    job: dict[str, Any], sides: list[str], row: dict[str, str], setting: Setting, cuda: bool, tally: Tally
) -> None:
    before, after = (observe(side, row, job["holes"], setting, cuda) for side in sides[:2])
    if sides[2]:
        truth = observe(sides[2], row, job["holes"], setting, cuda)
        was_right = compare.difference_from_reference(truth, before) is None
        found = None if truth.raised else compare.difference_from_reference(truth, after)
        if found is not None:
            found = f"against what was meant, {found}"
        elif was_right and not job.get("unwritten"):
            found = compare.bits_difference(before, after)
        tally.faults += not was_right and not truth.raised
    else:
        truth = before
        found = compare.exact_difference(before, after, job.get("unwritten", False))
    if truth.raised:
        tally.last_error = truth.facts["raises"]
    tally.ran += not truth.raised
    tally.on_cuda |= after.values is not None and after.values.is_cuda
    if found is not None and truth.raised:
        # The meta device does not read data, so it cannot refuse any.
        if str(after.facts.get("device")) != "meta" or not tally.last_error.startswith("TypeError"):
            tally.revived = tally.revived or found
    elif found is not None:
        given = [f"{name} = {source}" for name, source in row.items()] + (
            [str(setting)] if setting != Setting() else []
        )
        raise RefutedError(found + (f" (with {'; '.join(given)})" if given else ""))


def run_variant(job: dict[str, Any], sides: list[str], cuda: bool, tally: Tally) -> None:
    rows = combinations(job["holes"], cuda)
    is_amp = ".amp." in sides[0]
    twin = not cuda and any(map(templates.needs_cuda, sides))
    tally.twin |= twin
    if twin and not is_amp:
        if not sides[2] and not any("cuda" in spec.get("kinds", []) for spec in job["holes"].values()):
            check_devices(sides[0], sides[1])
        sides = [templates.cpu_twin(side) for side in sides]
        rows = [{name: templates.cpu_twin(source) for name, source in row.items()} for row in rows]
    with amp.pretend_cuda() if is_amp and not cuda else contextlib.nullcontext():
        for outer in amp.enclosing_contexts() if is_amp else [contextlib.nullcontext()]:
            with outer:
                for setting, row in itertools.product(settings(job.get("assumes", [])), rows):
                    trial(job, sides, row, setting, cuda, tally)


def judge(job: dict[str, Any], cuda: bool) -> dict[str, Any]:
    tally = Tally()
    refutation = None
    try:
        for sides in variants(job):
            run_variant(job, list(sides), cuda, tally)
    except RefutedError as error:
        refutation = str(error)
    device = "cuda" if tally.on_cuda else "cpu"
    if refutation is None and tally.revived and tally.ran > 0:
        refutation = tally.revived
    if refutation is not None:
        return {"status": "refuted", "device": device, "detail": refutation}
    if tally.ran == 0:
        side = "the reference" if job.get("reference") else "the old code"
        return {"status": "not-run", "detail": f"{side} ran on no operand: {tally.last_error}"}
    if job.get("reference") and tally.faults == 0:
        return {"status": "not-run", "detail": "no operand reproduces the fault"}
    detail = f"{tally.ran} trials agree" + (f", {tally.faults} of them on the fault" if tally.faults else "")
    if tally.twin:
        return {"status": "cpu-twin", "device": device, "detail": f"{detail}; the CUDA form itself did not run"}
    return {"status": "confirmed", "device": device, "detail": detail}
