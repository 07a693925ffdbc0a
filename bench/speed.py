"""Times castlint beside Ruff and TorchFix. Arguments: castlint, the folder of those two, [--torchfix [NAME...]]."""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import corpus
import edits

CASTLINT, TOOLS = sys.argv[1], Path(sys.argv[2])
WITH_TORCHFIX = (sys.argv[4:] or corpus.PACKAGES) if sys.argv[3:4] == ["--torchfix"] else ()


def measure(
    command: Sequence[object], runs: int = 5, prepare: Callable[[], object] = lambda: None
) -> tuple[float, int]:
    """Return the median wall time in seconds, and the peak memory in MB."""
    times, peak = [], 0
    for _ in range(runs):
        prepare()
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss >> 10)
        if os.waitstatus_to_exitcode(status) not in (0, 1):
            sys.exit(f"{command} failed")
    return statistics.median(times), peak


def after_edit(path: Path, command: Sequence[object], draw: random.Random) -> float:
    return measure(command, 3, lambda: edits.add_statement(path, draw))[0]


def report(name: str, scratch: Path) -> None:
    root = Path(shutil.copytree(corpus.folder_of(name), scratch / name))
    (root / "pyproject.toml").touch()
    draw = random.Random(0)
    ours, ruffs = [CASTLINT, "check", "--no-cache", root], [TOOLS / "ruff", "check", "--isolated", "--no-cache", root]
    # For a minute and in turns, so that a busy spell of the machine hits both.
    rounds, end = [], time.monotonic() + 60
    while time.monotonic() < end:
        rounds.append((*measure(ruffs, 1), *measure(ours, 1)))
    ruff, _, cold, memory = (statistics.median(column) for column in zip(*rounds, strict=True))
    warm, hook = [], []
    for path in edits.editable_files(root, 21, draw):
        measure([CASTLINT, "check", root], 1)
        warm.append(after_edit(path, [CASTLINT, "check", root], draw))
        hook.append(after_edit(path, [CASTLINT, "check", "--force-exclude", path], draw))
    cells = [
        f"{name} {corpus.PACKAGES[name]}",
        f"{ruff:.2f} s",
        f"{cold:.2f} s ({cold / ruff:.2f})",
        f"{memory:.0f} MB",
        f"{statistics.median(warm) * 1000:.0f} ms ({statistics.median(warm) / ruff:.2f})",
        f"{max(warm) * 1000:.0f} ms",
        f"{statistics.median(hook) * 1000:.0f} ms",
        f"{measure([TOOLS / 'torchfix', root], 1)[0]:.0f} s" if name in WITH_TORCHFIX else "not run",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def growth(scratch: Path) -> float:
    """Return what ten copies of fairseq in one project cost, as a multiple of one."""
    for copy in range(10):
        shutil.copytree(corpus.folder_of("fairseq"), scratch / f"ten/{copy}")
    one, ten = (measure([CASTLINT, "check", "--no-cache", scratch / part], 3)[0] for part in ("ten/0", "ten"))
    return ten / one


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["CASTLINT_CACHE_DIR"] = str(scratch / "cache")
        print("| Package | Ruff | Cold (of Ruff) | Memory | After an edit (of Ruff) | Slowest edit | Hook | TorchFix |")
        print("|---|---|---|---|---|---|---|---|")
        for name in corpus.PACKAGES:
            report(name, scratch)
        (scratch / "tiny").mkdir()
        (scratch / "tiny/a.py").write_text("import torch\nx = torch.ones(1).half() * 2\n")
        start_up, _ = measure([CASTLINT, "check", "--no-cache", scratch / "tiny"], 51)
        print(f"Start-up, with one small file: {start_up * 1000:.1f} ms")
        print(f"Ten times the code: {growth(scratch):.1f} times the time")


main()
