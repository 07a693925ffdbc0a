"""Writes findings as Markdown, in which text from the repository stays text."""

from __future__ import annotations

import os
import re

from .linter import Finding

MOST_ROWS = 1000  # a job summary may hold 1 MiB


def inert(text: str) -> str:
    return re.sub(r"[^\w ,;]|_", lambda found: f"&#{ord(found[0])};", text)


def code(text: str) -> str:
    return f"<code>{inert(text)}</code>"


def prose(text: str) -> str:
    """Return a message with its backticks as code. Outside code, an invisible space stops mentions and links."""
    parts = text.split("`")
    return "".join(
        code(part) if index % 2 else inert(re.sub(r"[@#]|://", "\\g<0>\u200b", part))
        for index, part in enumerate(parts)
    )


def path_of(finding: Finding) -> str:
    return os.path.relpath(finding["filename"])


def place_of(finding: Finding) -> str:
    cell = f"cell {finding['cell']}:" if finding.get("cell") else ""
    return code(f"{path_of(finding)}:{cell}{finding['location']['row']}")


def verdict_of(fix: Finding) -> str:
    verdict = fix["validation"]
    if verdict is None:
        return "not run"
    where = f" on {verdict['device']}, torch {verdict['torch']}" if verdict["device"] else ""
    return f"**{verdict['status']}**{inert(where)}: {prose(verdict['detail'])}"


def comment(finding: Finding, suggestion: list[str] | None) -> str:
    lines = [f"**{finding['code']}** ({finding['severity']}): {prose(finding['message'])}", ""]
    lines += [f"- {place_of(note)}: {prose(note['message'])}" for note in finding["related"]]
    if fix := finding["fix"]:
        flags = "--fix" if fix["applicability"] == "safe" else "--fix --unsafe-fixes"
        lines += ["", f"{fix['applicability'].capitalize()} fix: {prose(fix['message'])}.", ""]
        if suggestion is not None:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "\n".join(suggestion)))])
            lines += [f"{fence}suggestion", *suggestion, fence, ""]
        elif not is_withheld(fix):
            lines += [f"It does not fit a suggestion; run `castlint check {flags}`.", ""]
        lines.append(f"Validator: {verdict_of(fix)}")
    return "\n".join(lines)


def is_withheld(fix: Finding) -> bool:
    return bool(fix["validation"] and fix["validation"]["withheld"])


def counts(findings: list[Finding]) -> str:
    errors = sum(finding["severity"] == "error" for finding in findings)
    return ", ".join(
        f"{count} {word}{'s' * (count != 1)}"
        for count, word in ((errors, "error"), (len(findings) - errors, "warning"))
    )


def summary(findings: list[Finding], complete: bool) -> str:
    if not findings:
        return f"### castlint\n\n{'All checks passed' if complete else 'Some code was not checked: see the log'}.\n"
    text = f"### castlint\n\n{counts(findings)}.\n\n| Where | Rule | Finding | Fix |\n|---|---|---|---|\n"
    for shown, finding in enumerate(findings):
        if shown == MOST_ROWS or len(text) > 800_000:
            return f"{text}\n{len(findings) - shown} more are in the log.\n"
        fix = finding["fix"]
        state = (
            "" if not fix else fix["applicability"] + (f", {fix['validation']['status']}" if fix["validation"] else "")
        )
        rule = f"{finding['code']} {finding['severity']}"
        text += f"| {place_of(finding)} | {rule} | {prose(finding['message'])} | {state} |\n"
    return text
