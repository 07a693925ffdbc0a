"""Runs as `sitecustomize` in each Python process of the user's program, and records what `traces.py` compares.

A record is a line of JSON: the site or "step", the number of steps so far, the facts of the value, and its digest.
"""

from __future__ import annotations

import builtins
import contextlib
import ctypes
import functools
import hashlib
import importlib.machinery
import importlib.util
import itertools
import json
import os
import random
import shutil
import sys
from typing import Any, Callable

SETTINGS = json.loads(os.environ["CASTLINT_PROBE"])
PROJECT, COPY = SETTINGS["project"] + "/", SETTINGS["copy"] + "/"
LARGEST_KEPT = 1 << 28  # bytes of the tensor at a site's first visit


class Log:
    """The records of one process, under a name that the same process has in the next run."""

    def __init__(self) -> None:
        self.pid, self.file, self.name, self.steps = 0, -1, "", 0
        self.visited: set[int] = set()

    def write(self, *record: Any) -> None:
        if self.pid != os.getpid():
            self.open()
        os.write(self.file, json.dumps(record).encode() + b"\n")

    def open(self) -> None:
        family = sys.modules.get("multiprocessing")
        process = family.current_process() if family else None
        role = "worker" if process and process.daemon else "main"
        identity = "-".join(map(str, getattr(process, "_identity", ())))
        for number in itertools.count():
            self.name = f"{SETTINGS['logs']}/{role}.{os.environ.get('RANK', '')}.{identity}.{number}"
            with contextlib.suppress(FileExistsError):
                self.pid, self.file = os.getpid(), os.open(self.name + ".log", os.O_WRONLY | os.O_CREAT | os.O_EXCL)
                return


log = Log()


def describe_tensor(tensor: Any, digest: Any) -> str:
    # A tensor that has no memory of its own, as under `vmap`, is known by its facts alone.
    with contextlib.suppress(RuntimeError, TypeError):
        local = tensor.to_local() if hasattr(tensor, "to_local") else tensor
        parts = (local.coalesce().indices(), local.coalesce().values()) if local.is_sparse else (local,)
        for part in parts:
            plain = part.detach().resolve_conj().resolve_neg().cpu().contiguous()
            if plain.data_ptr():
                digest.update((ctypes.c_char * (plain.numel() * plain.element_size())).from_address(plain.data_ptr()))
    shape = "nested" if getattr(tensor, "is_nested", False) else list(tensor.shape)
    return f"{str(tensor.dtype)[6:]} {shape} on {tensor.device}"


def describe(value: Any, digest: Any) -> str:
    if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())):
        return describe_tensor(value, digest)
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray):
        digest.update(b"" if value.dtype.hasobject else value.tobytes())
        return f"an array of {value.dtype} {list(value.shape)}"
    if isinstance(value, (tuple, list)):
        return f"({', '.join(describe(item, digest) for item in value)})"
    return repr(value) if isinstance(value, (bool, int, float, type(None))) else "an object"


def visit(site: int, value: Any = None) -> Any:
    digest = hashlib.sha1()
    facts = describe(value, digest)
    log.write(site, log.steps, facts, "" if site in SETTINGS["unwritten"] else digest.hexdigest())
    torch = sys.modules.get("torch")
    if site not in log.visited and torch and type(value) is torch.Tensor and value.layout == torch.strided:
        with contextlib.suppress(RuntimeError):
            if value.numel() * value.element_size() <= LARGEST_KEPT:
                torch.save(value.detach().to("cpu", copy=True), f"{log.name}.{site}.pt")
    log.visited.add(site)
    return value


def after_step(optimizer: Any, *_: Any) -> None:
    digest = hashlib.sha1()
    weights = [describe(weight, digest) for group in optimizer.param_groups for weight in group["params"]]
    log.steps += 1
    log.write("step", log.steps, ", ".join(dict.fromkeys(weights)), digest.hexdigest())
    if log.steps == SETTINGS["steps"]:
        open(f"{SETTINGS['logs']}/stopped", "w").close()
        os._exit(0)


def detach_link(path: Any, keep_content: bool) -> None:
    """Make a file of the copy its own before it is written, so that the project's stays as it is."""
    if not isinstance(path, (str, os.PathLike)) or not os.path.islink(path):
        return
    if os.path.realpath(os.path.dirname(os.path.abspath(path))).startswith(COPY[:-1]):
        original = os.path.realpath(path)
        os.unlink(path)
        if keep_content and os.path.isfile(original):
            shutil.copyfile(original, path)


def audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        detach_link(arguments[0], not arguments[2] & os.O_TRUNC)


def guard_writer(module: Any, name: str, keyword: str) -> None:
    """Guard a function that writes from native code, where no audit event is raised."""
    writer = getattr(module, name)

    @functools.wraps(writer)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        detach_link(arguments[1] if len(arguments) > 1 else keywords.get(keyword), False)
        return writer(*arguments, **keywords)

    setattr(module, name, guarded)


def prepare_torch(torch: Any) -> None:
    torch.manual_seed(0)
    torch.use_deterministic_algorithms(True, warn_only=True)
    guard_writer(torch, "save", "f")
    optimizers = sys.modules["torch.optim.optimizer"]
    if hasattr(optimizers, "register_optimizer_step_post_hook"):
        optimizers.register_optimizer_step_post_hook(after_step)


AFTER_IMPORT: dict[str, Callable[[Any], Any]] = {
    "torch": prepare_torch,
    "numpy.random": lambda module: module.seed(0),
    "safetensors.torch": lambda module: guard_writer(module, "save_file", "filename"),
}


class Finder:
    """Prepares libraries as they are imported, and leads an editable install of the project to the copy."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        origin = os.path.realpath(spec.origin) if spec and spec.has_location else ""
        twin = COPY + origin[len(PROJECT) :]
        if origin.startswith(PROJECT) and os.path.isfile(twin) and os.path.realpath(twin) == twin:
            return importlib.util.spec_from_file_location(name, twin)
        if name in AFTER_IMPORT and spec and spec.loader:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), AFTER_IMPORT[name](module))
        return spec


def run_other_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [one for one in sys.path if one != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if os.path.realpath(COPY + os.path.relpath(os.getcwd(), PROJECT)) != os.getcwd() and (os.getcwd() + "/").startswith(
    PROJECT
):
    print("castlint: the command has left the copy for the project itself; let it use relative paths", file=sys.stderr)
    os._exit(1)
run_other_sitecustomize()
random.seed(0)
os.register_at_fork(after_in_child=lambda: random.seed(0))
builtins.__castlint_site__ = visit  # type: ignore[attr-defined]
sys.addaudithook(audit)
sys.meta_path.insert(0, Finder())
