"""Describes results that are not tensors: autocast contexts, gradient scalers and AMP decorators."""

from __future__ import annotations

from typing import Any
from unittest import mock

import torch


def autocast_state() -> tuple[Any, ...]:
    # An autocast inside inherits the dtype even of one that is off.
    dtypes = torch.get_autocast_gpu_dtype(), torch.get_autocast_cpu_dtype()
    return torch.is_autocast_enabled(), torch.is_autocast_cpu_enabled(), *dtypes


def describe_decorator(decorator: Any) -> list[Any]:
    """Return what a function sees under `custom_fwd` or `custom_bwd`, with autocast on for each device type."""

    def probe(_context: Any, tensor: torch.Tensor) -> Any:
        return autocast_state(), tensor.dtype

    seen = []
    for device in ("cuda", "cpu"):
        context = mock.Mock(_fwd_used_autocast=True, _dtype=torch.bfloat16)
        with torch.autocast(device, dtype=torch.bfloat16):
            seen.append((decorator(probe)(context, torch.ones(1)), context._fwd_used_autocast, context._dtype))
    return seen


def describe(result: Any) -> Any:
    """Return what an AMP object does, and any other result as it is."""
    if isinstance(result, torch.autocast):
        with result:
            return autocast_state()
    if type(result).__name__ == "GradScaler":
        return getattr(result, "_device", "cuda"), result.is_enabled(), result.state_dict()
    if callable(result) and not isinstance(result, type):
        return describe_decorator(result)
    return result
