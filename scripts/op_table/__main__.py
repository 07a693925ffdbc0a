"""Write analyzer/torch/ops.tsv from the installed PyTorch, or check that it is up to date."""

import argparse
import difflib
import logging
import sys
import warnings
from pathlib import Path

import torch

from . import catalogue, probe

TABLE = Path(__file__).resolve().parents[2] / "analyzer" / "torch" / "ops.tsv"
COLUMNS = "name parameters combine shaping returns results cpu-autocast cuda-autocast"


def row(op: catalogue.Op) -> str:
    results = probe.results(op)
    if set(results) == {probe.FAILS}:
        raise SystemExit(f"the example for {op.name} runs on no dtype")
    combine = probe.combination(op, results)
    autocasts = [probe.autocasting(op, device, combine) for device in ("cpu", "cuda")]
    return "\t".join([op.name, op.parameters, combine, op.shaping, op.returns, results, *autocasts])


def measured_on() -> str:
    return f"# Measured on PyTorch {torch.__version__.partition('+')[0]} by scripts/derive-ops. Do not edit."


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/derive-ops", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the table differs")
    check = parser.parse_args().check
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    torch.set_num_threads(1)
    release = torch.__version__.partition("+")[0]
    rows = [row(op) for op in catalogue.ops() if probe.resolve(op) is not None]
    header = [measured_on(), "# " + COLUMNS.replace(" ", "\t")]
    if not check:
        TABLE.write_text("\n".join([*header, *rows, ""]))
        print(f"{len(rows)} ops written to {TABLE}")
        return 0
    stored = TABLE.read_text().splitlines()
    changes = list(difflib.unified_diff(stored[2:], rows, "ops.tsv", f"PyTorch {release}", lineterm="", n=0))
    print("\n".join(changes) or f"{len(rows)} ops agree with PyTorch {release}")
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
