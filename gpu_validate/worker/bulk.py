"""The large operands that the kernels make, as Python source like all others."""

from __future__ import annotations

import re
from typing import Any, Iterator

import torch

from . import kernels
from .operands import np

# For each kind that holds data: its dtypes, and how a tensor is turned into that kind.
HALVES = ["float16", "bfloat16"]
KINDS = {
    "tensor": ([*HALVES, "float32", "float64", "int64"], ""),
    "fresh": (["float32", "int64"], ""),
    "activation": ([*HALVES, "float32"], ""),
    "single": (["float32"], ""),
    "double": (["float64"], ""),
    "array": (["float16", "float32", "float64", "int64", "int32"], ".numpy()"),
    "sequence": (["float64", "int64"], ".tolist()"),
    "floats": (["float64"], ".tolist()"),
    "ints": (["int64"], ".tolist()"),
}
GENERATED = re.compile(r"generate\([^)]*\)")
CHUNK = {"cpu": 1 << 22, "cuda": 1 << 28}


def source(pattern: str, dtype: str, count: int, device: str, start: int = 0) -> str:
    return f'generate("{pattern}", torch.{dtype}, {count}, "{device}", {start})'


def forms(spec: dict[str, Any], cuda: bool) -> Iterator[tuple[str, str, str]]:
    """Yield each dtype, device and conversion in which a hole takes data."""
    for kind in () if spec.get("literal") or spec.get("meanings") else spec["kinds"]:
        dtypes, conversion = KINDS.get(kind, ([], ""))
        if kind == "tensor" and spec.get("dtype"):
            dtypes = [spec["dtype"]] if getattr(torch, spec["dtype"]) in kernels.DTYPES else []
        for device in ["cuda", "cpu"] if cuda and kind == "tensor" else ["cpu"]:
            yield from ((dtype, device, conversion) for dtype in dtypes if np is not None or kind != "array")


def sources(spec: dict[str, Any], cuda: bool, exact: bool) -> list[str]:
    """Return the operands for one hole. Only an exact rewrite gets the ends of a range, where no tolerance holds."""
    found = []
    for dtype, device, conversion in forms(spec, cuda):
        if "float" in dtype:
            found.append(source("noise", dtype, 64 if conversion == ".tolist()" else 4096, device) + conversion)
        if exact:
            pattern, count = ("bits", 1 << 16) if dtype in HALVES else ("edges", 64)
            found.append(source(pattern, dtype, count, device) + conversion)
    return found


def every_float32(spec: dict[str, Any], cuda: bool) -> list[str]:
    """Return operands that together hold each float32 once; none when the hole does not take float32."""
    for dtype, device, conversion in forms(spec, cuda):
        if dtype == "float32":
            size = CHUNK[device]
            return [source("bits", dtype, size, device, start) + conversion for start in range(0, 1 << 32, size)]
    return []


def written_out(text: str, only: int | None) -> str:
    """Return an operand in plain PyTorch: all of its generated elements, or just one."""

    def literal(found: re.Match[str]) -> str:
        tensor = eval(found[0], {"generate": kernels.generate, "torch": torch})
        part = tensor if only is None else tensor[only % len(tensor)].reshape(1)
        bits = part.view(kernels.INTEGER_OF_SIZE[part.element_size()])
        return f'torch.tensor({bits.tolist()}, dtype={bits.dtype}, device="{part.device.type}").view({part.dtype})'

    return GENERATED.sub(literal, text)
