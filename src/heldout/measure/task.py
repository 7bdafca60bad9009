"""What measurements ask of the task, so that none has to know which kind of target it has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from heldout._arrays import Floats, Ints
    from heldout.measure.study import Study
    from heldout.schema.challenge import ChallengerKind
    from heldout.schema.settings import Settings
    from heldout.stats.metric import Metric
    from heldout.tables.table import Table


class Guess(NamedTuple):
    """Predictions for the test rows that need no model."""

    kind: Literal["column", "constant", "last", "flat"]
    label: str
    predicted: Floats


class Measuring(ABC):
    challengers: Sequence[ChallengerKind]

    @property
    @abstractmethod
    def metrics(self) -> Mapping[str, Metric]:
        """With the user's own, if there is one."""

    @property
    @abstractmethod
    def yardstick(self) -> Metric:
        """The metric of figures that do not depend on the chosen one. Its `loss` is the task's loss for a row."""

    @abstractmethod
    def check(self, table: Table, setting: str, name: str) -> None:
        """Refuse a column that cannot be the target, or predictions of it."""

    @abstractmethod
    def target(self, table: Table, name: str) -> Floats:
        """For every row."""

    @abstractmethod
    def predictions(self, table: Table, name: str, rows: Ints, settings: Settings) -> Floats:
        """Those that stand in a column."""

    @abstractmethod
    def guesses(self, study: Study) -> list[Guess]:
        """The task's own baselines, besides today's practice and the training constant."""
