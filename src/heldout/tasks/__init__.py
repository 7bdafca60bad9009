"""What differs between kinds of target."""

from dataclasses import replace
from typing import Any

from heldout.rules.rule import Rule
from heldout.schema.audit import Measurements
from heldout.schema.findings import QUESTIONS
from heldout.schema.terms import TaskName
from heldout.tasks.classification.task import Classification
from heldout.tasks.regression.task import Regression
from heldout.tasks.task import Task

__all__ = ["TASKS", "TASK_RULES", "Classification", "Task", "in_own_terms", "is_of_task"]

TASKS: dict[TaskName, type[Task]] = {"regression": Regression, "classification": Classification}
TASK_RULES = sorted(
    dict.fromkeys(rule for task in TASKS.values() for rule in task.rules),
    key=lambda rule: list(QUESTIONS).index(rule.question),
)


def is_of_task(rule: Rule[Any], measured: Measurements) -> bool:
    """False for a rule that only another task has."""
    return rule in TASKS[measured.task].rules or rule not in TASK_RULES


def in_own_terms(rule: Rule[Any], measured: Measurements) -> Rule[Any]:
    return replace(rule, quantity=measured.terms.reworded(rule.quantity))
