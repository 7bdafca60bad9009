"""Outputs are written whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from heldout.schema.exceptions import HeldoutError

PathLike = str | os.PathLike[str]


def resolved(path: PathLike) -> Path:
    """Where a path leads, through `~`, links and `..`, even past a folder that does not exist yet."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 - Path's own may raise


def existing(paths: Iterable[PathLike]) -> list[Path]:
    """Those that are files, by names that still hold in another working folder."""
    return [resolved(path) for path in paths if os.path.isfile(os.path.expanduser(path))]  # noqa: PTH111, PTH113


def check_outputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Refuse what could not be written, so that it can be said before the work starts."""
    sources, seen = existing(inputs), set[Path]()
    for path in outputs:
        target = resolved(path)
        if existing([target]) and any(map(target.samefile, sources)):
            raise HeldoutError(
                f"{path} is an input, and is never written over. Choose another name for the output."
            )
        if os.path.isdir(target):  # noqa: PTH112
            raise HeldoutError(f"{path} is a folder. Give the name of a file to write.")
        if target in seen:
            raise HeldoutError(f"{path} is named for two outputs. Give each its own file.")
        seen.add(target)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Gives a scratch file, which takes the place of `path` only if the block ends well."""
    scratch = None
    try:
        target = next(filter(_is_stream, (Path(path), resolved(path))), None)
        if target is None:
            target = resolved(path)
            target.parent.mkdir(parents=True, exist_ok=True)
            scratch = target.with_name(f".{secrets.token_hex(6)}.partial")
        yield scratch or target
        if scratch:
            scratch.replace(target)
    except OSError as error:
        raise HeldoutError(f"Could not write {path}: {error.strerror or error}.") from None
    finally:
        if scratch and scratch.exists():
            scratch.unlink()


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, is written to and not replaced."""
    return path.exists() and not path.is_file()


def write_texts(texts: Mapping[Path, str]) -> None:
    """Write all the files, or none."""
    with ExitStack() as files:
        for path, text in texts.items():
            files.enter_context(replacing(path)).write_text(text, encoding="utf-8", newline="\n")
