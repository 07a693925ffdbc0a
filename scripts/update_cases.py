"""Rewrite the expectations in tests/cases to what castlint now gives: update_cases.py CASTLINT [FILE...]"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

MARKS = re.compile(r"(  (#|//) (expect|reveal|message): .*)$")
FLAGS = {"fixed": [], "unsafe": ["--unsafe-fixes"]}


class Case:
    """The sections of one case. Each is a header, which the first lacks, and its lines."""

    def __init__(self, text: str) -> None:
        self.title, _, body = text.partition("\n")
        parts = re.split(r"^(--- .*)\n", body, flags=re.MULTILINE)
        self.sections = list(zip(["", *parts[1::2]], parts[::2], strict=True))

    def files(self) -> dict[str, str]:
        named = {header[4:] or "main.py": text for header, text in self.sections if not is_output(header)}
        return {name: text for name, text in named.items() if name != "main.py" or text}


def is_output(header: str) -> bool:
    return header[4:].partition(" ")[0] in FLAGS


def run(castlint: str, case: Case, *arguments: str) -> tuple[str, Path, dict[str, str]]:
    """Return what castlint prints in a fresh copy of the case, that copy's folder, and its files afterwards."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for file, text in case.files().items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            bare = "\n".join(MARKS.sub("", line) for line in text.rstrip("\n").split("\n"))
            (folder / file).write_text(bare + "\n")
        (folder / ".git").mkdir(exist_ok=True)
        printed = subprocess.run([castlint, *arguments], cwd=folder, capture_output=True, text=True).stdout
        return printed, folder, {file: (folder / file).read_text() for file in case.files()}


def marked(line: str, comment: str, findings: list[Any], claims: list[Any]) -> str:
    old = dict(re.findall(r"  (?:#|//) (reveal|message): (.*?)(?=  # message: |$)", line))
    line = MARKS.sub("", line)
    if findings:
        line += f"  {comment} expect: {' '.join(sorted(finding['code'] for finding in findings))}"
    if "reveal" in old:
        shown = [f"{claim['dtype'] or '?'} {claim['device'] or '?'}" for claim in claims]
        line += f"  # reveal: {old['reveal'] if old['reveal'] in shown or not shown else shown[0]}"
    if "message" in old and findings:
        holds = any(old["message"] in finding["message"] for finding in findings)
        line += f"  # message: {old['message'] if holds else findings[0]['message']}"
    return line


def updated(castlint: str, case: Case) -> str:
    printed, folder, _ = run(castlint, case, "check", "--no-cache", "--output-format", "json")
    result = [case.title + "\n"]
    for header, text in case.sections:
        kind, _, name = header[4:].partition(" ")
        if not is_output(header):
            name = header[4:] or "main.py"
            here = [one for one in json.loads(printed) if one["filename"] == str(folder / name)]
            reveals = "# reveal: " in text
            claims = json.loads(run(castlint, case, "reveal", "--output-format", "json", name)[0]) if reveals else []
            comment = "#" if name.endswith((".py", ".yaml", ".yml", ".sh")) else "//"
            text = "\n".join(
                marked(line, comment, [f for f in here if f["file_row"] == row], [c for c in claims if c["row"] == row])
                for row, line in enumerate(text.split("\n"), 1)
            )
        elif name != "nothing":
            fixed = run(castlint, case, "check", "--no-cache", "--fix", "--validate", "off", *FLAGS[kind])[2]
            text = fixed[name or "main.py"].rstrip("\n") + (text[len(text.rstrip("\n")) :] or "\n")
        result.append((header + "\n" if header else "") + text)
    return "".join(result)


def main(castlint: str, *names: str) -> None:
    paths = [Path(name) for name in names] or sorted((Path(__file__).parents[1] / "tests/cases").rglob("*.txt"))
    for path in paths:
        cases = re.split(r"^(?==== )", path.read_text(), flags=re.MULTILINE)[1:]
        path.write_text("".join(updated(str(Path(castlint).resolve()), Case(text)) for text in cases))


if __name__ == "__main__":
    main(*sys.argv[1:])
