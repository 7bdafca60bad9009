"""A benchmark's items taken apart into the question, its choices and its answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from heldout.contamination.reading.benchmark import Benchmark
from heldout.contamination.reading.fields import field_named
from heldout.contamination.reading.nested_text import decoded
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.tables.cells import listed

# What the fields are usually called, in lower case and without separators.
_ALL_CHOICES = re.compile(r"(answer|question|mc1targets)?(choices|options|endings|candidates)(text)?")
_ONE_CHOICE = re.compile(r"(choice|option|answer|ans|op|sol|ending|choices|options)([a-j]|\d)|()[a-j]")
_ANSWERS = (
    "answer",
    "answerkey",
    "correctanswer",
    "bestanswer",
    "answeridx",
    "answerindex",
    "mc1targetslabels",
    "gold",
    "target",
    "solution",
)
_NOTHING = "none"


@dataclass(frozen=True)
class Quiz:
    questions: list[str]
    choices: list[tuple[str, ...]]  # empty for an item that has none
    answers: list[str]  # likewise; of a multiple-choice item, the text of the right choice
    keys: list[str]  # the answers as the benchmark writes them
    fields: tuple[str, ...]  # that hold the choices and the answer
    notes: tuple[str, ...]


def read_quiz(benchmark: Benchmark, choices: Sequence[str], answer: str | None) -> Quiz:
    frame, count = benchmark.cells.frame, len(benchmark.texts)
    others = [name for name in _fields_of(frame) if name != benchmark.fields[0]]
    choice_fields = _named(benchmark, choices) if choices else _choice_fields(frame, others)
    others = [name for name in others if name not in choice_fields]
    answer_fields = (
        _named(benchmark, [answer]) if answer else _answer_fields(others, has_choices=bool(choice_fields))
    )
    rows = zip(*(_cells(frame, name) for name in choice_fields), strict=True)
    # Where each choice has a field, one such as [0, 1] is no list of them.
    offered = [
        tuple(_texts(row[0]) if len(row) == 1 else (str(cell) for cell in row if cell is not None))
        for row in rows
    ]
    offered = offered or [()] * count
    given = [_key(_texts(cell)) for name in answer_fields for cell in _cells(frame, name)] or [""] * count
    fields = (*choice_fields, *answer_fields)
    holders = {*fields, *(name.rpartition(".")[0] for name in fields)}
    asked = [name for name in benchmark.fields if name not in holders]
    questions = benchmark.texts
    if asked and len(asked) < len(benchmark.fields):
        questions = [
            "\n".join(text for cell in row for text in _texts(cell))
            for row in zip(*(_cells(frame, name) for name in asked), strict=True)
        ]
    notes = [
        f"The items' {what} were taken from {listed(names)}; `{setting}` overrides this."
        for what, setting, names, is_given in (
            ("choices", "choices", choice_fields, choices),
            ("answers", "answer", answer_fields, answer),
        )
        if names and not is_given
    ]
    return Quiz(questions, offered, _spelled_out(given, offered), given, fields, tuple(notes))


def _fields_of(frame: pl.DataFrame) -> Iterator[str]:
    """The columns, or of one that holds records, their fields."""
    for column in (each.drop_nulls().head(1) for each in frame if each.count()):
        first = decoded(column.to_list()[0])
        yield from (f"{column.name}.{key}" for key in first) if isinstance(first, dict) else [column.name]


def _key(texts: list[str]) -> str:
    """The first of several answers, or the place of the one that is marked with a 1."""
    is_marked = len(texts) > 1 and set(texts) == {"0", "1"}
    return str(texts.index("1")) if is_marked else next(iter(texts), "")


def _named(benchmark: Benchmark, fields: Sequence[str]) -> list[str]:
    names, found = benchmark.cells.frame.columns, []
    for field in fields:
        if each := field_named(field, names) or field_named(f"{field}.text", names):
            found.append(each.name)
        elif field.lower() != _NOTHING:
            raise HeldoutError(f"{benchmark.cells.source} has no field '{field}'. {suggestion(field, names)}")
    return found


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _choice_fields(frame: pl.DataFrame, names: Sequence[str]) -> list[str]:
    """One with a list in it, or several that are numbered or lettered."""
    for name in names:
        if _ALL_CHOICES.fullmatch(_plain(name)) and len(_texts(_cells(frame.head(1), name)[0])) > 1:
            return [name]
    families: dict[str, list[str]] = {}
    for name in names:
        if match := _ONE_CHOICE.fullmatch(_plain(name)):
            families.setdefault(match[1] or "", []).append(name)
    return next((sorted(family, key=_plain) for family in families.values() if len(family) > 1), [])


def _answer_fields(names: Sequence[str], *, has_choices: bool) -> list[str]:
    usual = (*_ANSWERS, "label") if has_choices else _ANSWERS
    return [name for wanted in usual for name in names if _plain(name) == wanted][:1]


def _cells(frame: pl.DataFrame, name: str) -> list[Any]:
    field = field_named(name, frame.columns)
    assert field is not None
    return [field.pick(cell) for cell in frame[field.column].to_list()]


def _texts(value: Any) -> list[str]:
    value = decoded(value)
    if isinstance(value, dict):
        value = value.get("text", list(value.values()))
    if isinstance(value, list):
        return [text for each in value for text in ([each] if isinstance(each, str) else _texts(each))]
    return [] if value is None else [str(value)]


def _spelled_out(answers: list[str], offered: list[tuple[str, ...]]) -> list[str]:
    """A letter or a number stands for a choice, unless every answer is itself one of its choices."""
    if all(
        not choices or not answer or answer in choices
        for answer, choices in zip(answers, offered, strict=False)
    ):
        return answers
    keys = [answer.strip("(). ").lower() for answer in answers]
    numbers = [
        (int(key), len(choices)) for key, choices in zip(keys, offered, strict=True) if key.isdecimal()
    ]
    # Among letters, a number is a label too.
    is_label = any(number == size for number, size in numbers) or any(key.isalpha() for key in keys)
    first = int(is_label and all(number for number, _ in numbers))

    def spelled(answer: str, key: str, choices: tuple[str, ...]) -> str:
        at = int(key) - first if key.isdecimal() else ord(key) - ord("a") if len(key) == 1 else None
        return answer if at is None or not choices else choices[at] if 0 <= at < len(choices) else ""

    return list(map(spelled, answers, keys, offered))
