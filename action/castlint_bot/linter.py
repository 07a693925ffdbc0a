"""Runs castlint so that nothing in the checkout can choose a program or have a file written."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, Dict

from .log import BotError, say

Finding = Dict[str, Any]


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
    try:
        return subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise BotError(f"{command[0]} could not be started: {error.strerror}") from None


def trusted(program: str) -> str:
    """Return the path of a program that the workflow names, unless the repository supplies it."""
    found = shutil.which(program)
    if found is None:
        raise BotError(f"{program} was not found")
    path = Path(found).absolute()
    for candidate in (path, path.resolve()):
        if run(["git", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", str(candidate)]).returncode == 0:
            raise BotError(f"{program} is a file of the repository, which a pull request can change")
    return str(path)


class Linter:
    def __init__(self, castlint: str, arguments: list[str]) -> None:
        self.castlint, self.arguments = trusted(castlint), arguments

    def check(self, output_format: str) -> subprocess.CompletedProcess[str]:
        result = run([self.castlint, "check", *self.arguments, "--no-fix", "--output-format", output_format])
        if result.returncode not in (0, 1):
            raise BotError(f"castlint failed: {result.stderr.strip()}")
        return result

    def findings(self, python: str) -> list[Finding]:
        """Return the findings, with verdicts when a Python is given. The settings' own `python` is never used."""
        if python:
            result = run(
                [self.castlint, "validate", *self.arguments, "--python", trusted(python), "--output-format", "json"]
            )
            if result.returncode in (0, 1):
                return list(json.loads(result.stdout))
            say("warning", f"The fixes were not validated: {result.stderr.strip()}")
        return list(json.loads(self.check("json").stdout))
