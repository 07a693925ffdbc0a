"""Runs an op of the catalogue on real tensors, and names the behaviour that it shows."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from .catalogue import Op

LETTERS = {
    torch.bool: "b", torch.uint8: "B", torch.int8: "c", torch.int16: "s", torch.int32: "i", torch.int64: "l",
    torch.float16: "h", torch.bfloat16: "g", torch.float32: "f", torch.float64: "d",
    torch.complex64: "F", torch.complex128: "Z",
}  # fmt: skip
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
FAILS = "-"


def resolve(op: Op) -> Any:
    """Return the function or class, or None when this release lacks it."""
    path = op.name.removeprefix("torch.").partition("/")[0].split(".")
    found: Any = torch
    for name in path:
        found = getattr(found, name, None)
    return found


def operand_count(op: Op) -> int:
    return sum(word.count("*") for word in op.parameters.split())


def build_layer(op: Op, dtype: torch.dtype, device: str) -> Any:
    """Build the layer with constant weights, since fake CUDA tensors cannot be drawn at random."""
    options = {"dtype": dtype, "device": "meta"} if "weights" in op.parameters else {}
    layer = eval(f"build({op.build})", {"build": functools.partial(resolve(op), **options)})
    for part in layer.modules():
        for name, old in [*part.named_parameters(recurse=False), *part.named_buffers(recurse=False)]:
            delattr(part, name)
            setattr(part, name, torch.ones(old.shape, dtype=old.dtype, device=device))
    return layer


def run(op: Op, dtypes: Sequence[torch.dtype], zero_dim: int | None = None, device: str = "cpu") -> str:
    """Return the letter of the result's dtype for operands of these dtypes, or FAILS."""
    made = itertools.count()

    def x(*shape: int) -> torch.Tensor:
        position = min(next(made), len(dtypes) - 1)
        shape = () if position == zero_dim else shape or (4, 4)
        dtype = dtypes[position]
        if shape == (4, 4) and (dtype.is_floating_point or dtype.is_complex):
            return torch.eye(4, dtype=dtype, device=device) / 2 + 0.125  # a probability, and positive definite
        return torch.ones(shape, dtype=dtype, device=device)

    def filled(dtype: torch.dtype, *shape: int) -> torch.Tensor:
        return torch.ones(shape or (4, 4), dtype=dtype, device=device)

    target = resolve(op)
    names = {"x": x, "index": functools.partial(filled, torch.int64), "mask": functools.partial(filled, torch.bool)}
    try:
        if op.forms == "n":
            target = build_layer(op, dtypes[-1], device)
        with torch.no_grad():
            result = eval(f"target({op.example})", {"target": target, **names})
    except Exception:  # PyTorch refuses a dtype with many kinds of error
        return FAILS
    if op.returns == "flag":
        return "?"
    return LETTERS.get((result[0] if isinstance(result, (tuple, list)) else result).dtype, "?")


def results(op: Op) -> str:
    """Return the result for each dtype, with D where it follows the default dtype."""
    letters = ""
    for dtype in LETTERS:
        usual = run(op, [dtype])
        torch.set_default_dtype(torch.float64)
        wider = run(op, [dtype])
        torch.set_default_dtype(torch.float32)
        letters += "D" if (usual, wider) == ("f", "d") else usual if usual == wider else "?"
    return letters


def mixtures(count: int, dtypes: Sequence[torch.dtype]) -> Iterator[tuple[list[torch.dtype], int]]:
    """Yield operand dtypes of which all but one agree, with the position of that one."""
    for (usual, odd), position in itertools.product(itertools.permutations(dtypes, 2), range(count)):
        yield [odd if index == position else usual for index in range(count)], position


def combination(op: Op, table: str) -> str:
    count = operand_count(op)
    if count < 2:
        return "first"
    alone = dict(zip(LETTERS, table.replace("D", "f"), strict=True))
    dtypes = [torch.bool, torch.uint8, torch.int8, torch.int64, *FLOATS, torch.complex64]
    tried = [(mix, at, run(op, mix)) for mix, at in mixtures(count, dtypes)]
    ran = [(mix, got) for mix, _, got in tried if got != FAILS]
    floats = [(mix, at, got) for mix, at, got in tried if set(mix) <= set(FLOATS)]
    lowered = [(mix, at, got) for mix, at, _ in floats if (got := run(op, mix, zero_dim=at)) != FAILS]
    if all(got == FAILS for _, _, got in floats) and alone[torch.float32] != FAILS:
        return "strict-dims" if lowered or ran else "strict"

    def explains(dtype: torch.dtype, got: str) -> bool:
        return alone.get(dtype) == got or (alone.get(dtype) == FAILS and dtype not in FLOATS)

    if op.returns == "self":
        return "first"
    whole = mixtures(count, [torch.uint8, torch.int64])
    lowered += [(mix, at, got) for mix, at in whole if (got := run(op, mix, zero_dim=at)) != FAILS]
    if all(explains(functools.reduce(torch.promote_types, mix), got) for mix, got in ran):
        if all(explains(functools.reduce(torch.promote_types, mix), got) for mix, _, got in lowered):
            return "promote-all"
        if all(explains(mix[at - 1], got) for mix, at, got in lowered):
            return "promote"
    return "first" if all(alone[mix[0]] == got for mix, got in ran) else "agree"


@contextlib.contextmanager
def autocast(device: str) -> Iterator[None]:
    """Switch autocast on without asking whether the device is there."""
    torch.set_autocast_enabled(device, True)
    torch.set_autocast_dtype(device, torch.bfloat16)
    try:
        yield
    finally:
        torch.set_autocast_enabled(device, False)
        torch.clear_autocast_cache()


def autocasting(op: Op, device: str, combine: str) -> str:
    """Name what autocast does to the op. CUDA's lists are read through fake tensors, which need no GPU."""
    mixes = [[torch.float32], [torch.bfloat16], [torch.bfloat16, torch.float32], [torch.float16]]
    with FakeTensorMode() if device == "cuda" else contextlib.nullcontext():
        plain = [run(op, mix, device=device) for mix in mixes]
        with autocast(device):
            cast = [run(op, mix, device=device) for mix in mixes]
    kernel = "aten::" + op.name.rpartition(".")[2].partition("/")[0]
    registered = kernel in torch._C._dispatch_get_registrations_for_dispatch_key("Autocast" + device.upper())
    if plain[0] == FAILS:
        return "unknown" if registered or op.forms in "fn" else "no"
    if cast[0] == FAILS:
        return "refuses"
    if (plain[0], cast[0], cast[3]) == ("f", "g", "g"):
        return "lower"
    if cast[0] == cast[1] == cast[3] == plain[0] != plain[1]:
        return "float32"
    if combine.startswith("strict") and cast[:2] == plain[:2] and (cast[2] != plain[2] or registered):
        return "widest" if cast[3] in (plain[3], FAILS) else "unknown"
    return "no" if cast[:3] == plain[:3] else "unknown"
