"""What differs between kinds of target."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heldout.tasks.regression.task import Regression
from heldout.tasks.task import Task

if TYPE_CHECKING:
    from heldout.stats.metric import Metric

__all__ = ["Task", "choose_task"]


def choose_task(own_metric: Metric | None = None) -> Task:
    return Regression(own_metric)
