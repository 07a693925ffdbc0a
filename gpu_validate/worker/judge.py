"""Gives the verdict on one rewrite of Python."""

from __future__ import annotations

import itertools
import random
import re
from typing import Any, Iterator

import torch

from . import bulk, compare, kernels, operands, templates
from .errors import NotRunError, RefutedError
from .observe import Observation, observe
from .program import python_program
from .settings import Setting, settings
from .tally import Tally

MAX_COMBINATIONS = 64
GENERATED_AS = {"bits": "every {}", "edges": "{} edges", "noise": "random {}"}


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


def device_difference(before: str, after: str) -> str | None:
    """Find what the CPU twin is blind to: which device the text names."""
    if templates.needs_cuda(before) != templates.needs_cuda(after):
        return "only one side is on CUDA"
    if re.findall(r"cuda:\d", before) != re.findall(r"cuda:\d", after):
        return "only one side names a GPU by its index; the other uses the current one"
    return None


class Trials:
    def __init__(self, job: dict[str, Any], gpus: int) -> None:
        self.job, self.holes, self.gpus = job, job["holes"], gpus
        self.tally = Tally()
        self.last_error = "no operand could be made"
        # The old side raised and the new one did not, which counts only if the old one ever runs.
        self.revived: RefutedError | None = None
        self.before = self.after = self.reference = ""
        self.faulty: set[Any] = set()  # the half dtypes in which the old side was wrong on some operand

    def contrast(
        self, row: dict[str, str], setting: Setting
    ) -> tuple[compare.Difference, Observation, Observation, bool]:
        """Return the difference, what the new side was held against, the new side, and whether the old was wrong."""
        unwritten = self.job.get("unwritten", False)
        before, after = (observe(side, row, self.holes, setting, self.gpus > 0) for side in (self.before, self.after))
        if not self.reference:
            return compare.exact(before, after, unwritten), before, after, False
        truth = observe(self.reference, row, self.holes, setting, self.gpus > 0)
        if truth.raised:
            return compare.Difference(), truth, after, False
        was_wrong = bool(compare.from_reference(truth, before))
        if was_wrong and truth.facts.get("dtype") in (torch.float16, torch.bfloat16):
            self.faulty.add(truth.facts["dtype"])
        was_right = not was_wrong and truth.facts.get("dtype") not in self.faulty
        found = compare.from_reference(truth, after)
        if found:
            found.text = f"against what was meant, {found.text}"
        elif was_right and not unwritten and (changed := compare.in_values(before, after, tolerant=False)):
            changed.text = f"where the old code was right, {changed.text}"
            found = changed
        return found, truth, after, was_wrong

    def refutation(self, found: compare.Difference, row: dict[str, str], setting: Setting) -> RefutedError:
        given = [f"{name} = {source}" for name, source in row.items()] + setting.remarks()
        first = found.numbers.first if found.numbers else 0
        plain = {name: bulk.written_out(source, first) for name, source in row.items()}
        if plain != row and self.contrast(plain, setting)[0].fact == found.fact:
            first = 0
        else:
            plain = {name: bulk.written_out(source, None) for name, source in row.items()}
        sides = {"meant": self.reference} if found.text.startswith("against") else {"before": self.before}
        program = python_program({**sides, "after": self.after}, plain, setting, found.fact, first)
        return RefutedError(found.text + (f" (with {'; '.join(given)})" if given else ""), program)

    def run(self, row: dict[str, str], setting: Setting) -> int:
        """Run one trial, and return the number of elements that it compared."""
        found, truth, after, was_wrong = self.contrast(row, setting)
        tally = self.tally
        tally.on_cuda |= after.values is not None and after.values.is_cuda
        if truth.raised:
            self.last_error = truth.facts["raises"]
            # The meta device does not read data, so it cannot refuse any.
            unread = str(after.facts.get("device")) == "meta" and self.last_error.startswith("TypeError")
            if found and not unread and not self.revived:
                self.revived = self.refutation(found, row, setting)
            return 0
        compared = after.values.numel() if found.numbers and after.values is not None else 0
        tally.ran += 1
        tally.faults += was_wrong
        tally.elements += compared
        if found.numbers:
            tally.largest_error = max(tally.largest_error, found.numbers.absolute)
            tally.largest_ulp = max(tally.largest_ulp, found.numbers.ulp)
        if found:
            raise self.refutation(found, row, setting)
        return compared

    def run_in_bulk(self, name: str, rows: list[dict[str, str]], setting: Setting, exhaustive: bool) -> None:
        spec, cuda = self.holes[name], self.gpus > 0
        for source, row in zip(bulk.sources(spec, cuda, not self.reference), itertools.cycle(rows)):
            ran = self.tally.ran
            self.run({**row, name: source}, setting)
            if self.tally.ran > ran:
                pattern, dtype = re.findall(r'"(\w+)", torch\.(\w+)', source)[0]
                self.tally.operands.append(GENERATED_AS[pattern].format(dtype))
        chunks = bulk.every_float32(spec, cuda) if exhaustive and not self.reference else []
        # A rewrite is elementwise in a hole when it gives as many elements as it takes there.
        if chunks and all(self.run({**rows[0], name: chunk}, setting) == (1 << 32) // len(chunks) for chunk in chunks):
            self.tally.operands.append("every float32")

    def run_variant(self, sides: tuple[str, str, str]) -> None:
        rows = combinations(self.holes, self.gpus > 0)
        is_amp = ".amp." in sides[0]
        twin = self.gpus == 0 and any(map(templates.needs_cuda, sides))
        self.tally.twin |= twin
        self.before, self.after, self.reference = sides
        if twin and not is_amp:
            named = self.reference or any("cuda" in spec.get("kinds", []) for spec in self.holes.values())
            if not named and (found := device_difference(self.before, self.after)):
                setting = Setting(around_code=("torch.cuda.device(torch.cuda.device_count() - 1)",))
                shown = {"before": self.before, "after": self.after}
                raise RefutedError(found, python_program(shown, rows[0], setting, "device"))
            self.before, self.after, self.reference = map(templates.cpu_twin, sides)
            rows = [{name: templates.cpu_twin(source) for name, source in row.items()} for row in rows]
        states = settings(self.job.get("assumes", []), self.gpus, is_amp)
        for setting, row in itertools.product(states, rows):
            self.run(row, setting)
        for name in self.holes if rows else ():
            self.run_in_bulk(name, rows, states[0], self.job.get("exhaustive", False))


def judge(job: dict[str, Any], gpus: int) -> dict[str, Any]:
    trials = Trials(job, gpus)
    tally = trials.tally
    for spec in job["holes"].values():
        tally.operands += ["the literal"] if spec.get("literal") else spec.get("kinds", [])
    try:
        for sides in variants(job):
            if missing := templates.missing_name(sides[1]):
                raise NotRunError(f"this PyTorch has no `{missing}`; set torch-version to be offered only what it has")
            trials.run_variant(sides)
    except RefutedError as refutation:
        return tally.verdict(refutation)
    if tally.ran == 0:
        side = "the reference" if job.get("reference") else "the old code"
        raise NotRunError(f"{side} ran on no operand: {trials.last_error}")
    # The CPU twin of a move to the GPU moves nothing, so it has no fault to show.
    twin_of_move = tally.twin and ".cuda()" in job.get("reference", "")
    if job.get("reference") and tally.faults == 0 and not twin_of_move:
        raise NotRunError("no operand reproduces the fault")
    if tally.on_cuda and kernels.device_problem:
        tally.remarks.append(f"the results were compared on the host: {kernels.device_problem}")
    return tally.verdict(trials.revived)
