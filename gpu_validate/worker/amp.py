"""Describes results that are not tensors: autocast contexts, gradient scalers and AMP decorators."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator
from unittest import mock

import torch


@contextlib.contextmanager
def pretend_cuda() -> Iterator[None]:
    """Let CUDA's autocast and GradScaler switch on without a GPU. They hold only settings until a tensor comes."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch("torch.cuda.is_available", return_value=True))
        stack.enter_context(mock.patch("torch.cuda.is_bf16_supported", return_value=True))
        yield


def autocast_state() -> tuple[Any, ...]:
    cuda, cpu = torch.is_autocast_enabled(), torch.is_autocast_cpu_enabled()
    return cuda and torch.get_autocast_gpu_dtype(), cpu and torch.get_autocast_cpu_dtype()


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


def enclosing_contexts() -> list[Any]:
    """Return the autocast contexts to build a new one inside: it may inherit from them."""
    return [
        contextlib.nullcontext(),
        torch.autocast("cuda", dtype=torch.bfloat16),
        torch.autocast("cpu", dtype=torch.float16),
    ]
