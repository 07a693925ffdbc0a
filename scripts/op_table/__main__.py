"""Write analyzer/torch/ops.tsv from the installed PyTorch, or check that it is up to date.

With --cuda or --recorded, write analyzer/torch/cuda_ops.tsv as well.
"""

import argparse
import difflib
import logging
import re
import sys
import warnings
from collections.abc import Mapping
from pathlib import Path

import torch

from . import catalogue, cuda_rows, gpu, probe, refusals

TABLE = Path(__file__).resolve().parents[2] / "analyzer" / "torch" / "ops.tsv"
CUDA_TABLE = TABLE.with_name("cuda_ops.tsv")
COLUMNS = "name parameters combine shaping returns results cpu-autocast cuda-autocast refuses backward-refuses"
CUDA_COLUMNS = "name results refuses places autocast"


def listed() -> list[catalogue.Op]:
    return [op for op in catalogue.ops() if op.forms == "o" or probe.resolve(op) is not None]


def outcomes_on_cpu(op: catalogue.Op) -> dict[str, str]:
    return {} if op.forms == "o" else refusals.measure(op)


def row(op: catalogue.Op, outcomes: Mapping[str, str]) -> list[str]:
    if op.forms == "o":
        rules = refusals.rules(refusals.documented(op), []) if op.documented else ""
        return [
            op.name,
            op.parameters,
            "agree",
            op.shaping,
            op.returns,
            "?" * len(probe.LETTERS),
            "unknown",
            "no",
            rules,
            "",
        ]
    results = probe.results(op)
    if set(results) == {probe.FAILS}:
        raise SystemExit(f"the example for {op.name} runs on no dtype")
    combine = probe.combination(op, results)
    autocasts = [probe.autocasting(op, device, combine) for device in ("cpu", "cuda")]
    if re.search(r"\.(LSTM|Transformer\w*|cov|corrcoef)$", op.name):
        # On the CPU these are made of other ops, and which of those autocast lowers varies with inputs and processors.
        autocasts[0] = "unknown"
    verdicts = {kinds: outcome != probe.FAILS for kinds, outcome in outcomes.items()}
    rules = refusals.rules(verdicts, refusals.free_without_dimensions(op, outcomes))
    return [
        op.name,
        op.parameters,
        combine,
        op.shaping,
        op.returns,
        results,
        *autocasts,
        rules,
        refusals.in_backward(op, outcomes),
    ]


def portable(rows: list[str]) -> list[str]:
    """Leave out the ops for which oneDNN has half-precision kernels only on some processors."""
    return [line for line in rows if not re.search("conv|LSTM", line.split("\t")[0], re.IGNORECASE)]


def release() -> str:
    return torch.__version__.partition("+")[0]


def measured_on() -> str:
    return f"# Measured on PyTorch {release()} by scripts/derive-ops. Do not edit."


def write(path: Path, origin: str, columns: str, rows: list[str]) -> None:
    path.write_text("\n".join([origin, "# " + columns.replace(" ", "\t"), *rows, ""]))
    print(f"{len(rows)} ops written to {path}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/derive-ops", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing, and fail if ops.tsv differs")
    mode.add_argument("--cuda", action="store_true", help="run every op on this machine's GPU")
    mode.add_argument("--recorded", nargs="+", type=Path, metavar="TSV", help="read what the ops did on a GPU")
    parser.add_argument("--on", help="the GPU and release that the recorded tables come from")
    options = parser.parse_args()
    if options.cuda and not torch.cuda.is_available():
        parser.error("--cuda needs a GPU, and a PyTorch that was built for it")
    if options.recorded and not options.on:
        parser.error("--recorded needs --on")
    warnings.simplefilter("ignore")
    logging.disable(logging.ERROR)
    torch.set_num_threads(1)
    recorded = gpu.read(options.recorded or [])
    rows, on_cuda = [], []
    for op in listed():
        outcomes = outcomes_on_cpu(op)
        cells = row(op, outcomes)
        rows.append("\t".join(cells).rstrip("\t"))
        if op.documented:
            on_cuda.append("\t".join([op.name, cells[5], cells[8], "0" * len(op.slots), "no"]))
        elif options.recorded or (options.cuda and probe.resolve(op) is not None):
            seen = list(gpu.measure(op)) if options.cuda else recorded[op.name]
            on_cuda.append(cuda_rows.row(op, cells, outcomes, seen))
    if options.check:
        stored, rows = portable(TABLE.read_text().splitlines()[2:]), portable(rows)
        changes = list(difflib.unified_diff(stored, rows, "ops.tsv", f"PyTorch {release()}", lineterm="", n=0))
        print("\n".join(changes) or f"{len(rows)} ops agree with PyTorch {release()}")
        return 1 if changes else 0
    write(TABLE, measured_on(), COLUMNS, rows)
    if options.cuda or options.recorded:
        machine = f"{torch.cuda.get_device_name()}, PyTorch {release()}" if options.cuda else options.on
        write(
            CUDA_TABLE, f"# Derived by scripts/derive-ops from a run on {machine}. Do not edit.", CUDA_COLUMNS, on_cuda
        )
    return 0


if __name__ == "__main__":
    sys.exit(main())
