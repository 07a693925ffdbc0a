"""Compiles C++ expressions against the libtorch of this Python, runs them, and keeps what they gave."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Dict, Union

import torch

from .errors import NotRunError

HARNESS = (Path(__file__).parent / "harness.cpp.in").read_text()
SECONDS_TO_COMPILE = 400

# The outcome on each operand, none after a crash, or the compiler's complaint.
Outcomes = Union[Dict[str, str], str]


def compile_command(cuda: bool) -> list[str]:
    """Return the command that turns main.cpp into main."""
    compiler = next(filter(None, map(shutil.which, [os.environ.get("CXX", "c++"), "g++", "clang++"])), None)
    if compiler is None:
        raise NotRunError("no C++ compiler was found; name one with CXX")
    package = Path(torch.__file__).parent
    # Conda keeps the libraries and headers in the environment's own folders, and links to some of them.
    libraries = (package / "lib/libc10.so").resolve().parent
    headers = [folder for folder in (package / "include", libraries.parent / "include") if (folder / "ATen").exists()]
    if not headers:
        raise NotRunError("this PyTorch came without its C++ headers")
    release = tuple(map(int, re.findall(r"\d+", torch.__version__)[:2]))
    abi = int(torch.compiled_with_cxx11_abi())
    return [
        *(compiler, "-std=c++20" if release >= (2, 10) else "-std=c++17", "-w", f"-D_GLIBCXX_USE_CXX11_ABI={abi}"),
        *(f"-isystem{headers[0]}", "main.cpp", "-o", "main", f"-L{package / 'lib'}"),
        # What libtorch itself needs is found when the program starts, as it is for Python.
        *(f"-Wl,-rpath,{libraries}", "-Wl,--allow-shlib-undefined,--no-as-needed"),
        *("-lc10", "-ltorch_cpu", *["-ltorch_cuda"] * cuda),
    ]


def program_for(expressions: list[str], cuda: bool) -> str:
    lines = [HARNESS]
    for number, text in enumerate(expressions):
        # The compiler then names the side in each error.
        lines.append(f'#line 1 "side{number}"')
        lines.append(
            f"std::string side{number}(const at::Tensor& x, const at::Tensor& y) {{ return describe({text}, x); }}"
        )
    lines += ['#line 1 "main"', "int main() {"]
    for number, text in enumerate(expressions):
        lines.append(f"run({number}, side{number}, {int(uses_y(text))}, {int(cuda)});")
    return "\n".join([*lines, "}\n"])


def uses_y(expression: str) -> bool:
    return re.search(r"\by\b", expression) is not None


def complaints(log: str) -> dict[int, str]:
    """Return the first error that each side caused, in itself or through a macro or a template."""
    found: dict[int, str] = {}
    pending = ""
    for line in log.splitlines():
        if " error: " in line:
            pending = line.partition(" error: ")[2]
        side = re.match(r"side(\d+):", line)
        if side and re.search(" error: |in expansion of|required from|in instantiation of", line):
            found.setdefault(int(side[1]), pending[:160] or "a template cannot be instantiated")
    return found


def build_and_run(expressions: list[str], cuda: bool) -> dict[str, Outcomes]:
    results: dict[str, Outcomes] = {}
    with tempfile.TemporaryDirectory(dir=".") as folder:

        def run(command: list[str]) -> subprocess.CompletedProcess[str]:
            environment = {**os.environ, "LC_ALL": "C", "OMP_NUM_THREADS": "1"}
            try:
                return subprocess.run(
                    command,
                    cwd=folder,
                    env=environment,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=SECONDS_TO_COMPILE,
                    check=False,
                )
            except subprocess.TimeoutExpired as error:
                raise NotRunError(f"{command[0]} took more than {SECONDS_TO_COMPILE} s") from error

        while expressions:
            (Path(folder) / "main.cpp").write_text(program_for(expressions, cuda))
            built = run(compile_command(cuda))
            if built.returncode == 0:
                break
            failed = complaints(built.stderr)
            if not failed:
                cause = next((line for line in built.stderr.splitlines() if "error" in line), built.stderr)
                raise NotRunError(f"nothing compiles against this libtorch: {cause[:200]}")
            results.update({expressions[number]: text for number, text in failed.items()})
            expressions = [text for text in expressions if text not in results]
        seen: list[dict[str, str]] = [{} for _ in expressions]
        for line in run(["./main"]).stdout.splitlines() if expressions else ():
            if line.count("\t") == 2:
                number, operands, outcome = line.split("\t")
                seen[int(number)][operands] = outcome
    finished = [got.pop("done", None) is not None for got in seen]
    if expressions and not any(finished):
        raise NotRunError("the program that was compiled against this libtorch does not run")
    results.update({text: got if done else {} for text, got, done in zip(expressions, seen, finished)})
    return results


class Libtorch:
    def __init__(self, cache: str, cuda: bool) -> None:
        self.cache, self.cuda = cache, cuda
        self.known: dict[str, Outcomes] = {}
        self.failure = ""

    def entry(self, expression: str) -> Path:
        key = json.dumps([torch.__version__, torch.version.git_version, self.cuda, HARNESS, expression])
        return Path(self.cache) / "cpp" / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.json"

    def prepare(self, expressions: list[str]) -> None:
        """Compile, in one batch, those that have not been run before."""
        for text in expressions if self.cache else ():
            with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # a damaged entry is made again
                self.known.setdefault(text, json.loads(self.entry(text).read_text())[text])
        wanted = sorted(set(expressions) - set(self.known))
        try:
            fresh = build_and_run(wanted, self.cuda) if wanted else {}
        except NotRunError as error:
            self.failure = str(error)
            return
        self.known.update(fresh)
        for text, outcomes in fresh.items() if self.cache else ():
            with contextlib.suppress(OSError):
                self.entry(text).parent.mkdir(parents=True, exist_ok=True)
                self.entry(text).write_text(json.dumps({text: outcomes}))

    def outcomes(self, expression: str) -> Outcomes:
        if not self.known.get(expression):
            raise NotRunError(self.failure or f"the program crashed in `{expression}`")
        return self.known[expression]
