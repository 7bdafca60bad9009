"""A settings file that heldout proposes."""

from typing import Any

from heldout.schema.base import Record


class Proposal(Record):
    setting: str
    value: Any
    why: str
    active: bool = True  # if not, it is written as a comment for the user to decide on
