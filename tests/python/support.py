"""Runs castlint on scratch projects."""

import contextlib
import json
import os
import subprocess
import tempfile
from pathlib import Path

CASTLINT = os.environ["CASTLINT"]
SOURCE = Path(__file__).parents[2]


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
