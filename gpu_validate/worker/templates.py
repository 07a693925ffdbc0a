"""Turns templates into code that can run."""

from __future__ import annotations

import functools
import re
from typing import Any
from unittest import mock

import torch

from .kernels import generate
from .operands import np

HOLE = re.compile(r"\$(\w+)")


class Unwritten:
    """In a reference: a tensor of this dtype, device and shape, whatever it holds."""

    def __init__(self, like: torch.Tensor, shape: torch.Size) -> None:
        self.tensor = like.new_zeros(shape).requires_grad_(like.requires_grad)


def exactly(data: Any) -> torch.Tensor:
    """In a reference: the data, with nothing rounded away."""
    whole = not torch.tensor(data, device="cpu").is_floating_point()
    return torch.tensor(data, dtype=torch.int64 if whole else torch.float64, device="cpu")


def is_tensor_of(value: Any, dtypes: tuple[torch.dtype, ...], device: str | None) -> bool:
    """In a reference: what a type test was meant to ask."""
    return isinstance(value, torch.Tensor) and value.dtype in dtypes and device in (None, value.device.type)


NAMES = {
    "torch": torch,
    "np": np,
    "functools": functools,
    "mock": mock,
    "generate": generate,
    "unwritten": Unwritten,
    "exactly": exactly,
    "is_tensor_of": is_tensor_of,
}


@functools.lru_cache(maxsize=None)
def compiled(source: str) -> Any:
    return compile(HOLE.sub(r"hole('\1')", source), "<template>", "eval")


def evaluate(source: str, **names: Any) -> Any:
    """Run castlint's own text. Nothing that a user wrote comes here."""
    return eval(compiled(source), {**NAMES, **names})


def fill(template: str, name: str, source: str) -> str:
    return HOLE.sub(lambda found: source if found[1] == name else found[0], template)


def outcome(statement: str) -> str:
    """Return an expression for what `$a` holds after a statement that may assign it or one of its attributes."""
    if stored := re.fullmatch(r"\$a\.(\w+) = (.*)", statement):
        statement = f'setattr($a, "{stored[1]}", {stored[2]})'
    assigned = statement.partition("$a = ")[2] if statement.startswith("$a = ") else ""
    return assigned or f"({statement}, $a)[1]"


def missing_name(source: str) -> str | None:
    """Return the first name in `torch` that the source uses and this release lacks."""
    for dotted in re.findall(r"\btorch(?:\.\w+)+", source):
        try:
            functools.reduce(getattr, dotted.split(".")[1:], torch)
        except AttributeError:
            return str(dotted)
    return None


def needs_cuda(source: str) -> bool:
    return "cuda" in source


def cpu_twin(source: str) -> str:
    """Return the same code for the CPU."""
    for cuda, cpu in (("torch.cuda.", "torch."), (".is_cuda", ".is_cpu"), (".cuda()", ".cpu()"), ('"cuda"', '"cpu"')):
        source = source.replace(cuda, cpu)
    return source
