"""What differs between kinds of target."""

from heldout.schema.own import Metric
from heldout.tasks.regression.task import Regression
from heldout.tasks.task import Task

__all__ = ["Task", "choose_task"]


def choose_task(own_metric: Metric | None = None) -> Task:
    return Regression(own_metric)
