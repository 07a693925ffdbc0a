"""The two ways in which a job ends early."""

from __future__ import annotations


class NotRunError(Exception):
    """No verdict can be given, for the reason in the message."""


class RefutedError(Exception):
    def __init__(self, detail: str, program: str) -> None:
        super().__init__(detail)
        self.program = program
