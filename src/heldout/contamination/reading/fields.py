"""Which fields of a record hold its text. A name such as `choices.text` reaches inside a field."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from heldout.contamination.reading.nested_text import decoded, text_of
from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import listed, matching

_CHATS = ("messages", "conversations", "conversation")
_CHAT_SETTINGS = ("system", "tools", "functions")
_PROSE_WORDS = 8
_PROSE_SIGNS = 20  # in a script that may have no spaces


class Field(NamedTuple):
    column: str
    keys: tuple[str, ...] = ()
    is_optional: bool = False

    @property
    def name(self) -> str:
        return ".".join([self.column, *self.keys])

    def pick(self, cell: Any) -> Any:
        """Its value in a cell of its column, or None."""
        return _inside(cell, self.keys)


def _inside(value: Any, keys: Sequence[str]) -> Any:
    if not keys:
        return value
    value = decoded(value)
    if isinstance(value, list):
        found = [inner for item in value if (inner := _inside(item, keys)) is not None]
        return found if found or not value else None
    return _inside(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else None


def field_named(name: str, columns: Collection[str]) -> Field | None:
    parts = name.split(".")
    for size in range(len(parts), 0, -1):
        if column := matching(".".join(parts[:size]), columns):
            return Field(column, tuple(parts[size:]))
    return None


def corpus_fields(
    named: Sequence[str],
    likely: Sequence[str],
    besides: Sequence[str],
    columns: Collection[str],
    first: Callable[[], Mapping[str, Any]],
    place: str,
) -> list[Field]:
    """Those `named`; or else `text`, the `likely` ones, or a conversation that is all the `first` record's text.

    Records that are laid out like the benchmark's give the fields `besides` too.
    """
    for wanted in [named] if named else [("text",), likely]:
        found = [field for name in wanted if (field := field_named(name, columns))]
        if found and len(found) == len(wanted):
            more = [field_named(name, columns) for name in besides if name not in wanted]
            is_alike = not named and wanted == likely and more[:1] != [None]
            return found + [field._replace(is_optional=True) for field in more if field and is_alike]
    chats = [column for name in _CHATS if (column := matching(name, columns))]
    if not named and len(chats) == 1 and _is_only_text(chats[0], first()):
        return [Field(chats[0])]
    absent = next(name for name in named or ("text",) if not field_named(name, columns))
    raise HeldoutError(
        f"{place}: there is no field '{absent}', only {listed(list(columns)) or 'an empty record'}. "
        "Name the one with the text as `corpus_field`."
    )


def _is_only_text(chat: str, record: Mapping[str, Any]) -> bool:
    conversation = text_of(record.get(chat))
    others = (text_of(value) for name, value in record.items() if name not in _CHAT_SETTINGS)
    return not any(
        _is_prose(line) and line not in conversation for text in others for line in text.split("\n")
    )


def _is_prose(text: str) -> bool:
    return len(text.split()) >= _PROSE_WORDS or sum(not sign.isascii() for sign in text) >= _PROSE_SIGNS
