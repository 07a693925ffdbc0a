"""Edits of the kind that a person makes between two runs."""

import ast
import itertools
import random
from pathlib import Path


def statements_in_functions(source: bytes) -> list[ast.stmt]:
    """Return the simple statements that start a line in the body of a function."""
    lines = source.splitlines()
    functions = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    return [
        one
        for function in functions
        for one in function.body
        if isinstance(one, ast.Assign | ast.Return | ast.If) and lines[one.lineno - 1][: one.col_offset].isspace()
    ]


def editable_files(root: Path, count: int, draw: random.Random) -> list[Path]:
    """Return a sample of the files that mention torch and have a function to edit."""
    files = sorted(path for path in root.rglob("*.py") if b"torch" in path.read_bytes())
    draw.shuffle(files)
    return list(itertools.islice((path for path in files if statements_in_functions(path.read_bytes())), count))


def add_statement(path: Path, draw: random.Random, code: str = "edited = len(str(1))") -> None:
    """Put `code` on a line of its own, somewhere in one of the file's functions."""
    source = path.read_bytes()
    before = draw.choice(statements_in_functions(source))
    lines = source.splitlines(keepends=True)
    lines.insert(before.lineno - 1, lines[before.lineno - 1][: before.col_offset] + code.encode() + b"\n")
    path.write_bytes(b"".join(lines))
