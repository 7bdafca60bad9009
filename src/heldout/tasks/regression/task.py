"""Predicting a number."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from heldout.tasks.regression.explain import explain_r2
from heldout.tasks.regression.rules import RULES
from heldout.tasks.regression.text import coverage_blocks, error_blocks, single_misses
from heldout.tasks.task import Task

if TYPE_CHECKING:
    from heldout._arrays import Floats, Ints
    from heldout.measure.noise import Noise
    from heldout.measure.past import Past
    from heldout.measure.stage import Stage
    from heldout.measure.study import Study
    from heldout.measure.task import Guess
    from heldout.render.blocks import Block
    from heldout.render.questions import Exhibit
    from heldout.schema.audit import AuditRecord, Measurements
    from heldout.schema.findings import Question
    from heldout.schema.leaks import Leak
    from heldout.schema.settings import Settings
    from heldout.stats.metric import Metric
    from heldout.stats.ruler import Ruler
    from heldout.tables.table import Table


@dataclass(frozen=True, eq=False)
class Regression(Task):
    asked_metrics: Mapping[str, Metric] = field(default_factory=dict)

    name = "regression"
    challengers = ("linear", "boosting")
    rules = RULES

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        from heldout.tasks.regression.metrics import METRICS, RMSE

        metrics = {**METRICS, **self.asked_metrics}
        if self.own_metric is None:
            return metrics
        from heldout.measure.good.own_metric import with_own

        return with_own(metrics, self.own_metric, RMSE)

    @property
    def default_metric(self) -> str:
        return "pinball" if "pinball" in self.asked_metrics else "rmse"

    def asked(self, settings: Settings) -> Self:
        from heldout.tasks.regression.asked_metrics import asked_metrics

        return replace(self, asked_metrics=asked_metrics(settings))

    def looking_back(self, past: Past, weights: Floats | None) -> Self:
        from heldout.tasks.regression.asked_metrics import mase

        return replace(self, asked_metrics={**self.asked_metrics, "mase": mase(past, weights)})

    @property
    def yardstick(self) -> Metric:
        return self.metrics["rmse"]

    @property
    def stages(self) -> Sequence[Stage]:
        from heldout.tasks.regression.stages import STAGES

        return STAGES

    @property
    def honesty_stages(self) -> Sequence[Stage]:
        from heldout.tasks.regression.stages import HONESTY_STAGES

        return HONESTY_STAGES

    def comparison_stages(self, champion: Study) -> Sequence[Stage]:
        from heldout.tasks.regression.stages import backtest_stage

        return [backtest_stage(champion)]

    def described(self, study: Study) -> dict[str, Any]:
        from heldout.tasks.regression.measure.backtest import describe_forecast

        ends = study.actual.min(), study.actual.max()
        has_two = ends[0] < ends[1] and bool(((study.actual == ends[0]) | (study.actual == ends[1])).all())
        is_in_doubt = bool(has_two) and study.settings.task is None and not study.settings.for_numbers
        return {"has_two_values": is_in_doubt, "forecast": describe_forecast(study)}

    def check(self, table: Table, setting: str, name: str) -> None:
        are_labels = setting == "target" and table.types[name] in {"category", "text"}
        table.need_numbers(name, setting, " Those suit the `task` classification." * are_labels)

    def target(self, table: Table, name: str) -> Floats:
        return table.numbers(name)

    def predictions(self, table: Table, name: str, rows: Ints, settings: Settings) -> Floats:
        from heldout.models.scales import SCALES

        given, scale = table.numbers(name)[rows], settings.prediction_scale
        predicted = SCALES[scale].back(given) if scale else given
        predicted[table.were_infinite(name)[rows]] = math.inf
        return predicted

    def practice(self, table: Table, name: str, settings: Settings) -> Floats:
        return table.numbers(name)

    def leaks(self, study: Study) -> tuple[Leak, ...]:
        from heldout.tasks.regression.measure.leaks import find_leaks

        return find_leaks(study)

    def noise(self, study: Study) -> Noise:
        from heldout.measure.good.floor import estimate_noise

        return estimate_noise(study)

    def ruler(self, actual: Floats, honest: Floats) -> Ruler:
        from heldout.stats.ruler import Ruler

        return Ruler(actual, honest)

    def missing_by(self, actual: Floats, misses: Floats, side: int) -> Floats:
        return actual + side * misses

    def guesses(self, study: Study) -> list[Guess]:
        from heldout.tasks.regression.measure.guesses import guesses

        return guesses(study)

    def single_predictions(self, record: AuditRecord) -> str | None:
        return single_misses(record)

    def blocks(self, record: AuditRecord) -> Mapping[Question, Sequence[Block]]:
        return {"wrong": [*coverage_blocks(record), *error_blocks(record)]}

    def exhibits(self, record: AuditRecord) -> Mapping[Question, Sequence[Exhibit]]:
        from heldout.tasks.regression.page import error_exhibits

        return {"wrong": error_exhibits(record)}

    def explain_score(self, m: Measurements) -> str | None:
        return explain_r2(m)
