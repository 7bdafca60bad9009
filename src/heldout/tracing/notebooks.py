"""Runs a notebook's code cells in order. IPython is loaded only for a cell that needs it."""

import ast
import inspect
import io
import json
import linecache
import os
import re
import sys
import tempfile
import warnings
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from heldout.schema.exceptions import HeldoutError

# IPython would run the body of these under a name of its own, and the cell's line numbers would be lost.
_WRAPPING_MAGIC = re.compile(r"\A(\s*)%%(time|capture)[ \t]*$", re.MULTILINE)
_BACKEND_MAGIC = re.compile(r"^([ \t]*)%matplotlib\b.*", re.MULTILINE)
_FLAGS = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT


class NeedsIPythonError(HeldoutError):
    """It is no fault of the notebook's, so it is told without a traceback."""


class Cell(NamedTuple):
    number: int  # among all cells, from 1
    source: str
    may_fail: bool


def read_cells(content: bytes, path: Path) -> list[Cell]:
    try:
        notebook = json.loads(content)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python").lower()
        cells = [
            Cell(number, "".join(cell["source"]), "raises-exception" in tags)
            for number, cell in enumerate(notebook["cells"], 1)
            if cell["cell_type"] == "code"
            and "skip-execution" not in (tags := cell.get("metadata", {}).get("tags", ()))
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise HeldoutError(f"{path} is not a notebook of format 4. Save it again in Jupyter.") from None
    if not language.startswith("python"):
        raise HeldoutError(f"{path} is a notebook in {language}. Only Python can be traced.")
    return cells


def run_cells(cells: list[Cell], path: Path, main: ModuleType) -> None:
    os.environ["MPLBACKEND"] = "agg"  # A window would wait for somebody to close it.
    if matplotlib := sys.modules.get("matplotlib"):
        matplotlib.use("agg")
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    with ExitStack() as stack:
        kernel = _Kernel(path, main, stack)
        for cell in cells:
            try:
                kernel.run(cell)
            except Exception:
                if not cell.may_fail:
                    raise
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close("all")  # As in Jupyter, the next cell draws on a new figure.


class _Kernel:
    def __init__(self, path: Path, main: ModuleType, stack: ExitStack) -> None:
        self._path, self._main, self._stack, self._number = path, main, stack, 0
        vars(main).update(get_ipython=lambda: self._shell, display=_display)

    def run(self, cell: Cell) -> None:
        self._number, name = cell.number, f"{self._path}#cell-{cell.number}"
        linecache.cache[name] = len(cell.source), None, f"{cell.source}\n".splitlines(keepends=True), name
        source = _BACKEND_MAGIC.sub(r"\1pass", _WRAPPING_MAGIC.sub(r"\1", cell.source))
        tree = self._parsed(source, name)
        last = tree.body[-1] if tree.body and not source.rstrip().endswith(";") else None
        with ExitStack() as stack:
            if (magic := _WRAPPING_MAGIC.match(cell.source)) and magic[2] == "capture":
                stack.enter_context(redirect_stdout(io.StringIO()))
                stack.enter_context(redirect_stderr(io.StringIO()))
            if not isinstance(last, ast.Expr):
                self._evaluate(tree, name, "exec")
                return
            self._evaluate(ast.Module(tree.body[:-1], []), name, "exec")
            if (value := self._evaluate(ast.Expression(last.value), name, "eval")) is not None:
                vars(self._main)["_"] = value
                with suppress(Exception):  # Jupyter too goes on when a value cannot be shown.
                    print(repr(value))

    def _parsed(self, source: str, name: str) -> ast.Module:
        try:
            return _parse(source, name)
        except SyntaxError:
            if not find_spec("IPython") and not re.search(r"(^|=)\s*[%!?]|\?\s*$", source, re.MULTILINE):
                raise
        body = re.sub(r"\A\s*\n", "", source)  # IPython drops blank lines at the top, which shifts the rest.
        return _parse(source.removesuffix(body) + self._shell.transform_cell(body), name)

    def _evaluate(self, tree: ast.Module | ast.Expression, name: str, mode: str) -> Any:
        code = compile(tree, name, mode, _FLAGS, dont_inherit=True)
        value = eval(code, vars(self._main))  # noqa: S307
        return self._loop.run(value) if code.co_flags & inspect.CO_COROUTINE else value

    @cached_property
    def _loop(self) -> Any:
        import asyncio

        return self._stack.enter_context(asyncio.Runner())

    @cached_property
    def _shell(self) -> Any:
        if not find_spec("IPython"):
            raise NeedsIPythonError(
                f"Cell {self._number} of {self._path.name} needs IPython. Install it: pip install ipython"
            )
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        names, config = dict(vars(self._main)), Config({"HistoryManager": {"enabled": False}})
        folder = self._stack.enter_context(tempfile.TemporaryDirectory())
        shell: Any = InteractiveShell.instance(user_module=self._main, config=config, ipython_dir=folder)
        self._stack.callback(InteractiveShell.clear_instance)
        vars(self._main).update(names)  # It has set names of its own, such as `In` and `exit`.
        shell.showtraceback = _raise_again
        return shell


def _parse(source: str, name: str) -> ast.Module:
    tree: ast.Module = compile(source, name, "exec", _FLAGS | ast.PyCF_ONLY_AST, dont_inherit=True)
    return tree


def _raise_again(*_: Any, **__: Any) -> None:
    """IPython would print an error within a magic such as `%run`, and go on."""
    if error := sys.exception():
        raise error


def _display(*values: Any, **options: Any) -> Any:
    if find_spec("IPython"):
        from IPython.display import display

        return display(*values, **options)  # type: ignore[no-untyped-call]
    return print(*map(repr, values), sep="\n")
