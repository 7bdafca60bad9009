"""The command, or the program, that repeats a run."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from heldout.render.page import Code
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.options import Options, is_object
from heldout.schema.settings import MIDDLE

_TABLES = ("data", "new")  # which are given by position
_WHAT = {
    "new": "the new rows",
    "data": "the table",
    "test": "the test table",
    "split": "the splitter",
    "metric": "the metric",
    "rules": "the list of rules",
    "prediction": "the predictions",
}


def command(job: str, sources: Sequence[str], settings: Options, passed_on: Sequence[str] = ()) -> Code:
    text = _command(job, sources, settings.model_dump(mode="json", exclude_defaults=True)).text
    return Code(f"{text} -- {shlex.join(passed_on)}" if passed_on else text)


def repeat(m: Measurements, job: str) -> Code:
    """A command where all was given as text, and else Python."""
    settings = m.settings.model_dump(mode="json", exclude_defaults=True)
    if m.settings.prediction == MIDDLE:
        del settings["prediction"]
    if m.split.kind == "random" and not m.settings.split and m.model.is_column:
        settings["split"] = "random"  # Without it, given predictions are scored on every row.
    if m.recipe:
        given, code, imports = m.recipe.texts, m.recipe.code, m.recipe.imports
    else:  # as in a report of an earlier release
        objects = [name for name, value in settings.items() if isinstance(value, str) and is_object(value)]
        given, code, imports = {"data": m.data.source}, dict.fromkeys(objects), ()
    settings |= given
    if not code:
        paths = [settings.pop(name) for name in _TABLES if name in settings]
        return _command(
            job, [f"./{path}" if path.startswith("-") and path != "-" else path for path in paths], settings
        )
    needed = [
        f"# {name}: {_WHAT.get(name, f'the {name}')}, as it was given" for name in code if not code[name]
    ]
    made = [f"{name} = {text}" for name, text in code.items() if text]
    arguments = {name: repr(value) for name, value in settings.items()} | {name: name for name in code}
    call = [
        *(f"    {arguments.pop(name)}," for name in _TABLES if name in arguments),
        *(f"    {name}={text}," for name, text in arguments.items()),
    ]
    return Code(
        "\n".join(["import heldout", *imports, "", *needed, *made, f"report = heldout.{job}(", *call, ")"])
    )


def _command(job: str, sources: Sequence[str], settings: Mapping[str, Any]) -> Code:
    flags = [" ".join(["heldout", job, *map(shlex.quote, sources)])]
    for name, value in settings.items():
        if isinstance(value, bool):
            flags.append(f"--{'' if value else 'no-'}{name.replace('_', '-')}")
        elif isinstance(value, dict):
            flags += [words.flag(name, f"{key}={item}") for key, item in value.items()]
        elif isinstance(value, list):
            flags += [words.flag(name, item) for item in ([",".join(value)] if name == "names" else value)]
        else:
            flags.append(words.flag(name, words.exact(value) if isinstance(value, float) else str(value)))
    return Code(" \\\n  ".join(flags))
