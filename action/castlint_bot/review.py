"""Posts one review, with the findings in the diff that no earlier review has named."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from . import markdown
from .api import Api
from .diff import Diff
from .linter import Finding
from .suggestion import suggestion_for

MOST_COMMENTS = 30
MOST_LISTED = 10
MOST_REMEMBERED = 2500  # a body may hold 65,536 characters


def marker(findings: list[Finding]) -> str:
    return f"<!-- castlint {' '.join(finding['fingerprint'] for finding in findings[:MOST_REMEMBERED])} -->\n"


def already_named(api: Api, address: str) -> set[str]:
    bodies = [item.get("body") or "" for kind in ("comments", "reviews") for item in api.items(f"{address}/{kind}")]
    found = [re.match(r"<!-- castlint ([0-9a-f ]*) -->", body) for body in bodies]
    return {fingerprint for one in found if one for fingerprint in one[1].split()}


def comment_for(finding: Finding, diff: Diff) -> dict[str, Any] | None:
    path, row = markdown.path_of(finding), finding["file_row"]
    hunk = next((hunk for hunk in diff.hunks(path) if row in hunk), None)
    if hunk is None:
        return None
    lines = Path(path).read_bytes().decode(errors="replace").replace("\r\n", "\n").split("\n")
    # The checkout may be a merge with the base, whose lines are numbered otherwise.
    if re.sub("[^ -~]", "", hunk[row]) != re.sub("[^ -~]", "", lines[row - 1]):
        return None
    first, last, suggestion = suggestion_for(finding, lines, hunk) or (row, row, None)
    comment = {
        "path": path,
        "line": last,
        "side": "RIGHT",
        "body": marker([finding]) + markdown.comment(finding, suggestion),
    }
    return {**comment, "start_line": first, "start_side": "RIGHT"} if first < last else comment


def post_review(api: Api, address: str, pull: dict[str, Any], diff: Diff, findings: list[Finding]) -> None:
    named = already_named(api, address)
    placed = [(finding, comment_for(finding, diff)) for finding in findings if finding["fingerprint"] not in named]
    fresh = [(finding, comment) for finding, comment in placed if comment]
    if not fresh:
        return
    comments = [comment for _, comment in fresh if diff.takes_comments(comment["path"])][:MOST_COMMENTS]
    rest = [finding for finding, comment in fresh if not any(comment is posted for posted in comments)]
    body = f"{marker(rest)}castlint: {markdown.counts([finding for finding, _ in fresh])} in these changes."
    if rest:
        body += f" Of these, {len(rest)} have no comment; the job summary lists them all.\n"
        body += "".join(f"\n- {markdown.place_of(finding)}: {finding['code']}" for finding in rest[:MOST_LISTED])
    review = {"commit_id": pull["head"]["sha"], "event": "COMMENT", "body": body, "comments": comments}
    api.post(f"{address}/reviews", review)
