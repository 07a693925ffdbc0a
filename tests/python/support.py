"""Runs castlint on scratch projects."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

CASTLINT = os.environ["CASTLINT"]
SOURCE = Path(__file__).parents[2]
KERNELS = str(Path(CASTLINT).parents[1] / "lib/castlint/libcastlint_kernels.so")


@contextlib.contextmanager
def project(files):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        yield root


def castlint(root, *arguments, **options):
    return subprocess.run([CASTLINT, *arguments], cwd=root, capture_output=True, text=True, check=False, **options)


def findings(root, *arguments):
    return json.loads(castlint(root, "check", "--output-format", "json", *arguments).stdout)


def codes(files, *arguments):
    with project(files) as root:
        return [finding["code"] for finding in findings(root, *arguments)]


def case_files():
    """Return the files of every case in tests/cases, each case as a repository of its own."""
    files = {}
    for path in sorted((SOURCE / "tests/cases").rglob("*.txt")):
        for number, case in enumerate(re.split(r"^=== .*\n", path.read_text(), flags=re.MULTILINE)[1:]):
            parts = ["main.py", *re.split(r"^--- (.*)\n", case, flags=re.MULTILINE), ".git/HEAD", ""]
            for name, text in zip(parts[::2], parts[1::2]):
                if name.split()[0] not in ("fixed", "unsafe"):
                    files[f"{path.parent.name}-{path.stem}-{number}/{name}"] = text
    return files


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], cwd=root, capture_output=True, check=True).stdout.decode()


def commit(root, files=()):
    """Write these files, commit everything, and return the commit."""
    for name, text in dict(files).items():
        (root / name).write_bytes(text.encode())
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--allow-empty", "-m", "Change")
    return git(root, "rev-parse", "HEAD").strip()
