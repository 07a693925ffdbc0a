"""What ten times the input costs, as a multiple of the time and the memory: growth.py CASTLINT."""

import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import corpus
from timing import measure


def code(root: Path, times: int) -> None:
    for copy in range(times):
        shutil.copytree(corpus.folder_of("fairseq") / "fairseq/modules", root / str(copy))


def constructors(root: Path, times: int) -> None:
    functions = (f"def f{number}():\n    return torch.LongTensor([{number}])\n" for number in range(3000 * times))
    (root / "many.py").write_text("import torch\n" + "".join(functions))


def notebook(root: Path, times: int) -> None:
    sources = ["import torch", *(f"x{number} = torch.LongTensor([{number}])" for number in range(2000 * times))]
    outputs = [{"output_type": "stream", "name": "stdout", "text": "loss 0.1\n" * 100}]
    cells = [{"cell_type": "code", "metadata": {}, "outputs": outputs, "source": source} for source in sources]
    (root / "long.ipynb").write_text(json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}))


def cost(write: Callable[[Path, int], None], times: int, flags: list[str]) -> tuple[float, int]:
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), times)
        return measure([sys.argv[1], "check", "--isolated", "--no-cache", *flags, folder], 3)


KINDS: dict[str, tuple[Callable[[Path, int], None], list[str]]] = {
    "Code": (code, []),
    "Findings": (constructors, []),
    "Notebook cells": (notebook, []),
    "Fixes": (constructors, ["--diff", "--validate", "off"]),
}
print("| Ten times the | Time | Memory |\n|---|---|---|")
for kind, (writer, options) in KINDS.items():
    small, large = cost(writer, 1, options), cost(writer, 10, options)
    print(f"| {kind} | {large[0] / small[0]:.1f} | {large[1] / small[1]:.1f} |", flush=True)
