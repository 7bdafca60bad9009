"""All that differs between kinds of target. A task is chosen once, and the study holds it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

from heldout.measure.task import Measuring

if TYPE_CHECKING:
    from heldout.measure.stage import Stage
    from heldout.render.page import Chart
    from heldout.rules.rule import Rule
    from heldout.schema.audit import Measurements
    from heldout.schema.own import Metric


class Task(Measuring):
    """A task imports its parts when asked for them, so that showing a saved report loads no model library."""

    def __init__(self, own_metric: Metric | None = None) -> None:
        self.own_metric = own_metric

    @property
    @abstractmethod
    def stages(self) -> Sequence[Stage]:
        """Those of an audit, in order."""

    @property
    @abstractmethod
    def honesty_stages(self) -> Sequence[Stage]:
        """Those among them that a comparison runs too."""

    @property
    @abstractmethod
    def rules(self) -> Sequence[Rule[Measurements]]:
        """In the order in which reports list them."""

    @abstractmethod
    def charts(self, m: Measurements) -> Sequence[Chart | None]:
        """Those that show how the model is wrong."""

    @abstractmethod
    def explain_score(self, m: Measurements) -> str | None:
        """Why a score that looks poor may not be."""
