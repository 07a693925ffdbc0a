"""Puts a probe around each rewritten site of a file, before and after its fixes, without moving a line."""

from __future__ import annotations

import ast
import difflib
from typing import Any


class Text:
    def __init__(self, source: str) -> None:
        self.bytes, self.tree = source.encode(), ast.parse(source)
        self.starts = [0]
        for line in self.bytes.splitlines(keepends=True):
            self.starts.append(self.starts[-1] + len(line))
        self.insertions: list[tuple[int, int, str]] = []

    def span(self, node: Any) -> tuple[int, int]:
        return self.starts[node.lineno - 1] + node.col_offset, self.starts[node.end_lineno - 1] + node.end_col_offset

    def path_to(self, begin: int, end: int) -> list[ast.AST]:
        """Return the nodes from the module down to the smallest that holds the span, and stop at an f-string."""
        while (
            self.bytes[begin : begin + 1] == b"(" and self.bytes[end - 1 : end] == b")" and not self.is_node(begin, end)
        ):
            inner = self.bytes[begin + 1 : end - 1]
            begin, end = begin + 1 + len(inner) - len(inner.lstrip()), end - 1 - len(inner) + len(inner.rstrip())
        path: list[ast.AST] = [self.tree]
        while not isinstance(path[-1], ast.JoinedStr):
            found = next((node for node in ast.iter_child_nodes(path[-1]) if self.holds(node, begin, end)), None)
            if found is None:
                break
            path.append(found)
        return path

    def is_node(self, begin: int, end: int) -> bool:
        try:
            ast.parse(b"(" + self.bytes[begin + 1 : end - 1] + b")", mode="eval")
        except SyntaxError:  # the parentheses are no pair, as in `(a) + (b)`
            return True
        return False

    def holds(self, node: Any, begin: int, end: int) -> bool:
        if hasattr(node, "end_lineno") and not getattr(node, "decorator_list", None):
            return self.span(node)[0] <= begin and end <= self.span(node)[1]
        return any(self.holds(child, begin, end) for child in ast.iter_child_nodes(node))

    def watch(self, node: ast.AST, site: int) -> None:
        begin, end = self.span(node)
        self.insertions += [(begin, begin - end, f"__castlint_site__({site}, ("), (end, -(1 << 40), "))")]

    def mark(self, path: list[ast.AST], site: int) -> None:
        """Record only that the site is reached."""
        node = next((node for node in reversed(path) if is_value(node) or is_simple(node)), None)
        if node is None:
            return
        begin, end = self.span(node)
        if is_simple(node):
            self.insertions.append((begin, -(1 << 39), f"__castlint_site__({site}); "))
        else:
            self.insertions += [(begin, begin - end, f"(__castlint_site__({site}) or ("), (end, -(1 << 40), "))")]

    def probed(self) -> str:
        parts, done = [], 0
        for offset, _, text in sorted(self.insertions):
            parts += [self.bytes[done:offset].decode(), text]
            done = offset
        return "".join(parts) + self.bytes[done:].decode()


def is_value(node: ast.AST) -> bool:
    loaded = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return isinstance(node, ast.expr) and loaded and not isinstance(node, (ast.Starred, ast.Slice, ast.GeneratorExp))


def is_simple(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt) and not hasattr(node, "body") and not hasattr(node, "cases")


def outline(statement: ast.AST) -> str:
    """Return what a fix leaves alone of a statement that it changes."""
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    named = [ast.dump(target) for target in targets if target]
    return f"{type(statement).__name__} {getattr(statement, 'name', '')} {named}"


def pair_blocks(old: list[Any], new: list[Any], keys: tuple[Any, ...] = (ast.dump, outline)) -> dict[int, ast.AST]:
    """Pair the statements of two blocks: the equal ones, and then those between them that are alike."""
    pairs: dict[int, ast.AST] = {}
    matcher = difflib.SequenceMatcher(None, [*map(keys[0], old)], [*map(keys[0], new)], autojunk=False)
    for tag, i, j, k, m in matcher.get_opcodes():
        if tag == "equal":
            pairs.update(zip(map(id, old[i:j]), new[k:m]))
        elif keys[1:]:
            pairs.update(pair_blocks(old[i:j], new[k:m], keys[1:]))
    return pairs


def counterpart(path: list[ast.AST], other: Any, blocks: dict[int, dict[int, ast.AST]]) -> ast.AST | None:
    """Return what stands in the other tree in the place of the last node, unless a fix has rebuilt its parents."""
    for parent, child in zip(path, path[1:]):
        if type(parent) is not type(other):
            return None
        fields = ast.iter_fields(parent)
        name, held = next(
            field for field in fields if field[1] is child or (type(field[1]) is list and child in field[1])
        )
        theirs = getattr(other, name)
        if isinstance(child, ast.stmt):
            if id(held) not in blocks:
                blocks[id(held)] = pair_blocks(held, theirs)
            other = blocks[id(held)].get(id(child))
        elif isinstance(held, list):
            other = theirs[held.index(child)] if len(theirs) == len(held) else None
        else:
            other = theirs
    return other if other is not None and is_value(other) else None


def probe_file(before: str, after: str, sites: list[dict[str, Any]]) -> tuple[str, str, set[int]]:
    """Return both texts with their probes, and the sites whose values cannot be compared."""
    old, new = Text(before), Text(after)
    blocks: dict[int, dict[int, ast.AST]] = {}
    marked = set()
    for site in sites:
        path = old.path_to(site["begin"], site["end"])
        inner = any(
            other["begin"] <= site["begin"] and site["end"] <= other["end"] and other["valued"]
            for other in sites
            if (other["begin"], other["end"]) != (site["begin"], site["end"])
        )
        found = counterpart(path, new.tree, blocks) if site["valued"] and is_value(path[-1]) and not inner else None
        if found is None:
            old.mark(path, site["id"])
            marked.add(site["id"])
        else:
            old.watch(path[-1], site["id"])
            new.watch(found, site["id"])
    return old.probed(), new.probed(), marked
