"""What every command that makes a report does with it."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from heldout.api.config import CONFIG_NAME
from heldout.api.files import PathLike, check_outputs
from heldout.render.phrases import printable

if TYPE_CHECKING:
    from heldout.api.report import Report

Config = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help=f"A settings file. Default: {CONFIG_NAME}, if this folder has one."),
]

OUTPUTS = {
    "json": "Write the whole report as JSON.",
    "html": "Write the report as one self-contained page.",
    "markdown": "Write the report as Markdown, for a pull request.",
    "junit": "Write the findings as JUnit XML.",
}


class GateShutError(Exception):
    """A report was delivered, and does not pass. It is the only way to exit code 1."""


def config_path(config: Path | None) -> Path | None:
    return config or (Path(CONFIG_NAME) if Path(CONFIG_NAME).is_file() else None)


def say(lines: Sequence[str]) -> None:
    print(*map(printable, lines), sep="\n")


def take_outputs(flags: dict[str, Any]) -> dict[str, Path]:
    """Remove the output flags from `flags`, which leaves the settings."""
    return {form: path for form in OUTPUTS if (path := flags.pop(form))}


def deliver(make: Callable[[], "Report"], outputs: dict[str, Path], inputs: Sequence[PathLike]) -> None:
    """Make the report, write its files, print it, and exit by its gate."""
    check_outputs(outputs.values(), [*inputs, CONFIG_NAME])
    report = make()
    report._write(outputs)
    on_terminal = sys.stdout.isatty()
    colour = on_terminal and not os.environ.get("NO_COLOR")
    print(
        report._text(colour=colour, width=shutil.get_terminal_size().columns if on_terminal else 80), end=""
    )
    for path in outputs.values():
        print(f"Wrote {printable(os.path.abspath(os.path.expanduser(path)))}", file=sys.stderr)  # noqa: PTH100, PTH111
    if not report.passed:
        raise GateShutError
