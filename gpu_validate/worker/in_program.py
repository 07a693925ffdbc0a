"""Runs the user's own command on copies of the project, twice as it is and once with the fixes, and compares."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
import tokenize
from pathlib import Path
from typing import Any, Callable

from .copies import Copier
from .errors import NotRunError
from .sites import probe_file
from .traces import Trace, differences

# Compilers would read the probes as part of the program.
VARIABLES = {"PYTHONHASHSEED": "0", "PYTHONDONTWRITEBYTECODE": "1", "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
VARIABLES.update({"PYTORCH_JIT": "0", "TORCHDYNAMO_DISABLE": "1", "GIT_OPTIONAL_LOCKS": "0", "PYTHONUNBUFFERED": "1"})


def end_processes(marker: bytes) -> None:
    """End whatever the program has started. `torchrun` puts its ranks in sessions of their own."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if marker in (process / "environ").read_bytes():
                os.kill(int(process.name), signal.SIGKILL)


class Runner:
    def __init__(self, job: dict[str, Any], folder: Path, progress: Callable[[str], None]) -> None:
        self.job, self.folder, self.progress = job, folder, progress
        self.project, self.copy = Path(job["project"]), folder / "copy" / Path(job["project"]).name
        (folder / "probe").mkdir(parents=True)
        self.copy.parent.mkdir()
        shutil.copy(Path(__file__).with_name("probe.py"), folder / "probe/sitecustomize.py")

    def in_copy(self, text: str) -> str:
        return (text + "/").replace(f"{self.project}/", f"{self.copy}/")[:-1]

    def environment(self, logs: Path) -> dict[str, str]:
        variables = {**dict(entry.split("=", 1) for entry in self.job["environment"] if "=" in entry), **VARIABLES}
        own_path = [self.in_copy(folder) for folder in variables.get("PYTHONPATH", "").split(":") if folder]
        variables["PYTHONPATH"] = ":".join([str(self.folder / "probe"), *own_path])
        variables["TMPDIR"] = str(self.folder)
        if self.job["python_first"]:
            variables["PATH"] = f"{os.path.dirname(sys.executable)}:{variables.get('PATH', '')}"
        if self.job["device"] == "cpu":
            variables["CUDA_VISIBLE_DEVICES"] = ""
        unwritten = [site["id"] for file in self.job["files"] for site in file["sites"] if site["unwritten"]]
        settings = {"project": str(self.project), "copy": str(self.copy), "logs": str(logs), "steps": self.job["steps"]}
        return {**variables, "CASTLINT_PROBE": json.dumps({**settings, "unwritten": unwritten})}

    def run(self, title: str, files: dict[str, bytes]) -> tuple[Trace, str]:
        """Return the trace, and the end of the program's output if it failed."""
        self.progress(f"Copying the project for {title}")
        shutil.rmtree(self.copy, ignore_errors=True)
        copier = Copier(self.project, set(self.job["ignored"]))
        copier.copy(self.project, self.copy)
        for name, content in files.items():
            twin = Path(self.in_copy(name))
            if self.copy not in twin.parent.resolve().joinpath(twin.name).parents:
                raise NotRunError(f"{name} lies in a folder that is only linked, so its fixes cannot be tried")
            mode = twin.stat().st_mode
            twin.unlink()
            twin.write_bytes(content)
            twin.chmod(mode)
        logs = self.folder / title
        logs.mkdir()
        with open(logs / "output", "w+b") as output:
            status = self.wait(title, logs, output)
            output.seek(max(output.seek(0, os.SEEK_END) - 4000, 0))
            tail = output.read().decode(errors="replace").replace(str(self.copy), str(self.project)).strip()
        if written := copier.written_through():
            raise NotRunError(
                f"{written[0]} has changed during the run; the program may have written it through a link"
            )
        trace = Trace(logs)
        return trace, "" if status == 0 or trace.stopped else f"it exited with status {status}:\n{tail}"

    def wait(self, title: str, logs: Path, output: Any) -> int:
        start = time.monotonic()
        child = subprocess.Popen(
            self.in_copy(self.job["command"]),
            shell=True,
            cwd=self.in_copy(self.job["folder"]),
            env=self.environment(logs),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while child.poll() is None:
                self.progress(f"Running {title}: {time.monotonic() - start:.0f} s")
                if select.select([sys.stdin], [], [], 0.1)[0]:  # castlint sends nothing more, so it has gone
                    raise SystemExit(1)
            return child.returncode
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            end_processes(json.dumps(str(logs)).encode())
            child.wait()


def encoded(source: str) -> bytes:
    return source.encode(tokenize.detect_encoding(io.BytesIO(source.encode()).readline)[0])


def probed_files(job: dict[str, Any]) -> tuple[dict[str, bytes], dict[str, bytes], set[int]]:
    before, after, marked = {}, {}, set()
    for file in job["files"]:
        path = file["path"]
        if file["sites"]:
            try:
                old, new, unvalued = probe_file(file["before"], file["after"], file["sites"])
            except SyntaxError as error:
                raise NotRunError(f"this Python cannot parse {path}: {error.msg}") from None
            before[path], after[path] = encoded(old), encoded(new)
            marked |= unvalued
        else:
            after[path] = bytes(file["bytes"])
    return before, after, marked


def run_in_program(job: dict[str, Any], folder: Path, progress: Callable[[str], None]) -> dict[str, Any]:
    before, after, marked = probed_files(job)
    runner = Runner(job, folder.resolve(), progress)
    first, failure = runner.run("the unchanged program", before)
    if failure:
        raise NotRunError(f"the unchanged program fails: {failure}")
    if not first.series:
        raise NotRunError("the program reaches no site and takes no optimizer step, so nothing can be compared")
    second, failure = runner.run("the unchanged program again", before)
    if failure:
        raise NotRunError(f"the unchanged program fails on its second run: {failure}")
    fixed, failure = runner.run("the fixed program", after)
    noise = differences(first, second, set())
    found = {site: one for site, one in differences(first, fixed, marked).items() if site not in noise}
    # What only shows in the weights, or as a failure, lies with a site whose value cannot be compared.
    unexplained = set(found) == {"step"} or (bool(failure) and not found)

    def state(site: int) -> str:
        if site in found or (site in marked and unexplained and site in first.sites()):
            return "differs"
        if site not in first.sites():
            return "not-reached"
        return "unsteady" if site in noise or (site in marked and noise) else "same"

    return {
        "states": [state(site["id"]) for file in job["files"] for site in file["sites"]],
        "steps": first.steps(),
        "difference": dataclasses.asdict(min(found.values())) if found else None,
        "noise": dataclasses.asdict(min(noise.values())) if noise else None,
        "failure": failure,
    }
