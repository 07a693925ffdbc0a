"""Turns what an op did on a GPU into its row of cuda_ops.tsv. Where the GPU was not asked, the CPU answers for it."""

import itertools
from collections.abc import Mapping

from . import probe, refusals
from .catalogue import Op
from .gpu import Observation

# Dtypes that share their kernels' dispatch lists.
STANDS_FOR = {"c": "i", "s": "i", "Z": "F"}


def ran(seen: Observation) -> bool:
    return seen.outcome not in (probe.FAILS, probe.UNFIT)


def place_of(slot: int, op: Op, observations: list[Observation]) -> str:
    """Say where the slot may lie: with the others (=), or also on the CPU if 0-dim (0), or also on the CPU (c), or
    anywhere (*), or only on the CPU (h)."""
    beside = [one for one in observations if slot in one.present and len(one.present) > 1]
    on_cpu = [one for one in beside if one.on_cpu == {slot}]
    on_gpu = [one for one in beside if slot not in one.on_cpu]
    if any(ran(one) and not one.zero_dim for one in on_cpu):
        if on_gpu and not any(map(ran, on_gpu)):
            return "h"
        alone = [one for one in on_gpu if one.on_cpu == one.present - {slot} and not one.zero_dim]
        return "c" if alone and not any(map(ran, alone)) else "*"
    small = {one.outcome for one in on_cpu if slot in one.zero_dim}
    return "=" if small == {probe.FAILS} or (slot == 0 and op.returns == "self") else "0"


def inferred(op: Op, cpu: Mapping[str, str], gpu: Mapping[str, str]) -> dict[str, bool]:
    """Return a verdict for every combination. One that the GPU was not asked is refused only if the CPU refuses it, and
    the GPU showed no sign of being more lenient with its dtypes."""
    alike = {letter: probe.with_operands(op, letter) for letter in refusals.COMMON}
    # CUDA often has a kernel for these dtypes where the CPU has none.
    suspected = "hg" if gpu else "bhgF"
    on_cpu = {letter for letter, kinds in alike.items() if cpu.get(kinds) != probe.FAILS}
    on_gpu = {letter for letter, kinds in alike.items() if gpu.get(kinds, probe.FAILS) != probe.FAILS}
    unasked = {letter for letter, kinds in alike.items() if kinds not in gpu}
    extra = (on_gpu | (unasked & set(suspected))) - on_cpu
    missing = on_cpu - on_gpu - unasked
    floats = [slot for slot, kind in enumerate(probe.usual_kinds(op)) if kind == "f"]
    # The slots in which only the GPU took a dtype that differs from the others.
    mixes = [kinds for kinds, got in gpu.items() if got != probe.FAILS and cpu.get(kinds) == probe.FAILS]
    loose = {
        slot
        for kinds in mixes
        for slot, usual in enumerate(probe.with_operands(op, kinds[floats[0]] if floats else "f"))
        if kinds[slot] not in (usual, probe.ABSENT)
    }

    def options(slot: int, kind: str) -> str:
        if slot in loose and kind in refusals.COMMON:
            return refusals.COMMON
        return kind + "f" if kind in extra and slot in floats else kind

    def may_run(kinds: str) -> bool:
        if any({kinds[slot] for slot in floats} - {probe.ABSENT} == {letter} for letter in missing):
            return False
        # What only the GPU refuses with a weight and a bias, it refuses with either.
        filled = kinds.replace(probe.ABSENT, kinds.replace(probe.ABSENT, "")[-1])
        if gpu.get(filled) == probe.FAILS != cpu.get(filled, probe.FAILS):
            return False
        similar = itertools.product(*itertools.starmap(options, enumerate(kinds)))
        return any(cpu.get("".join(like), probe.FAILS) != probe.FAILS for like in similar)

    verdicts = {kinds: may_run(kinds) for kinds in cpu if kinds not in gpu}
    if not cpu:
        verdicts = dict.fromkeys(map("".join, itertools.product(refusals.COMMON, repeat=len(op.slots))), True)
    return verdicts | {kinds: outcome != probe.FAILS for kinds, outcome in gpu.items()}


def results(op: Op, on_cpu: str, gpu: Mapping[str, str]) -> str:
    usual = dict(zip(probe.DTYPES, on_cpu, strict=True))
    letters = ""
    for letter, known in usual.items():
        seen = gpu.get(probe.with_operands(op, letter))
        twin = STANDS_FOR.get(letter, letter)
        if seen is None and known == usual[twin] == gpu.get(probe.with_operands(op, twin)) == probe.FAILS:
            seen = probe.FAILS
        if seen is None or seen == probe.UNFIT:
            seen = known.replace(probe.FAILS, "?")
        letters += known if (known, seen) == ("D", "f") or (seen == "?" and known != probe.FAILS) else seen
    return letters


def cast(effect: str, seen: Observation) -> str | None:
    """Return the kinds that autocast hands to the op, or None when it raises."""
    floats = [kind for kind in seen.kinds if kind in "hgf"]
    if effect == "widest":
        deciding = next((kind for kind in floats if kind != seen.autocast), seen.autocast)
        target = deciding if deciding in ("f", seen.autocast) else None
    else:
        target = {"no": "", "lower": seen.autocast, "float32": "f", "float16": "h", "refuses": None}[effect]
    return None if target is None else "".join(target or kind if kind in "hgf" else kind for kind in seen.kinds)


def autocasting(expected: str, observations: list[Observation], plain: Mapping[str, str]) -> str:
    """Name the effect that explains all that was seen under autocast, starting with the one that fake tensors show."""

    def explains(effect: str, seen: Observation) -> bool:
        kinds = cast(effect, seen)
        return seen.outcome == (probe.FAILS if kinds is None else plain.get(kinds, seen.outcome))

    if not observations:
        return expected
    effects = sorted(["no", "lower", "float32", "float16", "widest", "refuses"], key=lambda effect: effect != expected)
    return next((effect for effect in effects if all(explains(effect, one) for one in observations)), "unknown")


def row(op: Op, cpu_row: list[str], cpu: Mapping[str, str], observations: list[Observation]) -> str:
    places = "".join(place_of(slot, op, observations) for slot in range(len(op.slots)))
    host = {slot for slot, place in enumerate(places) if place == "h"}
    usual = probe.usual_kinds(op)
    together = [
        one
        for one in observations
        if one.on_cpu == host
        and not one.zero_dim
        and all(a != probe.ABSENT or b == probe.ABSENT for a, b in zip(usual, one.kinds, strict=True))
    ]
    gpu: dict[str, str] = {}
    for one in sorted(together, key=ran):
        if not one.autocast:
            gpu[one.kinds] = one.outcome
    # What never runs on a GPU fails for the device, and takes the CPU's dtypes once it is moved.
    if gpu and set(gpu.values()) == {probe.FAILS}:
        return "\t".join([op.name, cpu_row[5], cpu_row[8], places, cpu_row[7]])
    free = [int(word[1:]) for word in cpu_row[8].split() if word.startswith("~")]
    plain = {kinds: outcome for kinds, outcome in cpu.items() if outcome in probe.DTYPES} | gpu
    effect = autocasting(cpu_row[7], [one for one in together if one.autocast], plain)
    rules = refusals.rules(inferred(op, cpu, gpu), free)
    return "\t".join([op.name, results(op, cpu_row[5], gpu), rules, places, effect])
