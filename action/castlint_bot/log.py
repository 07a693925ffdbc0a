"""Writes to the job's log, where any line could be taken for a command to the runner."""

from __future__ import annotations

import os


class BotError(Exception):
    """A failure whose message is written for the user."""


def say(level: str, text: str) -> None:
    token = os.environ.get("INPUT_TOKEN")
    text = text.replace(token, "***") if token else text
    escaped = text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=castlint::{escaped}", flush=True)
