"""What an op did on a GPU: measured here, or read from the record of another machine's run."""

import ast
import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

from . import catalogue, probe, refusals
from .catalogue import Op


@dataclass(frozen=True)
class Observation:
    kinds: str
    outcome: str
    on_cpu: frozenset[int] = frozenset()
    zero_dim: frozenset[int] = frozenset()
    autocast: str = ""  # the letter of its dtype

    @property
    def present(self) -> frozenset[int]:
        return frozenset(slot for slot, kind in enumerate(self.kinds) if kind in probe.DTYPES)


def measure(op: Op) -> Iterator[Observation]:
    """Run the op on this machine's GPU."""
    usual = probe.usual_kinds(op)
    slots = frozenset(slot for slot, kind in enumerate(usual) if kind != probe.ABSENT)
    # An op that runs with one slot on the CPU and never otherwise has its dtypes tried in that way.
    layouts = [frozenset[int](), *(frozenset({slot}) for slot in sorted(slots) if len(slots) > 1)]
    host = next((one for one in layouts if probe.attempt(op, usual, "cuda", on_cpu=one) != probe.FAILS), layouts[0])
    tried = {*refusals.combinations(op), *(probe.with_operands(op, letter) for letter in probe.DTYPES)}
    outcomes = {kinds: probe.attempt(op, kinds, "cuda", on_cpu=host) for kinds in sorted(tried)}
    yield from (Observation(kinds, outcome, host) for kinds, outcome in outcomes.items())
    ran = [
        kinds for kinds, outcome in outcomes.items() if outcome != probe.FAILS and set(kinds) <= {*probe.DTYPES, *usual}
    ]
    working = usual if usual in ran or not ran else ran[0]
    for alone in layouts:
        for on_cpu, zero_dim in ((alone, layouts[0]), (alone, alone), (slots - alone, layouts[0])):
            yield Observation(
                working, probe.attempt(op, working, "cuda", on_cpu=on_cpu, zero_dim=zero_dim), on_cpu, zero_dim
            )
    for narrow in "hg":
        for kinds in (probe.with_operands(op, first + rest) for first in "hgf" for rest in "hgf"):
            with torch.autocast("cuda", probe.DTYPES[narrow]):
                outcome = probe.attempt(op, kinds, "cuda", on_cpu=host)
            yield Observation(kinds, outcome, host, autocast=narrow)


@dataclass(frozen=True)
class Operand:
    kind: str
    device: str
    shape: tuple[int, ...]


def letter_of(name: str) -> str:
    return probe.LETTERS.get(getattr(torch, name.removeprefix("torch."), torch.qint8), "?")


def operands_in(node: ast.expr) -> list[Operand]:
    """Read `T(dtype, device, *shape)`, an element of one, or a sequence of them."""
    match node:
        case ast.Call(func=ast.Name(id="T"), args=[dtype, device, *shape]):
            return [
                Operand(letter_of(ast.unparse(dtype)), ast.literal_eval(device), tuple(map(ast.literal_eval, shape)))
            ]
        case ast.Subscript(value=whole, slice=ast.Constant()):
            return [Operand(one.kind, one.device, one.shape[1:]) for one in operands_in(whole)]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [one for item in items for one in operands_in(item)]
    return []


def as_call(node: ast.expr) -> tuple[str, list[ast.expr], dict[str, list[Operand]]]:
    """Return the op's name, its positional arguments and its named operands."""
    if isinstance(node, ast.Subscript):
        return "Tensor.__getitem__", [node.value, node.slice], {}
    if not isinstance(node, ast.Call):
        return "", [], {}
    named = {str(keyword.arg): operands_in(keyword.value) for keyword in node.keywords}
    match callee := node.func:
        case ast.Attribute(value=receiver, attr=method) if operands_in(receiver):
            return f"Tensor.{method}", [receiver, *node.args], named
        case ast.Call(func=ast.Attribute(value=ast.Call() as layer, attr="to"), args=[device, dtype]):
            named["weights"] = [Operand(letter_of(ast.unparse(dtype)), ast.literal_eval(device), (4,))]
            callee = layer.func
        case ast.Call(func=layer_class, keywords=buffers):
            named |= {str(keyword.arg): operands_in(keyword.value) for keyword in buffers}
            callee = layer_class
    return ast.unparse(callee), node.args, named


def bind(op: Op, positional: list[ast.expr], named: dict[str, list[Operand]]) -> list[Operand | None] | None:
    """Return what each slot holds, or None when the call is not of the catalogue's form."""
    bound: list[Operand | None] = []
    for position, word in enumerate(op.parameters.split()):
        name = word.rstrip("*+")
        written = positional[position : None if name == "operands" else position + 1]
        given = named.get(name) or [one for node in written for one in operands_in(node)]
        if len(given) > len(word) - len(name):
            return None
        bound += [*given, None, None][: len(word) - len(name)]
    rest = [] if "operands**" in op.slots else positional[len(op.parameters.split()) :]
    unbound = any(map(operands_in, rest))
    unnamed = {name for name, given in named.items() if given} - {slot.rstrip("*+") for slot in op.slots}
    indices = (one for one, slot in zip(bound, op.slots, strict=True) if slot.startswith("index"))
    return None if unbound or unnamed or None in indices else bound


def shapes_of(op: Op) -> list[tuple[int, ...]]:
    return [ast.literal_eval(f"({shape or '4, 4'},)") for _, shape in probe.PLACEHOLDER.findall(op.example)]


def outcome_of(text: str) -> str:
    if text.startswith("raises"):
        return probe.UNFIT if probe.UNFIT_ERROR.search(text) else probe.FAILS
    return letter_of(text.split()[0])


def as_expression(program: str) -> str:
    """Spell the vectors `g` and `c` of a recorded idiom as operands."""
    program = re.sub(r"\bg\b", 'T(float32, "cuda", 4)', program)
    return re.sub(r"\bc\b", 'T(float32, "cpu", 4)', program)


def read(paths: list[Path]) -> dict[str, list[Observation]]:
    """Read tables with the columns `expression` or `program`, `outcome` and perhaps `autocast`."""
    uses: dict[str, list[Op]] = defaultdict(list)
    for op in catalogue.ops():
        uses[op.name.partition("/")[0]].append(op)
    seen: dict[str, list[Observation]] = defaultdict(list)
    for path in paths:
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
            # An idiom counts only for where its operands lie.
            if "program" in row and (";" in row["program"] or "same device" not in row["outcome"]):
                continue
            match ast.parse(row.get("expression") or as_expression(row["program"])).body:
                case [ast.Expr(value=expression)]:
                    name, positional, named = as_call(expression)
                case _:
                    continue
            shapes = [one.shape for node in positional for one in operands_in(node)][:2]
            for op in sorted(uses.get(name, []), key=lambda use: shapes_of(use)[:2] != shapes)[:1]:
                if (bound := bind(op, positional, named)) is None:
                    continue
                given = {slot: one for slot, one in enumerate(bound) if one}
                seen[op.name].append(
                    Observation(
                        "".join(one.kind if one else probe.ABSENT for one in bound),
                        outcome_of(row["outcome"]),
                        frozenset(slot for slot, one in given.items() if one.device == "cpu"),
                        frozenset(slot for slot, one in given.items() if not one.shape),
                        letter_of(row["autocast"]) if row.get("autocast") else "",
                    )
                )
    return seen
