"""Holds castlint's trees against CPython's `ast`: every expression and statement, by kind, operator, text and place."""

import ast
import collections
import json
import re
import subprocess
import sys
import warnings
from pathlib import Path

from support import CASTLINT, SOURCE

SYNTAX = re.sub(r"//.*", "", (SOURCE / "analyzer/python/syntax.h").read_text())
KINDS, OPS = (
    re.findall(r"\w+", re.search(rf"enum class {name} : uint8_t {{(.*?)}}", SYNTAX, re.DOTALL)[1])
    for name in ("NodeKind", "Op")
)


def table(text):
    return dict(pair.split("=") for pair in text.split())


SAME = "Name Attribute Subscript Slice Call Starred Compare Await Tuple List Set Dict Lambda Return Raise Assert "
SAME += "Delete Import Assign Global Nonlocal ImportFrom Break Continue Yield While For With Try Match"
KIND_OF = {name: name for name in SAME.split()} | table(
    "BinOp=Binary UnaryOp=Unary IfExp=Conditional NamedExpr=Walrus YieldFrom=Yield AnnAssign=Annotated "
    "AugAssign=Augmented Expr=Expression ListComp=Comprehension SetComp=Comprehension DictComp=Comprehension "
    "GeneratorExp=Comprehension "
    "FunctionDef=Function AsyncFunctionDef=Function ClassDef=Class AsyncFor=For AsyncWith=With ExceptHandler=Handler "
    "JoinedStr=FormatString TryStar=Try TypeAlias=Assign"
)
OP_OF = table(
    "Sub=Subtract Mult=Multiply Div=Divide FloorDiv=FloorDivide Mod=Modulo Pow=Power MatMult=MatMul LShift=ShiftLeft "
    "RShift=ShiftRight USub=Negate UAdd=Positive Eq=Equal NotEq=NotEqual Lt=Less LtE=LessEqual Gt=Greater "
    "GtE=GreaterEqual"
)
CONSTANTS = {int: "Integer", float: "Float", str: "String", bytes: "Bytes", type(None): "None", type(...): "Ellipsis"}
COMPOUND = {"Function", "Class", "For", "While", "With", "Try", "Match", "Handler", "If"}
COMPARED = {*KIND_OF.values(), *CONSTANTS.values(), "True", "False", "Logical", "Keyword", "If"}


def is_left_out(node, child):
    """Say whether the evaluator is never shown this part: a pattern, a type parameter, or what a type alias means."""
    hidden = [getattr(node, "pattern", None), *getattr(node, "type_params", [])]
    return child in hidden or (type(node).__name__ == "TypeAlias" and child is node.value)


def cpython_facts(source):
    """Return a fact for each node, with the block depth of a statement. With their spans they fix the whole tree."""
    starts = [0]
    for line in source.splitlines(keepends=True):
        starts.append(starts[-1] + len(line))
    facts = collections.Counter()

    def visit(node, depth, parent):
        name = type(node).__name__
        kind, detail = KIND_OF.get(name), ""
        if name == "Constant" and not isinstance(parent, ast.JoinedStr):
            kind = str(node.value) if isinstance(node.value, bool) else CONSTANTS.get(type(node.value))
        elif name == "keyword" and node.arg:
            kind, detail = "Keyword", node.arg
        elif name in ("Name", "Attribute"):
            detail = getattr(node, "id", None) or node.attr
        elif hasattr(node, "op") or name == "Compare":
            kind = kind or "Logical"
            detail = " ".join(
                OP_OF.get(type(op).__name__, type(op).__name__) for op in getattr(node, "ops", None) or [node.op]
            )
        continued = name == "If" and source.startswith(b"elif", starts[node.lineno - 1] + node.col_offset)
        kind = "If" if name == "If" and not continued else kind
        if kind and not (
            kind == "FormatString" and isinstance(parent, ast.FormattedValue) and parent.format_spec is node
        ):
            begin, end = starts[node.lineno - 1] + node.col_offset, starts[node.end_lineno - 1] + node.end_col_offset
            facts[kind, detail, begin, 0 if kind in COMPOUND else end, depth if isinstance(node, ast.stmt) else 0] += 1
        for child in ast.iter_child_nodes(node):
            if not is_left_out(node, child):
                visit(child, depth + (isinstance(node, ast.stmt) and not continued), node)

    visit(ast.parse(source), 0, None)
    return facts


def castlint_facts(units):
    facts, depths = collections.Counter(), []

    def visit(node, depth, parent, first):
        kind, op, begin, end, _, _, text, children = KINDS[node[0]], OPS[node[1]], *node[2:]
        # CPython has no node for a declared name, the lists of a definition, or part of `a and b and c`.
        declared = kind == "Name" and (
            parent[0] in ("Alias", "Global", "Nonlocal", "captures")
            or (first and parent[0] in ("Function", "Class", "Parameter"))
            or (parent[0] == "Handler" and not first)
        )
        listed = kind == "Tuple" and (
            (parent[0] in ("Function", "Class", "Lambda") and parent[2] in (1, 2)) or (parent[0] == "Case" and first)
        )
        chained = kind == "Logical" and first and parent[:2] == (kind, op) and node[2] == node[4]
        if kind in COMPARED and not (
            declared or listed or chained or (kind == "String" and parent[0] == "FormatString")
        ):
            detail = (
                text
                if kind in ("Name", "Attribute", "Keyword")
                else op
                if kind in ("Binary", "Unary", "Logical", "Augmented")
                else ""
            )
            detail = " ".join(OPS[step[1]] for step in children[1:]) if kind == "Compare" else detail
            facts[kind, detail, begin, end, depth if parent[0] == "Block" else 0] += 1
        for index, child in enumerate(children):
            own = "captures" if listed and parent[0] == "Case" else kind
            visit(child, depth + (parent[0] == "Block"), (own, op, index), index == 0)

    for parent, tree in units:
        depths.append(depths[parent] + 1 if parent >= 0 else 0)
        if tree is not None:
            visit(tree, depths[-1], ("", "", 0), True)
    return facts


def differences(paths):
    """Yield a line for each file whose trees differ."""
    command = [str(Path(CASTLINT).with_name("print_trees"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as printer:
        for path in paths:
            print(path, file=printer.stdin, flush=True)
            ours, source = (
                castlint_facts(json.loads(printer.stdout.readline())),
                path.read_bytes().removeprefix(b"\xef\xbb\xbf"),
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                theirs = cpython_facts(source)
            if ours != theirs:
                yield f"{path}: only ours {list(ours - theirs)[:2]}, only CPython's {list(theirs - ours)[:2]}"
    if printer.returncode != 0:
        yield "the direct parser and tree-sitter differ"


if __name__ == "__main__":
    import corpus

    sys.setrecursionlimit(10_000)
    files = [path for name in corpus.PACKAGES for path in sorted(corpus.folder_of(name).rglob("*.py"))]
    found = list(differences(files))
    print(*found, f"{len(files)} files, {len(found)} with a difference", sep="\n")
    sys.exit(bool(found))
