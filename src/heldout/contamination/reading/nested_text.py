"""All the text in a value, which may be a list of choices or a conversation."""

import json
import re
from contextlib import suppress
from typing import Any

_SPOKEN = {"content", "value", "text", "parts"}
_MESSAGE_KEYS = _SPOKEN | {"tool_calls", "function_call", "reasoning_content"}
_ROLELESS = ("text", "reasoning", "function_call", "function_call_output")  # types that stand among messages
_ARGUMENTS = {"arguments", "args", "input"}
_LABELS = {"role", "from", "type", "name", "id", "call_id", "tool_call_id", "tool_use_id", "cache_control"}
_ENCODED = {"signature", "encrypted_content", "image_url", "input_audio", "inline_data", "file_data"}
_NOT_TEXT = _LABELS | _ENCODED
# A value in JSON, with an escape in it. One that was cut short lacks its last quote.
_ESCAPED = re.compile(r'[:\[,]\s*"([^"\\]*+(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])[^"\\]*+)++)')


def text_of(value: Any) -> str:
    """What was said comes first, so that no reasoning or tool call parts a question from its answer."""
    said: list[str] = []
    aside: list[str] = []
    _gather(value, said, aside)
    return "\n".join(said + aside)


def decoded(value: Any) -> Any:
    """The list or object that a string holds as JSON, or else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
    return value


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and (
        (("role" in value or "from" in value) and not _MESSAGE_KEYS.isdisjoint(value))
        or value.get("type") in _ROLELESS
    )


def _gather(value: Any, said: list[str], aside: list[str]) -> None:
    if isinstance(value, str):
        inner = decoded(value)  # A column of strings may hold each conversation, or each message, as JSON.
        if any(map(_is_message, inner if isinstance(inner, list) else [inner])):
            _gather(inner, said, aside)
        else:
            said.append(value)
    elif _is_message(value):
        _gather_message(value, said, aside)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _gather(item, said, aside)
    elif value is not None:
        said.append(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _gather_message(part: Any, said: list[str], aside: list[str]) -> None:
    if isinstance(part, list):
        for item in part:
            _gather_message(item, said, aside)
    elif isinstance(part, dict):
        if part.get("type") in ("base64", "redacted_thinking"):
            return
        for key, item in part.items():
            if key in _ARGUMENTS:  # These are data, in which even a `name` is text.
                _gather_arguments(item, aside)
            elif key in _SPOKEN:
                _gather_message(item, said, aside)
            elif key not in _NOT_TEXT and isinstance(item, str | list | dict):
                _gather_message(item, aside, aside)
    elif isinstance(part, str):
        said.append(part)
        aside += _unescaped(part)
    else:
        _gather(part, said, aside)


def _gather_arguments(value: Any, texts: list[str]) -> None:
    value = decoded(value)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _gather_arguments(item, texts)
    else:
        _gather_message(value, texts, texts)


def _unescaped(text: str) -> list[str]:
    """The strings of any JSON inside a text, such as a tool's answer, whose escapes would hide an item."""
    if "\\" not in text or '":' not in text:
        return []
    values = [json.loads(f'"{value}"', strict=False) for value in _ESCAPED.findall(text)]
    return [*values, *(inner for value in values for inner in _unescaped(value))]
