"""All that differs between kinds of target. A task is chosen once, and the study holds it."""

from __future__ import annotations

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from heldout.measure.task import Measuring
from heldout.schema.exceptions import HeldoutError

if TYPE_CHECKING:
    from heldout._arrays import Ints
    from heldout.measure.comparison import Duel
    from heldout.measure.stage import Stage
    from heldout.measure.study import Study
    from heldout.render.blocks import Block
    from heldout.render.questions import Exhibit
    from heldout.rules.rule import Rule
    from heldout.schema.audit import AuditRecord, Measurements
    from heldout.schema.findings import Question
    from heldout.schema.own import Metric
    from heldout.schema.settings import Settings
    from heldout.split.plan import Split
    from heldout.tables.table import Table


@dataclass(frozen=True, eq=False)
class Task(Measuring):
    """A task imports its parts when asked for them, so that showing a saved report loads no model library."""

    own_metric: Metric | None = None

    rules: ClassVar[Sequence[Rule[Measurements]]]  # in the order in which reports list them

    @property
    @abstractmethod
    def stages(self) -> Sequence[Stage]:
        """Those of an audit, in order."""

    @property
    @abstractmethod
    def honesty_stages(self) -> Sequence[Stage]:
        """Those among them that a comparison runs too."""

    @property
    def duel(self) -> type[Duel]:
        """How a comparison sets two models against each other."""
        from heldout.measure.comparison import Duel

        return Duel

    def asked(self, settings: Settings) -> Task:
        """The task under these settings. It refuses those that are another task's."""
        if settings.for_numbers:
            gap = " To leave time out before the test, use `gap`." * bool(settings.horizon)
            raise HeldoutError(
                f"`{settings.for_numbers[0]}` is for predicting a number, and this is a {self.name}. Drop it.{gap}"
            )
        return self

    def comparison_stages(self, champion: Study) -> Sequence[Stage]:
        """Its own, besides those of honesty."""
        return ()

    def knowing(self, labels: Counter[Any], settings: Settings) -> tuple[Task, list[str]]:
        """The task for a target with these labels, with notes on what it decided."""
        return self, []

    def meeting(self, table: Table, settings: Settings) -> tuple[Task, list[str]]:
        """The same, for a table that is in memory."""
        return self.knowing(self.count_labels(table, settings.target or ""), settings)

    def notes_on_strata(self, strata: Ints, split: Split) -> list[str]:
        """On those that one side of the split lacks."""
        return []

    def explain_score(self, m: Measurements) -> str | None:
        """Why a score that looks poor may not be."""
        return None

    @abstractmethod
    def single_predictions(self, record: AuditRecord) -> str | None:
        """What they are like, for the first screen."""

    @abstractmethod
    def blocks(self, record: AuditRecord) -> Mapping[Question, Sequence[Block]]:
        """Its own part of each question's section, in the terminal and Markdown."""

    @abstractmethod
    def exhibits(self, record: AuditRecord) -> Mapping[Question, Sequence[Exhibit]]:
        """The same on the page."""
