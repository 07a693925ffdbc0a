"""Annotates, writes the job summary and reviews. The inputs of action.yml come as INPUT_ variables."""

from __future__ import annotations

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from . import markdown
from .api import Api, RefusedError
from .diff import Diff
from .linter import Finding, Linter, top_of_checkout
from .log import BotError, say
from .review import post_review


def given(name: str, default: str = "") -> str:
    return os.environ.get(f"INPUT_{name}") or default


def pull_request() -> dict[str, Any]:
    event = os.environ.get("GITHUB_EVENT_PATH")
    return dict(json.loads(Path(event).read_bytes()).get("pull_request", {})) if event else {}


def validating_python(pull: dict[str, Any]) -> str:
    head = (pull.get("head", {}).get("repo") or {}).get("full_name")
    privileged = os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target"
    if given("PYTHON") and privileged and head != os.environ.get("GITHUB_REPOSITORY"):
        say("notice", "A fork's fixes are not validated under pull_request_target.")
        return ""
    return given("PYTHON")


def without_review(error: BotError) -> None:
    if isinstance(error, RefusedError) and error.status in (403, 404):
        say("notice", "The token cannot write to this pull request, so the findings are only annotations.")
    else:
        say("warning", f"No review was posted, so the findings are only annotations. {error}")


def annotate(annotations: str, diff: Diff | None) -> None:
    """Print those on changed lines first, since GitHub shows only ten errors and ten warnings of a step."""

    def is_elsewhere(line: str) -> bool:
        place = re.search(r",file=([^,]*),line=(\d+)", line)
        return not (diff and place and diff.shows(unquote(place[1]), int(place[2])))

    for line in sorted(annotations.split("\n")[:-1], key=is_elsewhere):
        print(line, flush=True)


def report(annotations: str, pull: dict[str, Any], findings: list[Finding]) -> None:
    if not (pull and findings and given("TOKEN")):
        return annotate(annotations, None)
    api = Api(os.environ["GITHUB_API_URL"], given("TOKEN"))
    address = f"/repos/{os.environ['GITHUB_REPOSITORY']}/pulls/{pull['number']}"
    diff = None
    try:
        try:
            diff = Diff(api, address, pull)
        finally:
            annotate(annotations, diff)
        if given("REVIEW", "true") == "true":
            post_review(api, address, pull, diff, findings)
    except BotError as error:
        without_review(error)
    return None


def lint() -> int:
    fail_on = given("FAIL_ON")
    if fail_on not in ("", "warning", "error", "never"):
        raise BotError("fail-on must be one of warning, error, never")
    pull = pull_request()
    linter = Linter(given("CASTLINT", "castlint"), shlex.split(given("ARGS")))
    findings = sorted(linter.findings(validating_python(pull)), key=lambda finding: finding["severity"] != "error")
    top = top_of_checkout(findings)
    checked = linter.check("github", *(["--fail-on", fail_on] if fail_on else []), GITHUB_WORKSPACE=top)
    if checked.stderr:
        say("warning", checked.stderr.strip())
    os.chdir(top)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(markdown.summary(findings, complete="not checked" not in checked.stderr))
    report(checked.stdout, pull, findings)
    return 0 if fail_on == "never" else checked.returncode


def main() -> int:
    try:
        return lint()
    except (BotError, OSError, ValueError) as error:
        say("error", str(error))
        return 2
