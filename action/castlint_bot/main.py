"""Annotates, writes the job summary and reviews. The inputs of action.yml come as INPUT_ variables."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import Any

from . import markdown
from .api import Api, RefusedError
from .linter import Finding, Linter
from .log import BotError, say
from .review import post_review

FAILING = {"warning": ("error", "warning"), "error": ("error",), "never": ()}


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


def review(pull: dict[str, Any], findings: list[Finding]) -> None:
    try:
        post_review(Api(os.environ["GITHUB_API_URL"], given("TOKEN")), os.environ["GITHUB_REPOSITORY"], pull, findings)
    except BotError as error:
        if isinstance(error, RefusedError) and error.status in (403, 404):
            say("notice", "The token cannot write to this pull request, so the findings are only annotations.")
        else:
            say("warning", f"No review was posted, so the findings are only annotations. {error}")


def lint() -> int:
    fail_on = given("FAIL_ON", "warning")
    if fail_on not in FAILING:
        raise BotError(f"fail-on must be one of {', '.join(FAILING)}")
    pull = pull_request()
    linter = Linter(given("CASTLINT", "castlint"), shlex.split(given("ARGS")))
    annotations = linter.check("github")
    print(annotations.stdout, end="", flush=True)
    if annotations.stderr:
        say("warning", annotations.stderr.strip())
    findings = sorted(linter.findings(validating_python(pull)), key=lambda finding: finding["severity"] != "error")
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as file:
            file.write(markdown.summary(findings))
    if pull and findings and given("TOKEN") and given("REVIEW", "true") == "true":
        review(pull, findings)
    unread = annotations.returncode == 1 and "error: " in annotations.stderr and fail_on != "never"
    return int(unread or any(finding["severity"] in FAILING[fail_on] for finding in findings))


def main() -> int:
    try:
        return lint()
    except (BotError, OSError, ValueError) as error:
        say("error", str(error))
        return 2
