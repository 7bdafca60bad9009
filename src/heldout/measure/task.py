"""What measurements ask of the task, so that none has to know which kind of target it has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

if TYPE_CHECKING:
    from heldout._arrays import Floats, Ints
    from heldout.measure.noise import Noise
    from heldout.measure.past import Past
    from heldout.measure.study import Study
    from heldout.models.classes import Answers, Classes
    from heldout.models.model import Model
    from heldout.schema import own
    from heldout.schema.challenge import ChallengerKind
    from heldout.schema.exposure import Lead
    from heldout.schema.leaks import Leak
    from heldout.schema.score import BaselineKind
    from heldout.schema.settings import Settings
    from heldout.schema.terms import Form, TaskName
    from heldout.stats.metric import Metric
    from heldout.stats.ruler import Ruler
    from heldout.tables.table import Table


class Guess(NamedTuple):
    """Predictions that need no model."""

    kind: BaselineKind
    label: str
    predicted: Floats


class Measuring(ABC):
    name: ClassVar[TaskName]
    challengers: ClassVar[Sequence[ChallengerKind]]
    classes: Classes | None = None  # for the models, which must know them
    own_metric: own.Metric | None = None

    @property
    def answers(self) -> Answers | None:
        """Where there are `classes`: the form of the predictions, and their cutoff."""
        return None

    @property
    @abstractmethod
    def metrics(self) -> Mapping[str, Metric]:
        """With the user's own, if there is one."""

    @property
    @abstractmethod
    def yardstick(self) -> Metric:
        """The metric of figures that do not depend on the chosen one. Its `loss` is the task's loss for a row."""

    @property
    @abstractmethod
    def default_metric(self) -> str: ...

    def reading(self, table: Table, name: str, settings: Settings) -> Self:
        """The task for the predictions in this column."""
        return self

    def hearing(self, model: Model, settings: Settings) -> Self:
        """The task for this model's predictions."""
        return self

    def looking_back(self, past: Past, weights: Floats | None) -> Self:
        """The task for a forecast with this past."""
        return self

    @abstractmethod
    def described(self, study: Study) -> dict[str, Any]:
        """Its fields of the record."""

    @abstractmethod
    def check(self, table: Table, setting: str, name: str) -> None:
        """Refuse a column that cannot be the target, or predictions of it."""

    @abstractmethod
    def target(self, table: Table, name: str) -> Floats:
        """For every row, in a shape that `heldout._rows` describes."""

    def count_labels(self, table: Table, name: str) -> Counter[Any]:
        """What the task must know of the whole target. The counts of partitions add up."""
        return Counter()

    def check_training(self, study: Study) -> None:
        """Refuse training rows that no model could learn the target from."""
        return

    def notes_on_predictions(self, study: Study) -> list[str]:
        """How they were read, where there was a choice."""
        return []

    def as_given(self, values: Floats) -> Any:
        """Targets or predictions as the user's formulas know them: numbers, or the labels of classes."""
        return values

    def need(self, form: Form) -> None:
        """Raise `CannotMeasureError` if the predictions tell less than this."""
        return

    @abstractmethod
    def leaks(self, study: Study) -> tuple[Leak, ...]:
        """Inputs that come close to giving the target away, the worst first."""

    @abstractmethod
    def missing_by(self, actual: Floats, misses: Floats, side: int) -> Floats:
        """Predictions that are wrong by these sizes, to one `side` (1 or -1) if there is a choice."""

    @abstractmethod
    def noise(self, study: Study) -> Noise:
        """The noise floor as plain models show it, whatever the user's model scores."""

    @abstractmethod
    def ruler(self, actual: Floats, honest: Floats) -> Ruler:
        """For setting a model against its clones, given the misses of an honest one."""

    def lead_on_plain_models(self, study: Study) -> Lead | None:
        """For predictions that cannot be set against the noise floor as they are."""
        return None

    def strata(self, table: Table, name: str) -> Ints | None:
        """Labels of the rows, of which a random split gives each side its fair share."""
        return None

    @abstractmethod
    def practice(self, table: Table, name: str, settings: Settings) -> Floats:
        """The `baseline` column as predictions, for every row."""

    @abstractmethod
    def predictions(self, table: Table, name: str, rows: Ints, settings: Settings) -> Floats:
        """Those that stand in a column."""

    @abstractmethod
    def guesses(self, study: Study) -> list[Guess]:
        """The task's own baselines, for the test rows, besides today's practice and the training constant."""
