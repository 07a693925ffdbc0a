"""Counts what the trials of one rewrite showed, and turns that into a verdict."""

from __future__ import annotations

import dataclasses
from typing import Any

from .errors import RefutedError


@dataclasses.dataclass
class Tally:
    ran: int = 0  # trials in which the old side, or the reference, gave a result
    faults: int = 0  # trials in which the old side was wrong
    elements: int = 0
    largest_error: float = 0
    largest_ulp: int = 0
    twin: bool = False
    on_cuda: bool = False
    operands: list[str] = dataclasses.field(default_factory=list)
    remarks: list[str] = dataclasses.field(default_factory=list)

    def verdict(self, refutation: RefutedError | None = None) -> dict[str, Any]:
        detail = f"{self.ran} trials agree" + (f", {self.faults} of them on the fault" if self.faults else "")
        remarks = ["the CUDA form itself did not run"] * self.twin + self.remarks
        return {
            "status": "refuted" if refutation else "cpu-twin" if self.twin else "confirmed",
            "device": "cuda" if self.on_cuda else "cpu",
            "detail": str(refutation) if refutation else "; ".join([detail, *remarks]),
            "trials": self.ran,
            "elements": self.elements,
            "operands": ", ".join(dict.fromkeys(self.operands)),
            "largest_error": min(self.largest_error, 1e308),  # JSON has no infinity
            "largest_ulp": self.largest_ulp,
            "program": refutation.program if refutation else "",
        }
