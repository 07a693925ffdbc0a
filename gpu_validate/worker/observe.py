"""Runs one side of a rewrite and records all that a caller could notice."""

from __future__ import annotations

import ctypes
import dataclasses
from typing import Any

import torch

from . import amp
from .errors import NotRunError
from .operands import np
from .settings import Setting, applied, entered
from .templates import Unwritten, evaluate

LARGEST_FINGERPRINT = 1 << 16


@dataclasses.dataclass
class Observation:
    facts: dict[str, Any]
    values: torch.Tensor | None = None  # None when there are none to look at

    @property
    def raised(self) -> bool:
        return bool(self.facts["raises"])


def address_range(value: Any) -> range:
    if np is not None and isinstance(value, np.ndarray):
        return range(value.ctypes.data, value.ctypes.data + value.nbytes)
    if isinstance(value, torch.Tensor) and value.layout == torch.strided and not value.is_meta:
        return range(value.data_ptr(), value.data_ptr() + value.numel() * value.element_size())
    return range(0)


def gradient_reaches(result: torch.Tensor, operand: Any) -> bool:
    if not (result.requires_grad and isinstance(operand, torch.Tensor) and operand.requires_grad):
        return False
    seed = torch.ones_like(result)
    return torch.autograd.grad(result, operand, seed, allow_unused=True, retain_graph=True)[0] is not None


def describe_tensor(result: torch.Tensor, operands: dict[str, Any]) -> dict[str, Any]:
    memory = address_range(result)
    return {
        "type": type(result).__name__,
        "dtype": result.dtype,
        "shape": tuple(result.shape),
        "device": result.device,
        "layout": result.layout,
        "strides": result.stride() if result.layout == torch.strided and result.numel() > 1 else None,
        "requires_grad": result.requires_grad,
        "is_leaf": result.is_leaf,
        "being the operand itself": [result is operand for operand in operands.values()],
        "shared memory": [bool(memory) and memory[0] in address_range(operand) for operand in operands.values()],
        "gradient flow": [gradient_reaches(result, operand) for operand in operands.values()],
    }


def fingerprint(operand: Any) -> Any:
    if np is not None and isinstance(operand, np.ndarray):
        return operand.tobytes() if operand.size <= LARGEST_FINGERPRINT else None
    if not isinstance(operand, torch.Tensor):
        return None
    content = None
    if operand.layout == torch.strided and not operand.is_meta and 0 < operand.numel() <= LARGEST_FINGERPRINT:
        plain = operand.detach().cpu().contiguous()
        content = ctypes.string_at(plain.data_ptr(), plain.numel() * plain.element_size())
    return operand.requires_grad, tuple(operand.shape), content


def first_line(error: Exception) -> str:
    text = f"{type(error).__name__}: {str(error).strip()}".splitlines()[0][:140]
    if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in str(error):
        raise NotRunError(f"memory ran out: {text}") from error
    return text


def seed(cuda: bool) -> None:
    torch.default_generator.manual_seed(0)
    if cuda:
        torch.cuda.manual_seed_all(0)


def observe(template: str, sources: dict[str, str], holes: dict[str, Any], setting: Setting, cuda: bool) -> Observation:
    seed(cuda)
    with entered(setting.around_all):
        operands = {name: evaluate(source) for name, source in sources.items()}
    # Nothing else can see a fresh operand, so sharing with it or changing it is not observable.
    visible = {name: value for name, value in operands.items() if "fresh" not in holes[name]["kinds"]}
    order: list[str] = []

    def hole(name: str) -> Any:
        if not holes[name].get("pure"):
            order.append(name)
        return operands[name]

    with entered(setting.around_all), applied(setting):
        try:
            result = amp.describe(evaluate(template, hole=hole))
        except Exception as error:  # raising is one of the things observed
            return Observation({"raises": first_line(error)})
        default_dtype = torch.get_default_dtype()
    facts: dict[str, Any] = {"raises": None}
    values = None
    if isinstance(result, Unwritten):
        facts.update(describe_tensor(result.tensor, visible))
    elif isinstance(result, torch.Tensor):
        facts.update(describe_tensor(result, visible))
        values = None if result.is_meta else result.detach().to_dense() if result.is_sparse else result.detach()
    else:
        facts["result"] = result
    facts["the default dtype"] = default_dtype
    facts["the order of evaluation"] = order
    facts["the operands afterwards"] = [fingerprint(operand) for operand in visible.values()]
    facts["the random stream"] = torch.rand(1).item(), torch.rand(1, device="cuda").item() if cuda else None
    return Observation(facts, values)
