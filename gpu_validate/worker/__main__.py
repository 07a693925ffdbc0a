"""Read one request per line from standard input, and answer each with one line."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import signal
import sys
import warnings
from pathlib import Path
from typing import Any, Callable

from .errors import NotRunError


def forget_project(project: str) -> None:
    """Take the project's own folders off the path, where an editable install may have put them."""
    kept = (os.path.realpath(sys.base_prefix) + "/lib", os.path.realpath(sys.prefix) + "/lib", os.getcwd())
    for folder in sys.path[:]:
        real = os.path.realpath(folder) + "/"
        if real.startswith(project + "/") and not real.startswith(kept) and not real.endswith("-packages/"):
            sys.path.remove(folder)


def usable_gpus() -> tuple[int, str]:
    """Return how many GPUs can be used, and why those that PyTorch counts cannot."""
    import torch

    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    usable = 0
    try:
        while usable < min(gpus, 2):  # no rewrite needs more
            torch.ones(1, device=f"cuda:{usable}").item()
            usable += 1
    except Exception as error:  # one that is busy or full, or that this build has no code for
        return usable, "" if usable else cause_of(error).splitlines()[0]
    return usable, ""


def start(
    options: dict[str, Any], progress: Callable[[str], None]
) -> tuple[dict[str, Any], Callable[[dict[str, Any]], dict[str, Any]]]:
    """Return the greeting, and the function that answers a request."""
    import torch

    if not hasattr(torch, "autocast"):
        raise NotRunError(f"PyTorch {torch.__version__} is older than 1.10")

    from . import kernels
    from .in_program import run_in_program
    from .judge import judge
    from .judge_cpp import judge_cpp, sides_of
    from .judge_training import judge_training
    from .libtorch import Libtorch

    torch.set_num_threads(1)
    gpus, gpu_problem = (0, "") if options["device"] == "cpu" else usable_gpus()
    kernels.load(options["kernels"], gpus > 0)
    libtorch = Libtorch(options["cache"], gpus > 0)

    def serve(request: dict[str, Any]) -> dict[str, Any]:
        if "command" in request:
            return run_in_program(request, Path(options["folder"], "program"), progress)
        if "compile" in request or request.get("cpp"):
            jobs = request.get("compile", [] if libtorch.failure else [request])
            libtorch.prepare([side for job in jobs for side in sides_of(job, gpus > 0)])
            return {} if "compile" in request else judge_cpp(request, libtorch)
        return (judge_training if request.get("training") else judge)(request, gpus)

    return {"torch": str(torch.__version__), "cuda": gpus > 0, "gpu_problem": gpu_problem}, serve


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, NotRunError) else f"{type(error).__name__}: {error}"


def converse(options: dict[str, Any]) -> None:
    # PyTorch and its plug-ins may print; only answers go to the real standard output.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def answer(message: dict[str, Any]) -> None:
        print(json.dumps(message), file=answers, flush=True)

    warnings.simplefilter("ignore")
    try:
        forget_project(options["project"])
        if importlib.util.find_spec("torch"):
            answer({"found": True})
        greeting, serve = start(options, lambda line: answer({"progress": line}))
    except Exception as error:  # a broken install can raise anything
        answer({"error": cause_of(error)})
        return
    answer(greeting)
    for line in sys.stdin:
        try:
            answer(serve(json.loads(line)))
        except Exception as error:  # one job must not end the others, but it may have left the GPU unusable
            answer({"status": "not-run", "detail": cause_of(error), "restart": not isinstance(error, NotRunError)})


def main() -> None:
    options = json.loads(sys.argv[1])
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit(1))
    try:
        converse(options)
    finally:  # castlint removes the folder itself, unless it is ended first
        shutil.rmtree(options["folder"], ignore_errors=True)


main()
