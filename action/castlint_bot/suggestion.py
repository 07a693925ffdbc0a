"""Widens a fix to the whole lines that a suggestion replaces."""

from __future__ import annotations

from .diff import Hunk
from .linter import Finding
from .markdown import is_withheld


def only_removes_import(edit: Finding, lines: list[str]) -> bool:
    return not edit["content"] and lines[edit["location"]["row"] - 1].lstrip().startswith(("import ", "from "))


def suggestion_for(finding: Finding, lines: list[str], hunk: Hunk) -> tuple[int, int, list[str]] | None:
    """Return the first and last row, and their new lines; None unless the whole fix lies in the hunk."""
    fix = finding["fix"]
    # In these, castlint's rows and columns are not those of the text that GitHub replaces.
    unlike = finding["cell"] or any("\r" in line or "\ufffd" in line for line in lines)
    if not fix or is_withheld(fix) or unlike:
        return None
    # The code is right without the tidying of an import that lies elsewhere.
    edits = [edit for edit in fix["edits"] if edit["location"]["row"] in hunk or not only_removes_import(edit, lines)]
    if not edits:
        return None
    first = min(edit["location"]["row"] for edit in edits)
    ends = [edit["end_location"] for edit in edits]
    last = max(end["row"] - (end["column"] == 1 and edit["location"] != end) for edit, end in zip(edits, ends))
    if not all(hunk.get(row) == lines[row - 1] for row in range(first, last + 1)) or lines[first - 1].startswith(
        "\ufeff"
    ):
        return None

    def offset(at: dict[str, int]) -> int:
        return sum(len(line) + 1 for line in lines[first - 1 : at["row"] - 1]) + at["column"] - 1

    text = "\n".join(lines[first - 1 : last]) + "\n"
    for edit in sorted(edits, key=lambda one: (offset(one["location"]), offset(one["end_location"])), reverse=True):
        text = (
            text[: offset(edit["location"])]
            + edit["content"].replace("\r\n", "\n")
            + text[offset(edit["end_location"]) :]
        )
    return first, last, text.split("\n")[:-1]
