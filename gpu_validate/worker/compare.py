"""Finds the first way in which two observations differ."""

from __future__ import annotations

import dataclasses

import torch

from . import kernels
from .observe import Observation

# Largest error allowed against a float64 reference, relative to the largest element: a few roundings of each dtype.
TOLERANCE = {torch.float16: 2**-7, torch.bfloat16: 2**-4, torch.float32: 2**-18, torch.float64: 2**-45}
MEANT = ("raises", "result", "dtype", "shape", "device", "requires_grad")


@dataclasses.dataclass
class Difference:
    fact: str = ""  # empty when the two agree
    text: str = ""
    numbers: kernels.Comparison | None = None  # when elements were compared

    def __bool__(self) -> bool:
        return bool(self.fact)


def in_facts(a: Observation, b: Observation, names: tuple[str, ...]) -> Difference:
    if a.raised != b.raised:
        return Difference("raises", f"only one side raises ({a.facts['raises'] or b.facts['raises']})")
    for name in () if a.raised else names:
        first, second = a.facts.get(name), b.facts.get(name)
        if first != second:
            shown = isinstance(first, list) or name == "the random stream"
            return Difference(name, f"they differ in {name}" + ("" if shown else f": {first} against {second}"))
    return Difference()


def in_values(a: Observation, b: Observation, tolerant: bool) -> Difference:
    if a.values is None or b.values is None or a.values.numel() == 0:
        return Difference()
    found = kernels.compare(a.values, b.values)
    wrong = found.differing > 0
    if wrong and tolerant and a.values.dtype in TOLERANCE:
        scale = float(a.values.double().nan_to_num(0, 0, 0).abs().max())
        wrong = found.nan_mismatches + found.infinity_mismatches > 0
        wrong = wrong or found.absolute > TOLERANCE[a.values.dtype] * scale
    if not wrong:
        return Difference(numbers=found)
    special = [(found.nan_mismatches, "in being NaN"), (found.infinity_mismatches, "in being infinite")]
    how = "".join(f", {count} {what}" for count, what in special if count)
    text = f"they differ in their values: {found.differing} of {a.values.numel()}, from element {found.first}{how}"
    return Difference("values", text, found)


def exact(before: Observation, after: Observation, unwritten: bool) -> Difference:
    found = in_facts(before, after, tuple({**before.facts, **after.facts}))
    return found if found or unwritten else in_values(before, after, tolerant=False)


def from_reference(reference: Observation, side: Observation) -> Difference:
    return in_facts(reference, side, MEANT) or in_values(reference, side, tolerant=True)
