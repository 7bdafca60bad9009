"""Settings that decide whether a report passes. They apply to a saved report as to a fresh one."""

from typing import Annotated, Literal

from pydantic import Field

from heldout.schema.options import Options, Texts, Word


class Gate(Options):
    fail_on: Annotated[Literal["fail", "warn", "note", "never"], Word] = Field(
        "fail", description="The status that makes the exit code 1: fail, warn, note or never."
    )
    require: Texts = Field((), description="A rule that must have run for the report to pass.")
