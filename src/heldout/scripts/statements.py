"""A script's source, for the lines at which no traced call is made."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from heldout.tracing.log import Line, Log

_ADDERS = re.compile(r"concat|concatenate|vstack|repeat|tile|merge|join|explode|melt|sample|choice")
_SIDEWAYS = {"axis=1", "axis='columns'", "how='horizontal'", "frac=1", "frac=1.0", "replace=False"}


def statements_of(log: Log) -> list[tuple[Line, ast.stmt]]:
    files = dict.fromkeys(event.line.file for event in log.events)
    return [statement for file in files for statement in _statements(file)]


def called(statement: ast.stmt) -> list[str]:
    nodes = ast.walk(statement)
    return [
        n.attr if isinstance(n, ast.Attribute) else n.id
        for n in nodes
        if isinstance(n, ast.Attribute | ast.Name)
    ]


def line_that_adds_rows(log: Log) -> Line | None:
    """Only if one statement alone could have."""
    kept = ((line, node) for line, node in statements_of(log) if isinstance(node, ast.Assign | ast.Return))
    lines = {line for line, node in kept if any(map(_adds_rows, ast.walk(node)))}
    return lines.pop() if len(lines) == 1 else None


def _adds_rows(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    owner = node.func.value
    is_of_text = isinstance(owner, ast.Constant) or ast.unparse(owner).endswith("path")  # as `join` may be
    is_sideways = not _SIDEWAYS.isdisjoint(map(ast.unparse, node.keywords))
    return bool(_ADDERS.fullmatch(node.func.attr)) and not (is_of_text or is_sideways)


def _statements(file: str) -> Iterator[tuple[Line, ast.stmt]]:
    """Those that hold no others, in the order of the file."""
    for cell, code in _sources(file):
        with suppress(SyntaxError, ValueError):
            nodes = [
                n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.stmt) and not hasattr(n, "body")
            ]
            for node in sorted(nodes, key=lambda node: node.lineno):
                yield Line(file, node.lineno, cell), node


def _sources(file: str) -> list[tuple[int | None, str]]:
    with suppress(OSError, ValueError, KeyError):
        text = Path(file).read_text(encoding="utf-8")
        if not file.endswith(".ipynb"):
            return [(None, text)]
        cells = enumerate(json.loads(text)["cells"], 1)
        return [
            (number, re.sub(r"(?m)^(\s*)[%!].*", r"\1pass", "".join(cell["source"])))
            for number, cell in cells
            if cell["cell_type"] == "code"
        ]
    return []
