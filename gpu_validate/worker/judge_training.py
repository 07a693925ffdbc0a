"""Judges a repair of a training loop: a few real steps with the fault, without it, and as they were meant.

Each side is a program that may use `model`, `optimizer`, `scaler`, `x`, `steps`, `autocast()` and `forward()`, which
gives the loss. What counts is its `result`, or else how the weights have changed.
"""

from __future__ import annotations

from typing import Any

import torch

from .errors import NotRunError, RefutedError
from .tally import Tally

SET_UP = """\
import functools
import torch

torch.manual_seed({seed})
device, steps = "{device}", 8
model = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.Tanh(), torch.nn.Linear(32, 1)).to(device)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scaler = torch.cuda.amp.GradScaler(1024.0) if device == "cuda" else torch.amp.GradScaler(device, 1024.0)
autocast = functools.partial(torch.autocast, device, dtype=torch.float16)
x = torch.randn(64, 16, device=device)
forward = lambda: torch.nn.functional.mse_loss(model(x).float(), x.sum(1, keepdim=True) / 2)
weights = lambda: torch.nn.utils.parameters_to_vector(model.parameters()).detach().clone()
start, result = weights(), None
"""
SHOW = "print(weights() - start if result is None else result)\n"
TOLERANCE = 0.02  # of the reference's size: scaling rounds float16 gradients in another way


def outcome(program: str) -> torch.Tensor | Exception:
    names: dict[str, Any] = {}
    try:
        exec(program, names)
    except (RuntimeError, AssertionError, AttributeError) as error:
        return error
    result = names["weights"]() - names["start"] if names["result"] is None else names["result"]
    return torch.as_tensor(result).detach().double().cpu()


def agrees(got: torch.Tensor | Exception, wanted: torch.Tensor) -> bool:
    return isinstance(got, torch.Tensor) and bool((got - wanted).norm() <= TOLERANCE * wanted.norm())


def judge_training(job: dict[str, Any], gpus: int) -> dict[str, Any]:
    tally = Tally(on_cuda=gpus > 0, operands=["a small network in float16 autocast"])
    for seed in range(3):
        set_up = SET_UP.format(seed=seed, device="cuda" if gpus else "cpu")
        before, after, wanted = (outcome(set_up + job[side]) for side in ("before", "after", "reference"))
        if isinstance(wanted, Exception):
            raise NotRunError(f"this PyTorch cannot train in float16 here: {wanted}")
        if not agrees(after, wanted):
            detail = f"raises {after}" if isinstance(after, Exception) else "does not do what was meant"
            return tally.verdict(RefutedError(f"the new code {detail}", set_up + job["after"] + SHOW))
        if agrees(before, wanted):
            return tally.verdict(RefutedError("the old code has no fault", set_up + job["before"] + SHOW))
        assert isinstance(after, torch.Tensor)
        tally.ran += 1
        tally.faults += 1
        tally.elements += wanted.numel()
        tally.largest_error = max(tally.largest_error, float((after - wanted).abs().max()))
    return tally.verdict()
