"""Lines of a script, as a report names them."""

import os
from pathlib import Path

from heldout.schema.findings import Place
from heldout.tracing.log import Line


def place_of(line: Line) -> Place:
    """A file under the current folder is named from there, as annotations on a pull request need."""
    path = Path(line.file)
    is_inside = path.is_absolute() and path.is_relative_to(Path.cwd())
    return Place(
        file=Path(os.path.relpath(path)).as_posix() if is_inside else line.file,
        line=line.number,
        cell=line.cell,
    )
