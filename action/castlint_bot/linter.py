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


def run(command: list[str], **variables: str) -> subprocess.CompletedProcess[str]:
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")}
    try:
        return subprocess.run(
            command,
            env={**environment, **variables},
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
        listing = ["git", "-C", str(candidate.parent), "--literal-pathspecs", "ls-files", "--error-unmatch"]
        if run([*listing, "--", candidate.name]).returncode == 0:
            raise BotError(f"{program} is a file of the repository, which a pull request can change")
    return str(path)


def top_of_checkout(findings: list[Finding]) -> str:
    """Return the folder from which GitHub counts paths, which `actions/checkout` may have put below the workspace."""
    for folder in (".", *(os.path.dirname(finding["filename"]) for finding in findings[:1])):
        tops = run(["git", "-C", folder, "rev-parse", "--show-superproject-working-tree", "--show-toplevel"])
        if tops.returncode == 0:
            return tops.stdout.split("\n")[0]
    return os.getcwd()


class Linter:
    def __init__(self, castlint: str, arguments: list[str]) -> None:
        self.castlint, self.arguments = trusted(castlint), arguments

    def check(self, output_format: str, *flags: str, **variables: str) -> subprocess.CompletedProcess[str]:
        command = [self.castlint, "check", *self.arguments, *flags, "--no-fix", "--output-format", output_format]
        result = run(command, **variables)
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
