"""Times castlint beside Ruff, ty and Pyrefly: speed.py CASTLINT FOLDER_OF_THOSE [PACKAGE...]."""

import os
import random
import shutil
import statistics
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import corpus
import edits
from timing import measure

CASTLINT, TOOLS = sys.argv[1], Path(sys.argv[2])


def after_edit(path: Path, command: Sequence[object], draw: random.Random) -> float:
    return measure(command, 1, lambda: edits.add_statement(path, draw))[0]


def report(name: str, scratch: Path) -> None:
    root = Path(shutil.copytree(corpus.folder_of(name), scratch / name))
    (root / "pyproject.toml").touch()
    os.chdir(root)
    commands: list[list[object]] = [
        [TOOLS / "ruff", "check", "--isolated", "--no-cache"],
        [CASTLINT, "check", "--no-cache"],
        [TOOLS / "ty", "check", "--output-format", "concise"],
        [TOOLS / "pyrefly", "check", "--output-format", "min-text", "."],
    ]
    # In turns, so that a busy spell of the machine hits all.
    rounds = [[measure(command, 1) for command in commands] for _ in range(3)]
    ruff, cold, ty, pyrefly = (statistics.median(time for time, _ in runs) for runs in zip(*rounds, strict=True))
    draw, warm, hook = random.Random(0), [], []
    for path in edits.editable_files(root, 11, draw):
        measure([CASTLINT, "check"], 1)
        warm.append(after_edit(path, [CASTLINT, "check"], draw))
        hook.append(after_edit(path, [CASTLINT, "check", "--force-exclude", path], draw))
    times = [cold, statistics.median(warm), max(warm), statistics.median(hook), ty, pyrefly]
    cells = [f"{name} {corpus.PACKAGES[name]}", f"{ruff:.2f} s", f"{max(one[1][1] for one in rounds)} MB"]
    print(f"| {' | '.join(cells + [f'{time:.2f} s ({time / ruff:.2f})' for time in times])} |", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CASTLINT_CACHE_DIR"] = f"{folder}/cache"
        print("| Package | Ruff | Memory | Cold | After an edit | Slowest edit | Hook | ty | Pyrefly |")
        print("|---|---|---|---|---|---|---|---|---|")
        for name in sys.argv[3:] or corpus.PACKAGES:
            report(name, Path(folder))


main()
