"""Predicting a class."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.schema.terms import FORMS, Form
from heldout.tasks.classification.rules import RULES
from heldout.tasks.classification.text import class_blocks, single_predictions
from heldout.tasks.task import Task

if TYPE_CHECKING:
    from heldout._arrays import Floats, Ints
    from heldout.measure.comparison import Duel
    from heldout.measure.noise import Noise
    from heldout.measure.stage import Stage
    from heldout.measure.study import Study
    from heldout.measure.task import Guess
    from heldout.models.classes import Answers, Classes
    from heldout.models.model import Model
    from heldout.render.blocks import Block
    from heldout.render.questions import Exhibit
    from heldout.schema.audit import AuditRecord
    from heldout.schema.exposure import Lead
    from heldout.schema.findings import Question
    from heldout.schema.leaks import Leak
    from heldout.schema.settings import Settings
    from heldout.split.plan import Split
    from heldout.stats.metric import Metric
    from heldout.stats.ruler import Ruler
    from heldout.tables.table import Table

# The metric of the verdict, unless the user names one: the best that each form of prediction allows.
_DEFAULT_METRICS = {"probabilities": "brier", "scores": "auc", "labels": "balanced_accuracy"}


@dataclass(frozen=True, eq=False)
class Classification(Task):
    """It knows its classes once it has met a table, and its answers once it has met the predictions."""

    classes: Classes | None = None
    given_answers: Answers | None = None

    name = "classification"
    challengers = ("linear", "boosting")
    rules = RULES

    @property
    def answers(self) -> Answers:
        from heldout.models.classes import Answers

        return self.given_answers or Answers()

    @property
    def known_classes(self) -> Classes:
        assert self.classes is not None
        return self.classes

    @property
    def default_metric(self) -> str:
        return _DEFAULT_METRICS[self.answers.form]

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        from heldout.tasks.classification.metrics import metrics_for

        return metrics_for(self.classes, self.answers, self.own_metric)

    @property
    def yardstick(self) -> Metric:
        from heldout.tasks.classification.metrics import ROOT_BRIER

        return ROOT_BRIER

    @property
    def stages(self) -> Sequence[Stage]:
        from heldout.tasks.classification.stages import STAGES

        return STAGES

    @property
    def honesty_stages(self) -> Sequence[Stage]:
        from heldout.tasks.classification.stages import HONESTY_STAGES

        return HONESTY_STAGES

    @property
    def duel(self) -> type[Duel]:
        from heldout.tasks.classification.measure.comparison import ClassDuel

        return ClassDuel

    def count_labels(self, table: Table, name: str) -> Counter[Any]:
        from heldout.tasks.classification.labels import count_labels

        return count_labels(table, name)

    def knowing(self, labels: Counter[Any], settings: Settings) -> tuple[Task, list[str]]:
        from heldout.tasks.classification.labels import are_personal, classes_of

        target = settings.target or ""
        classes, notes = classes_of(labels, target, settings.positive)
        if len(classes) > 2 and (given := [name for name in settings.for_classes if name != "probability"]):
            way_out = "Price mistakes with a `cost` formula." if given[0].endswith("cost") else "Drop it."
            raise HeldoutError(
                f"`{given[0]}` is for two classes, and '{target}' has {len(classes)}. {way_out}"
            )
        if not settings.examples and are_personal(classes, target):
            raise HeldoutError(
                f"A report names the classes, and those of '{target}' look like personal details. "
                "Replace them with codes, or leave `examples` on."
            )
        return replace(self, classes=classes), notes

    def reading(self, table: Table, name: str, settings: Settings) -> Self:
        from heldout.tasks.classification.predictions import answers_in

        return replace(self, given_answers=answers_in(table, name, self.known_classes, settings))

    def hearing(self, model: Model, settings: Settings) -> Self:
        from heldout.models.answers import answers_of

        return replace(self, given_answers=answers_of(model, settings.cutoff))

    def notes_on_strata(self, strata: Ints, split: Split) -> list[str]:
        from heldout.tasks.classification.notes import side_notes

        return side_notes(self.known_classes, strata, split)

    def check_training(self, study: Study) -> None:
        from heldout.tasks.classification.notes import check_training

        check_training(study)

    def notes_on_predictions(self, study: Study) -> list[str]:
        from heldout.tasks.classification.notes import reading_notes

        return [] if study.failure else reading_notes(study)

    def need(self, form: Form) -> None:
        if FORMS.index(self.answers.form) < FORMS.index(form):
            wanted = " or ".join(FORMS[FORMS.index(form) :])
            raise CannotMeasureError(f"It needs {wanted}, and the predictions are {self.answers.form}.")

    def as_given(self, values: Floats) -> Any:
        return self.known_classes.labels(values, self.answers.cutoff)

    def leaks(self, study: Study) -> tuple[Leak, ...]:
        from heldout.tasks.classification.measure.leaks import find_leaks

        return find_leaks(study)

    def noise(self, study: Study) -> Noise:
        from heldout.tasks.classification.measure.noise import class_noise

        return class_noise(study)

    def ruler(self, actual: Floats, honest: Floats) -> Ruler:
        from heldout.tasks.classification.measure.ruler import ClassRuler

        return ClassRuler(actual, honest)

    def lead_on_plain_models(self, study: Study) -> Lead:
        from heldout.tasks.classification.measure.lead import lead_on_plain_models

        return lead_on_plain_models(study)

    def missing_by(self, actual: Floats, misses: Floats, side: int) -> Floats:
        from heldout.tasks.classification.measure.misses import missing_by

        return missing_by(actual, misses, side)

    def described(self, study: Study) -> dict[str, Any]:
        classes = self.known_classes
        positive = None if classes.positive is None else classes.names[classes.positive]
        return {"task": self.name, "classes": classes.names, "positive": positive, "form": self.answers.form}

    def check(self, table: Table, setting: str, name: str) -> None:
        table.need_values(name, setting)

    def target(self, table: Table, name: str) -> Floats:
        from heldout.tasks.classification.labels import as_certainties

        return as_certainties(table, name, self.known_classes)

    def strata(self, table: Table, name: str) -> Ints:
        from heldout.tasks.classification.labels import positions_in

        return positions_in(table, name, self.known_classes)

    def predictions(self, table: Table, name: str, rows: Ints, settings: Settings) -> Floats:
        from heldout.tasks.classification.predictions import read_column

        return read_column(table, name, self.known_classes, self.answers, settings)[rows]

    def practice(self, table: Table, name: str, settings: Settings) -> Floats:
        from heldout.tasks.classification.predictions import read_practice

        return read_practice(table, name, self.known_classes, self.answers, settings)

    def guesses(self, study: Study) -> list[Guess]:
        from heldout.tasks.classification.measure.guesses import guesses

        return guesses(study)

    def single_predictions(self, record: AuditRecord) -> str | None:
        return single_predictions(record)

    def blocks(self, record: AuditRecord) -> Mapping[Question, Sequence[Block]]:
        return class_blocks(record)

    def exhibits(self, record: AuditRecord) -> Mapping[Question, Sequence[Exhibit]]:
        from heldout.tasks.classification.page import class_exhibits

        return class_exhibits(record)


def classification_of(study: Study) -> Classification:
    """For the measurements that only this task runs."""
    assert isinstance(study.task, Classification)
    return study.task
