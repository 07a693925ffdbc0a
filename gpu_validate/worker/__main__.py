"""Read one job per line from standard input, and answer each with one line."""

from __future__ import annotations

import json
import os
import sys
import warnings
from typing import Any


def main() -> None:
    # PyTorch and its plug-ins may print; only answers go to the real standard output.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def answer(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=answers, flush=True)

    warnings.simplefilter("ignore")
    try:
        import torch

        from .judge import judge
    except Exception as error:  # a broken install can raise anything
        answer({"error": f"{type(error).__name__}: {error}"})
        return
    torch.set_num_threads(1)
    cuda = sys.argv[1] != "cpu" and torch.cuda.is_available()
    answer({"torch": str(torch.__version__), "cuda": cuda})
    for line in sys.stdin:
        try:
            answer(judge(json.loads(line), cuda))
        except Exception as error:  # one job must not end the others
            answer({"status": "not-run", "detail": f"the validator failed: {type(error).__name__}: {error}"})


main()
