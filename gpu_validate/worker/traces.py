"""Compares what the probes of two runs have recorded."""

from __future__ import annotations

import collections
import dataclasses
import json
from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Tuple

import torch

from . import kernels


class Record(NamedTuple):
    step: int
    order: int
    facts: str
    digest: str


Series = Dict[Tuple[str, Any], List[Record]]  # by process, and by site or "step"


@dataclasses.dataclass(order=True)
class Difference:
    step: int
    order: int
    site: Any = dataclasses.field(compare=False)
    detail: str = dataclasses.field(compare=False)


class Trace:
    def __init__(self, folder: Path) -> None:
        self.folder, self.stopped = folder, (folder / "stopped").exists()
        self.series: Series = collections.defaultdict(list)
        for log in folder.glob("*.log"):
            for order, line in enumerate(log.read_text().split("\n")[:-1]):
                site, step, facts, digest = json.loads(line)
                # The weights of a step come after the sites that led to it.
                self.series[log.stem, site].append(Record(step - (site == "step"), order, facts, digest))

    def sites(self) -> set[Any]:
        return {site for _, site in self.series}

    def steps(self) -> int:
        return max((len(records) for (_, site), records in self.series.items() if site == "step"), default=0)


def size_of_difference(old: Trace, new: Trace, process: str, site: Any) -> str:
    files = [trace.folder / f"{process}.{site}.pt" for trace in (old, new)]
    if not all(file.exists() for file in files):
        return "its bits differ"
    a, b = (torch.load(file) for file in files)
    found = kernels.compare(a, b)
    return f"{found.differing} of {a.numel()} elements differ, by up to {found.absolute:g} ({found.ulp} ULP)"


def differences(old: Trace, new: Trace, skipped: set[int]) -> dict[Any, Difference]:
    """Return the first difference at each site, and in the weights under "step"."""
    found: dict[Any, Difference] = {}
    for process, site in sorted({*old.series, *new.series}, key=str):
        ours, theirs = old.series.get((process, site), []), new.series.get((process, site), [])
        at = next((at for at, (a, b) in enumerate(zip(ours, theirs)) if a[2:] != b[2:]), None)
        # A loader's worker runs ahead by as much as it has time for, and so does any process that another one stops.
        open_ended = process.startswith("worker") or (
            old.stopped and new.stopped and site != "step" and not ours[len(theirs) :]
        )
        if site in skipped or (at is None and (len(ours) == len(theirs) or open_ended)):
            continue
        if at is None:
            record = max(ours, theirs, key=len)[min(len(ours), len(theirs))]
            detail = f"it is reached {len(ours)} times, and then {len(theirs)} times"
        elif ours[at].facts != theirs[at].facts:
            record, detail = ours[at], f"it is {ours[at].facts[:200]}, and then {theirs[at].facts[:200]}"
        else:
            record, detail = ours[at], size_of_difference(old, new, process, site) if at == 0 else "its bits differ"
        difference = Difference(record.step + 1, record.order, site, detail)
        found[site] = min(found.get(site, difference), difference)
    return found
