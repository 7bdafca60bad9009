"""A script's source, for the lines at which no traced call is made."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from heldout.tracing.log import Line, Log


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
