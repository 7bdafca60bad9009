"""Outputs are written whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from heldout.schema.exceptions import HeldoutError

PathLike = str | os.PathLike[str]


def check_outputs(outputs: Iterable[PathLike], inputs: Iterable[Path]) -> None:
    """Refuse what could not be written, so that it can be said before the work starts."""
    sources, seen = [path for path in inputs if path.exists()], set[Path]()
    for path in map(Path, outputs):
        if path.exists() and any(path.samefile(source) for source in sources):
            raise HeldoutError(
                f"{path} is an input, and is never written over. Choose another name for the output."
            )
        if path.is_dir():
            raise HeldoutError(f"{path} is a folder. Give the name of a file to write.")
        if path.resolve() in seen:
            raise HeldoutError(f"{path} is named for two outputs. Give each its own file.")
        seen.add(path.resolve())


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Gives a scratch file, which takes the place of `path` only if the block ends well."""
    target = Path(path)
    if target.exists() and not target.is_file():  # A pipe or a device, such as /dev/stdout.
        scratch = None
    else:
        target = target.resolve()
        scratch = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch or target
        if scratch:
            scratch.replace(target)
    except OSError as error:
        raise HeldoutError(f"Could not write {path}: {error.strerror or error}.") from None
    finally:
        if scratch and scratch.exists():
            scratch.unlink()


def write_texts(texts: Mapping[Path, str]) -> None:
    """Write all the files, or none."""
    with ExitStack() as files:
        for path, text in texts.items():
            files.enter_context(replacing(path)).write_text(text, encoding="utf-8", newline="\n")
