"""Writes the pages that come from the code: the rules, their index, the settings, the API and the JSON Schema.

Run `python docs/generate.py` after changing a public or a rule's docstring, a setting, a record or a command.
"""

import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import typer
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

import heldout
from heldout.api.kinds import every_kind, every_rule
from heldout.cli.commands import app
from heldout.rules.rule import Rule
from heldout.schema.findings import QUESTIONS
from heldout.schema.options import Options

RULES = every_rule()
DOCS = Path(__file__).parent
_NOTICE = "<!-- Written by docs/generate.py. Change the source, then run it again. -->"

_STATUSES = """\
Each rule ends as `fail`, `warn`, `note`, `pass` or `skipped`. A skipped rule gives its reason, and is no pass.
The [settings](../settings.md) `fail_on` and `require` turn these into an exit code.
`heldout rules NAME` prints a rule's page in the terminal."""

_WAYS = """\
A setting has one name and three spellings.

| Where | One value | A list | Pairs |
|---|---|---|---|
| Flag | `--test-size 0.3` | `--drop a --drop b` | `--expect weight=down` |
| Python keyword | `test_size=0.3` | `drop=["a", "b"]` | `expect={"weight": "down"}` |
| `heldout.toml` | `test_size = 0.3` | `drop = ["a", "b"]` | `expect = { weight = "down" }` |

A switch has two flags, such as `--examples` and `--no-examples`.

## heldout.toml

- `heldout init` drafts the file. Commands with `--config` read it from the current folder, or from that path.
  Python reads it only when asked: `config="heldout.toml"`.
- Flags and keywords override the file. A list replaces the file's list; pairs merge name by name.
- One file serves every command, and each takes the keys that it knows. An unknown key is an error.
- Paths in the file are relative to the file.
- The file cannot grant `trust_model`, since it may be someone else's.

## Exit codes

| Code | Meaning |
|---|---|
| 0 | Passed |
| 1 | A finding is at or above `fail_on`, a required rule did not run, a check broke, or `compare` says keep |
| 2 | Could not run. In Python, bad input raises `HeldoutError` |"""

_API = """\
These names are the public interface of `heldout`; every other module is private. `**settings` and `**gate` stand
for the [settings](settings.md), as keywords. [The report](report.md#json) lists a report's fields, and
[your own parts](own.md) shows the settings that take Python objects."""


def pages() -> dict[Path, str]:
    """The text of each generated page."""
    parts = {DOCS / "rules" / f"{rule.name}.md": _rule_page(rule) for rule in RULES.values()}
    parts[DOCS / "rules" / "README.md"] = _rule_index()
    parts[DOCS / "settings.md"] = _settings_page()
    parts[DOCS / "api.md"] = _api_page()
    texts = {path: "\n\n".join([_NOTICE, *page]) + "\n" for path, page in parts.items()}
    return {**texts, DOCS / "report.schema.json": _report_schema()}


def _report_schema() -> str:
    schema = TypeAdapter(reduce(or_, (kind.record for kind in every_kind()))).json_schema(
        mode="serialization"
    )
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "heldout report, format 1"}
    return json.dumps(head | schema, indent=1, ensure_ascii=False) + "\n"


def _rule_page(rule: Rule[Any]) -> list[str]:
    return [
        f"# {rule.name}",
        _prose(rule.title),
        *(f"## {name}\n\n{_link_rules(_prose(text), rule)}" for name, text in rule.page.items()),
        "[All rules](README.md) · [Settings](../settings.md)",
    ]


def _link_rules(text: str, own: Rule[Any]) -> str:
    for name in RULES.keys() - {own.name}:
        text = text.replace(f"`{name}`", f"[`{name}`]({name}.md)")
    return text


def _rule_index() -> list[str]:
    parts = ["# Rules", _STATUSES]
    for question in dict.fromkeys(rule.question for rule in RULES.values()):
        rules = [rule for rule in RULES.values() if rule.question == question]
        rows = [[f"[`{rule.name}`]({rule.name}.md)", _prose(rule.title)] for rule in rules]
        parts += [f"## {QUESTIONS[question]}", _table(["Rule", "What it finds"], rows)]
    return parts


def _settings_page() -> list[str]:
    fields = _fields(Options)
    settings: dict[tuple[str, str, str], list[str]] = {}
    others: dict[tuple[str, str], list[str]] = {}
    for command_name, command in typer.main.get_command(app).commands.items():  # type: ignore[attr-defined]
        for flag in command.params:
            if flag.param_type_name != "option":
                continue
            # Two commands may give one name two meanings, and the flag's help tells which is meant.
            meant = [field for field in fields.get(flag.name, []) if flag.help.startswith(field.description)]
            if meant:
                setting = (f"`{flag.name}`", _prose(meant[0].description or ""), _default(meant[0]))
                settings.setdefault(setting, []).append(command_name)
            else:
                others.setdefault((f"`{flag.opts[0]}`", _prose(flag.help)), []).append(command_name)
    return [
        "# Settings",
        _WAYS,
        "## Every setting",
        _table(
            ["Setting", "Meaning", "Default", "Commands"], ([*k, ", ".join(v)] for k, v in settings.items())
        ),
        "## Flags that are not settings",
        _table(["Flag", "Meaning", "Commands"], ([*k, ", ".join(v)] for k, v in others.items())),
    ]


def _api_page() -> list[str]:
    public = {}
    for name in sorted(heldout.__all__, key=str.swapcase):  # functions, then classes
        if inspect.ismodule(it := getattr(heldout, name)):
            public |= {f"{name}.{inner}": getattr(it, inner) for inner in it.__all__}
        else:
            public[name] = it
    index = [
        [f"[`{name}`](#{name.replace('.', '').lower()})", _prose(_docstring(name, it).partition("\n")[0])]
        for name, it in public.items()
    ]
    parts = ["# Python API", _API, _table(["Name", "What it is for"], index)]
    for name, it in public.items():
        parts += [f"## {name}", *_entry(f"heldout.{name}", it)]
        for inner, member in vars(it).items() if it is heldout.Report else ():
            if not inner.startswith("_"):
                parts += [f"### Report.{inner}", *_entry(f"report.{inner}", member)]
    return parts


def _docstring(name: str, it: Any) -> str:
    if not it.__doc__:
        raise ValueError(f"{name} is public, so it needs a docstring.")
    return inspect.cleandoc(it.__doc__)


def _entry(name: str, it: Any) -> Iterator[str]:
    """How it is called, and then its docstring."""
    if callable(it) and it not in (heldout.Report, heldout.HeldoutError):  # Users do not make those.
        given = (p for p in inspect.signature(it).parameters.values() if p.name != "self")
        yield f"`{name}{inspect.Signature([p.replace(annotation=p.empty) for p in given])}`"
    for paragraph in _docstring(name, it).split("\n\n"):
        heading, _, body = paragraph.partition("\n")
        body = textwrap.dedent(body)
        if heading == "Args:":
            arguments = (entry.split(": ", 1) for entry in re.split(r"\n(?=\S)", body))
            rows = ([f"`{argument}`", _prose(" ".join(text.split()))] for argument, text in arguments)
            yield _table(["Argument", "Meaning"], rows)
        elif heading == "Returns:":
            yield f"**Returns.** {_prose(body)}"
        elif heading == "Examples:" or heading.startswith(">>>"):
            yield f"```pycon\n{body if heading == 'Examples:' else paragraph}\n```"
        else:
            yield _prose(paragraph)


def _fields(kind: type[Options]) -> dict[str, list[FieldInfo]]:
    """The fields of a settings model and of all its descendants, by name."""
    found = {name: [field] for name, field in kind.model_fields.items()}
    for subclass in kind.__subclasses__():
        for name, fields in _fields(subclass).items():
            found.setdefault(name, []).extend(fields)
    return found


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default in (None, (), {}):
        return ""
    return f"`{str(field.default).lower() if isinstance(field.default, bool) else field.default}`"


def _prose(text: str) -> str:
    """Plain text as Markdown: outside code spans, nothing is markup."""
    return re.sub(r"(`[^`]*`)|[*<$\[]", lambda found: found[1] or f"\\{found[0]}", text)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = ("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in (header, *rows))
    return "\n".join([head, "|---" * len(header) + "|", *body])


def main() -> None:
    (DOCS / "rules").mkdir(exist_ok=True)
    fresh = pages()
    for gone in set((DOCS / "rules").glob("*.md")) - fresh.keys():
        gone.unlink()
    for path, text in fresh.items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
