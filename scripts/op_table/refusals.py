"""Tries an op on many combinations of dtypes, and words what it never took as rules about one slot or two.

`0:bB` says that slot 0 never took bool or uint8. `01:il/fd` says that slot 0 never took int32 or int64 while slot 1
held float32 or float64, and `01!` that the two never differed. `~1` frees slot 1 from all rules while it is 0-dim.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping

from . import probe
from .catalogue import Op

COMMON = "bBilhgfdF"  # the other dtypes are tried only with all operands alike
ORDER = COMMON + "Tnx"

# For each combination of kinds that was tried: whether the op may take it.
Verdicts = Mapping[str, bool]


def other_kinds(op: Op, slot: int) -> str:
    """Return what the slot takes beside tensors, for operands of any dtype."""
    if op.slots[slot] == "weights*":
        return ""
    bases = [probe.with_operands(op, letter) for letter in "flb"]
    outcomes = {
        kind: {probe.attempt(op, base[:slot] + kind + base[slot + 1 :]) for base in bases} for kind in probe.OTHERS
    }
    taken = {kind for kind, seen in outcomes.items() if seen - {probe.FAILS, probe.UNFIT}}
    # The parts of a state are left out together, and `x[None]` is no indexing by a tensor.
    optional = op.slots[slot].endswith("++") or (probe.ABSENT in taken and "__" not in op.name)
    numbers = op.slots[slot].endswith("*") and bool(taken - {probe.ABSENT})
    return "Tnx" * numbers + probe.ABSENT * optional


def combinations(op: Op) -> list[str]:
    """Return every combination for up to three slots; for more, those of two dtypes and the example's own."""
    usual = probe.usual_kinds(op)
    others = [other_kinds(op, slot) if kind != probe.ABSENT else "" for slot, kind in enumerate(usual)]
    few = len(usual.replace(probe.ABSENT, "")) <= 3
    found: set[str] = set()
    for dtypes in [COMMON] if few else map("".join, itertools.combinations(COMMON, 2)):
        options = [
            {kind} if kind == probe.ABSENT else {kind, *dtypes, *extra}
            for kind, extra in zip(usual, others, strict=True)
        ]
        found.update(map("".join, itertools.product(*options)))
    return sorted(kinds for kinds in found if set(kinds) & set(COMMON))


def documented(op: Op) -> dict[str, bool]:
    tried = map("".join, itertools.product(COMMON, repeat=len(op.slots)))
    return {kinds: len(set(kinds)) == 1 and kinds[0] in op.documented for kinds in tried}


def measure(op: Op) -> dict[str, str]:
    """Return the outcome of each combination on the CPU."""
    return {kinds: probe.attempt(op, kinds) for kinds in combinations(op)}


def free_without_dimensions(op: Op, outcomes: Mapping[str, str]) -> list[int]:
    """Return the slots in which a 0-dim tensor may have a dtype that one with dimensions may not."""
    refused = [kinds for kinds, outcome in outcomes.items() if outcome == probe.FAILS and len(set(kinds)) <= 3]

    def frees(slot: int) -> bool:
        odd = (kinds for kinds in refused if kinds[slot] in COMMON and is_odd_one(op, kinds, slot))
        return any(probe.attempt(op, kinds, zero_dim=[slot]) not in (probe.FAILS, probe.UNFIT) for kinds in odd)

    return [slot for slot, name in enumerate(op.slots) if len(op.slots) > 1 and name != "weights*" and frees(slot)]


def is_odd_one(op: Op, kinds: str, slot: int) -> bool:
    """Say whether all slots but this one are as in an example whose operands are alike."""
    alike = (probe.with_operands(op, letter) for letter in COMMON)
    return any(base[:slot] == kinds[:slot] and base[slot + 1 :] == kinds[slot + 1 :] for base in alike)


def never_taken(verdicts: Verdicts, slots: tuple[int, ...]) -> set[str]:
    seen: dict[str, bool] = defaultdict(bool)
    for kinds, taken in verdicts.items():
        seen["".join(kinds[slot] for slot in slots)] |= taken
    return {kinds for kinds, taken in seen.items() if not taken and probe.ABSENT not in kinds}


def spelled(kinds: set[str]) -> str:
    return "".join(kind for kind in ORDER if kind in kinds)


def pair_rules(refused: set[str], left: str, right: str) -> Iterator[str]:
    differing = {a + b for a in left for b in right if a != b and a in COMMON and b in COMMON}
    if differing and differing <= refused:
        yield "!"
        refused = refused - differing
    groups: dict[str, str] = defaultdict(str)
    for a in left:
        groups[spelled({b for b in right if a + b in refused})] += a
    yield from (f":{first}/{second}" for second, first in groups.items() if second)


def rules(verdicts: Verdicts, free: list[int]) -> str:
    if not verdicts:
        return ""
    count = len(next(iter(verdicts)))
    alone = [never_taken(verdicts, (slot,)) for slot in range(count)]
    taken = [spelled({kinds[slot] for kinds in verdicts} - alone[slot]) for slot in range(count)]
    words = [f"{slot}:{spelled(kinds)}" for slot, kinds in enumerate(alone) if spelled(kinds)]
    for first, second in itertools.combinations(range(count), 2):
        refused = never_taken(verdicts, (first, second))
        words += [f"{first}{second}{rule}" for rule in pair_rules(refused, taken[first], taken[second])]
    return " ".join(words + [f"~{slot}" for slot in free if words])


def in_backward(op: Op, outcomes: Mapping[str, str]) -> str:
    """Return the rules for what a loss takes, and its `backward` then refuses."""
    if op.shaping != "loss" or len(op.slots) != 2:
        return ""
    ran = [kinds for kinds, outcome in outcomes.items() if outcome != probe.FAILS and kinds[0] in "hgfd"]
    refused = {kinds for kinds in ran if kinds[1] in COMMON and probe.attempt(op, kinds, backward=True) == probe.FAILS}
    return " ".join("01" + rule for rule in pair_rules(refused, "hgfd", COMMON))
