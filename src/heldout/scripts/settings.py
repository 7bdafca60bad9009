"""The settings of a trace."""

from typing import Annotated, Any

from pydantic import Field

from heldout.schema.gate import Gate
from heldout.schema.options import Text, Word
from heldout.schema.settings import Settings
from heldout.schema.terms import TaskName


def _as_in_audit(name: str) -> Any:
    field = Settings.model_fields[name]
    return Field(field.default, description=field.description)


class TraceSettings(Gate):
    replay: bool = Field(
        False,
        description="Run the script again with planted answers, which finds a leak however it is written.",
    )
    target: Text | None = Field(
        None, description="The column that the script predicts. Default: found from its values."
    )
    audit: bool = Field(True, description="Hand the script's model and rows to the ordinary audit.")
    task: Annotated[TaskName, Word] | None = _as_in_audit("task")
    positive: Text | None = _as_in_audit("positive")
    unit: str | None = _as_in_audit("unit")
    title: Text | None = _as_in_audit("title")
    seed: Annotated[int, Field(ge=0, lt=2**32)] = _as_in_audit("seed")
    examples: bool = _as_in_audit("examples")
