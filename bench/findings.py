"""Shows which findings differ on the pinned packages. Arguments: castlint, `save`, `compare` or `oracle`, packages."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import corpus

CASTLINT, MODE = sys.argv[1:3]
Findings = dict[str, Any]


def lint(name: str, **variables: str) -> Findings:
    root = corpus.folder_of(name)
    command = [CASTLINT, "check", "--isolated", "--select=ALL", "--ignore=CL001", "--output-format=json"]
    command += [] if "CASTLINT_CACHE_DIR" in variables else ["--no-cache"]
    done = subprocess.run(command, cwd=root, env=os.environ | variables, stdout=subprocess.PIPE, check=False)
    found = json.loads(done.stdout)

    def place(one: Any) -> str:
        return f"{one['filename'].removeprefix(f'{root}/')}:{one['location']['row']}:{one['location']['column']}"

    return {f"{place(one)} {one['code']}": one for one in found}


def differences(old: Findings, new: Findings) -> list[str]:
    lines = []
    for place in sorted(old.keys() | new.keys()):
        if place not in old or place not in new:
            lines.append(f"{'+' if place in new else '-'} {place} {(new.get(place) or old[place])['message']}")
        elif changed := [field for field in new[place] if new[place][field] != old[place].get(field)]:
            lines.append(f"~ {place} differs in {', '.join(changed)}")
    return lines


def other_runs(name: str) -> Iterator[tuple[str, Findings]]:
    with tempfile.TemporaryDirectory() as cache:
        yield "on seven threads", lint(name, CASTLINT_THREADS="7", CASTLINT_CACHE_DIR=cache)
        yield "from the cache", lint(name, CASTLINT_CACHE_DIR=cache)
    yield "following every call", lint(name, CASTLINT_FOLLOW_EVERY_CALL="1")


def main() -> int:
    differing = 0
    for name in sys.argv[3:] or corpus.PACKAGES:
        saved, found = corpus.HOME / f"{name}.json", lint(name)
        if MODE == "save":
            saved.write_text(json.dumps(found))
        elif MODE == "compare" and not saved.exists():
            sys.exit("Save the findings first, before the change")
        for way, old in other_runs(name) if MODE == "oracle" else [("saved", json.loads(saved.read_text()))]:
            lines = differences(old, found)
            print(f"{name}, {way}: {len(found)} findings, {len(lines)} differences", *lines, sep="\n", flush=True)
            differing += len(lines)
    return int(differing > 0)


sys.exit(main())
