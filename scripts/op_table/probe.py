"""Runs an op of the catalogue on real tensors, and names the behaviour that it shows."""

import contextlib
import functools
import importlib
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from types import CodeType
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from .catalogue import Op

LETTERS = {
    torch.bool: "b", torch.uint8: "B", torch.int8: "c", torch.int16: "s", torch.uint16: "S", torch.int32: "i",
    torch.int64: "l", torch.float8_e4m3fn: "e", torch.float8_e5m2: "E", torch.float16: "h", torch.bfloat16: "g",
    torch.float32: "f", torch.float64: "d", torch.complex64: "F", torch.complex128: "Z",
}  # fmt: skip
DTYPES = {letter: dtype for dtype, letter in LETTERS.items()}
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
# What else a slot may hold: Python's numbers, or nothing.
ABSENT = "."
OTHERS = {"T": True, "n": 2, "x": 0.5, ABSENT: None}
FAILS = "-"
UNFIT = "!"  # it failed for the example's values or shapes, which says nothing of its dtypes
UNFIT_ERROR = re.compile(r"singular|positive.definite|out of (range|bounds)|\bshape|\bsize\b|ZeroDivision")
PLACEHOLDER = re.compile(r"\b(x|index|mask)\(([^)]*)\)")


@functools.cache
def resolve(op: Op) -> Any:
    """Return the function or class, or None when it is not installed."""
    package, *path = op.name.partition("/")[0].split(".")
    try:
        found: Any = torch.Tensor if package == "Tensor" else importlib.import_module(package)
    except ImportError:
        return None
    for name in path:
        found = getattr(found, name, None)
    return found


def operand_count(op: Op) -> int:
    return sum(word.count("*") for word in op.parameters.split())


@functools.cache
def usual_kinds(op: Op) -> str:
    """Return the letter of what the example has in each slot."""
    written = [{"x": "f", "index": "l", "mask": "b"}[name] for name, _ in PLACEHOLDER.findall(op.example + op.build)]
    letters = iter(written)
    return "".join("f" if slot == "weights*" else next(letters, ABSENT) for slot in op.slots)


def build_layer(op: Op, dtype: torch.dtype, device: str) -> Any:
    """Build the layer with constant weights, since fake CUDA tensors cannot be drawn at random."""
    layer = eval(f"build({op.build})", {"build": functools.partial(resolve(op), dtype=dtype, device="meta")})
    for part in layer.modules():
        for name, old in [*part.named_parameters(recurse=False), *part.named_buffers(recurse=False)]:
            delattr(part, name)
            setattr(part, name, torch.ones(old.shape, dtype=old.dtype, device=device))
    return layer


real_layer = functools.lru_cache(maxsize=32)(build_layer)


@functools.cache
def compiled(arguments: str) -> CodeType:
    return compile(f"pack({arguments})", "<example>", "eval")


def operand(kind: str, shape: tuple[int, ...], device: str) -> Any:
    if kind in OTHERS:
        return OTHERS[kind]
    dtype = DTYPES[kind]
    if shape == (4, 4) and kind in "hgfdFZ":
        return torch.eye(4, dtype=dtype, device=device) / 2 + 0.125  # a probability, and positive definite
    return torch.ones(shape, dtype=dtype, device=device)


def pack(*arguments: Any, **keywords: Any) -> tuple[list[Any], dict[str, Any]]:
    """Collect a call's arguments. A state of which both parts are absent is absent."""
    absent = [isinstance(one, tuple) and all(item is None for item in one) for one in arguments]
    return [None if gone else one for one, gone in zip(arguments, absent, strict=True)], keywords


def attempt(
    op: Op,
    kinds: str,
    device: str = "cpu",
    *,
    zero_dim: Collection[int] = (),
    on_cpu: Collection[int] = (),
    backward: bool = False,
) -> str:
    """Return the letter of the result's dtype when the slots hold `kinds`, or FAILS, or UNFIT."""
    slots = iter([index for index, slot in enumerate(op.slots) if slot != "weights*"])

    def placeholder(usual: str, *shape: int) -> Any:
        slot = next(slots, None)
        if slot is None:
            return operand(kinds[0] if usual == "f" else usual, shape or (4, 4), device)
        made = operand(kinds[slot], () if slot in zero_dim else shape or (4, 4), "cpu" if slot in on_cpu else device)
        return made.requires_grad_() if backward and slot == 0 else made

    names: dict[str, Any] = {"pack": pack}
    names |= {
        name: functools.partial(placeholder, usual) for name, usual in zip(("x", "index", "mask"), "flb", strict=True)
    }
    try:
        arguments, keywords = eval(compiled(op.example), names)
        target = resolve(op)
        if "weights*" in op.slots:
            build = real_layer if type(torch.empty(0)) is torch.Tensor else build_layer
            target = build(op, DTYPES[kinds[-1]], "cpu" if len(kinds) - 1 in on_cpu else device)
        elif op.forms == "n":
            settings, options = eval(compiled(op.build), names)
            target = target(*settings, **options)
        with torch.set_grad_enabled(backward):
            result = target(*arguments, **keywords)
            if backward:
                result.backward()
    except Exception as error:  # PyTorch refuses a dtype with many kinds of error
        return UNFIT if UNFIT_ERROR.search(str(error)) else FAILS
    if op.returns in ("flag", "other"):
        return "?"
    result = arguments[0] if result is None else result[0] if isinstance(result, (tuple, list)) else result
    return LETTERS.get(getattr(result, "dtype", torch.qint8), "?")


def with_operands(op: Op, letters: str) -> str:
    """Return the example's kinds with these operands. Its other float tensors follow the first."""
    remaining = itertools.chain(letters, itertools.repeat(letters[-1]))
    return "".join(
        next(remaining) if slot.endswith("*") else letters[0] if usual == "f" else usual
        for slot, usual in zip(op.slots, usual_kinds(op), strict=True)
    )


def run(op: Op, dtypes: Sequence[torch.dtype], zero_dim: int | None = None, device: str = "cpu") -> str:
    """Return the letter of the result's dtype for operands of these dtypes, or FAILS."""
    operands = [index for index, slot in enumerate(op.slots) if slot.endswith("*")]
    kinds = with_operands(op, "".join(LETTERS[dtype] for dtype in dtypes))
    return attempt(op, kinds, device, zero_dim=[] if zero_dim is None else [operands[zero_dim]]).replace(UNFIT, FAILS)


def results(op: Op) -> str:
    """Return the result for each dtype, with D where it follows the default dtype."""
    letters = ""
    for letter in DTYPES:
        usual = attempt(op, with_operands(op, letter))
        torch.set_default_dtype(torch.float64)
        wider = attempt(op, with_operands(op, letter))
        torch.set_default_dtype(torch.float32)
        letters += "D" if (usual, wider) == ("f", "d") else usual if usual == wider else "?"
    return letters.replace(UNFIT, "?")


def mixtures(count: int, dtypes: Sequence[torch.dtype]) -> Iterator[tuple[list[torch.dtype], int]]:
    """Yield operand dtypes of which all but one agree, with the position of that one."""
    for (usual, odd), position in itertools.product(itertools.permutations(dtypes, 2), range(count)):
        yield [odd if index == position else usual for index in range(count)], position


def combination(op: Op, table: str) -> str:
    count = operand_count(op)
    if count < 2:
        return "first" if count else "agree"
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
