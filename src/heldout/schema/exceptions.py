"""The error that users see, and the help that goes with a mistyped name."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from heldout.schema.privacy import is_hiding

_NAMES_LISTED = 12
_MESSAGE_LENGTH = 500


class HeldoutError(Exception):
    """Bad input. The message names the cause and the remedy."""


class ModelError(HeldoutError):
    """The user's model raised an error while it was fitted or asked to predict."""


class CannotMeasureError(Exception):
    """A measurement does not apply to this study. The message is the reason shown in the report."""


class AbruptError(Exception):
    """Stands in for what `except Exception` misses: a call of `sys.exit`, or a library's panic."""


@contextmanager
def contained() -> Iterator[None]:
    """Only ordinary exceptions and Ctrl-C leave the block. Put it around code that is not ours."""
    try:
        yield
    except (Exception, KeyboardInterrupt):
        raise
    except BaseException as error:
        raise AbruptError(describe(error)) from error


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the choices."""
    by_folded = {choice.casefold(): choice for choice in known}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    choices = [f"'{choice}'" for choice in by_folded.values()]
    more = f" and {len(choices) - _NAMES_LISTED} more" if len(choices) > _NAMES_LISTED else ""
    return f"Choose from {', '.join(choices[:_NAMES_LISTED])}{more}."


def describe(error: BaseException) -> str:
    """An unexpected error in one line."""
    is_ours = isinstance(error, HeldoutError | AbruptError)
    if is_hiding() and not is_ours:
        return (
            f"{type(error).__name__}, whose message may quote the data and is hidden, as `examples` is off."
        )
    text = f"sys.exit({error.code!r}) was called." if isinstance(error, SystemExit) else str(error)
    text = " ".join(text.split())
    text = text[:_MESSAGE_LENGTH] + "…" * (len(text) > _MESSAGE_LENGTH)
    return text if is_ours else f"{type(error).__name__}: {text}"
