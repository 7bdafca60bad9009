"""The error that users see, and the help that goes with a mistyped name."""

from collections.abc import Iterable
from difflib import get_close_matches

_NAMES_LISTED = 12


class HeldoutError(Exception):
    """Bad input. The message names the cause and the remedy."""


class ModelError(HeldoutError):
    """The user's model raised an error while it was fitted or asked to predict."""


class CannotMeasureError(Exception):
    """A measurement does not apply to this study. The message is the reason shown in the report."""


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
    text = " ".join(str(error).split())[:300]
    return text if isinstance(error, HeldoutError) else f"{type(error).__name__}: {text}"
