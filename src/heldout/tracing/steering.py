"""How a replay changes the course of a script. An ordinary trace changes nothing."""

from typing import Any

from heldout._arrays import Ints
from heldout.tracing.log import Event


class StopScript(BaseException):
    """Ends the script from within a hook. `except Exception` does not catch it."""


class Steering:
    """Reads and splits are each numbered from 0, in the order of the script's calls."""

    def read(self, number: int, result: Any) -> Any:
        """What the script gets in place of what it has read."""
        return result

    def folds(self, number: int) -> list[tuple[Ints, Ints]] | None:
        """The folds that a split or a cross-validation must give, whatever it would have drawn."""
        return None

    def after(self, event: Event) -> None:
        """It may raise `StopScript`."""
