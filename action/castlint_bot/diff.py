"""The lines of a pull request that can take a comment."""

from __future__ import annotations

import re
from typing import Any, Dict

from .api import Api
from .linter import run

Hunk = Dict[int, str]  # the text of each line on the right side, by its number


def hunks_of(patch: str) -> list[Hunk]:
    hunks: list[Hunk] = []
    row = 0
    for line in patch.split("\n"):
        if header := re.match(r"@@ -\S+ \+(\d+)", line):
            hunks.append({})
            row = int(header[1])
        elif hunks and line.startswith(("+", " ")):
            hunks[-1][row] = line[1:].rstrip("\r")
            row += 1
    return hunks


class Diff:
    def __init__(self, api: Api, address: str, pull: dict[str, Any]) -> None:
        self.range = f"{pull['base']['sha']}...{pull['head']['sha']}"
        self.files = {entry["filename"]: entry for entry in api.items(f"{address}/files")}
        self.known: dict[str, list[Hunk]] = {}

    def takes_comments(self, path: str) -> bool:
        """GitHub leaves out the patch of a large change, and refuses a whole review that has a comment on one."""
        return "patch" in self.files.get(path, {})

    def hunks(self, path: str) -> list[Hunk]:
        entry = self.files.get(path)
        if entry is not None and path not in self.known:
            self.known[path] = hunks_of(entry["patch"] if "patch" in entry else self.patch_from_git(entry))
        return self.known.get(path, [])

    def patch_from_git(self, entry: dict[str, Any]) -> str:
        names = [entry["filename"], entry.get("previous_filename", entry["filename"])]
        flags = ["-U3", "-M", "--no-color", "--no-ext-diff", "--no-textconv"]
        return run(["git", "--literal-pathspecs", "diff", *flags, self.range, "--", *names]).stdout

    def shows(self, path: str, row: int) -> bool:
        return any(row in hunk for hunk in self.hunks(path))
