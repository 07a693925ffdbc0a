"""Finds the first way in which two observations differ."""

from __future__ import annotations

import torch

from .observe import Observation

# Largest error allowed against a float64 reference, relative to the largest element: a few roundings of each dtype.
TOLERANCE = {torch.float16: 2**-7, torch.bfloat16: 2**-4, torch.float32: 2**-18, torch.float64: 2**-45}
MEANT = ("raises", "result", "dtype", "shape", "device", "requires_grad")


def same_bits(a: torch.Tensor, b: torch.Tensor) -> bool:
    if a.numel() == 0:
        return True
    return torch.equal(*(side.clone().reshape(-1).contiguous().view(torch.uint8) for side in (a, b)))


def differing_fact(a: Observation, b: Observation, names: tuple[str, ...]) -> str | None:
    if a.raised or b.raised:
        return None if a.raised == b.raised else f"only one side raises ({a.facts['raises'] or b.facts['raises']})"
    for name in names:
        first, second = a.facts.get(name), b.facts.get(name)
        if first != second:
            shown = isinstance(first, list) or name == "the random stream"
            return f"they differ in {name}" + ("" if shown else f": {first} against {second}")
    return None


def exact_difference(before: Observation, after: Observation, unwritten: bool) -> str | None:
    found = differing_fact(before, after, tuple({**before.facts, **after.facts}))
    if found is None and not unwritten and before.values is not None and after.values is not None:
        return None if same_bits(before.values, after.values) else "they differ in their values"
    return found


def difference_from_reference(reference: Observation, side: Observation) -> str | None:
    found = differing_fact(reference, side, MEANT)
    if found is not None or reference.values is None or side.values is None or side.values.numel() == 0:
        return found
    if side.values.dtype not in TOLERANCE:
        return None if torch.equal(reference.values, side.values) else "they differ in their values"
    wanted, got = reference.values.double(), side.values.double()
    scale = float(wanted[wanted.isfinite()].abs().max()) if wanted.isfinite().any() else 0.0
    close = torch.allclose(got, wanted, rtol=0, atol=TOLERANCE[side.values.dtype] * scale, equal_nan=True)
    return None if close else "they differ in their values"


def bits_difference(before: Observation, after: Observation) -> str | None:
    if before.values is None or after.values is None or same_bits(before.values, after.values):
        return None
    return "they differ in their bits, where the old code was right"
