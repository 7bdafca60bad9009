"""Flags made from the settings models, so that each setting has one definition."""

import inspect
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_origin

import typer
from pydantic.fields import FieldInfo

from heldout.cli.output import OUTPUTS
from heldout.schema.options import Options

Command = TypeVar("Command", bound=Callable[..., None])


def with_flags(
    kind: type[Options], only: Collection[str] | None = None, *, outputs: bool = True
) -> Callable[[Command], Command]:
    """Give a command a flag for each setting and output. They arrive in its `**flags`, None if not given."""

    def add(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        # A subclass's own settings are the ones that matter most, so they lead the help.
        names = [
            name
            for base in kind.__mro__
            for name in inspect.get_annotations(base)
            if name in kind.model_fields and name not in kind.NOT_USED
        ]
        flags = [
            _flag(name, kind.model_fields[name])
            for name in dict.fromkeys(names)
            if only is None or name in only
        ]
        flags += [_output(form, text) for form, text in OUTPUTS.items() if outputs]
        leading = [p for p in own if p.default is p.empty]
        trailing = [p.replace(kind=p.KEYWORD_ONLY) for p in own if p.default is not p.empty]
        parameters = [*leading, *flags, *trailing]
        command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in parameters}
        return command

    return add


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    flag, text, shape = name.replace("_", "-"), field.description or "", get_origin(field.annotation)
    annotation: Any
    if field.annotation is bool:
        annotation = Annotated[bool | None, typer.Option(f"--{flag}/--no-{flag}", help=text)]
    elif shape in (tuple, dict) and name != "names":
        metavar = "NAME=VALUE" if shape is dict else "VALUE"
        annotation = Annotated[
            list[str] | None, typer.Option(f"--{flag}", metavar=metavar, help=f"{text} Repeatable.")
        ]
    else:
        default = f" Default: {field.default}." if field.default and not field.is_required() else ""
        annotation = Annotated[str | None, typer.Option(f"--{flag}", metavar="VALUE", help=text + default)]
    return _parameter(name, annotation)


def _output(form: str, text: str) -> inspect.Parameter:
    return _parameter(form, Annotated[Path | None, typer.Option(f"--{form}", metavar="PATH", help=text)])


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
