"""Predicting a number."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from heldout.tasks.regression.explain import explain_r2
from heldout.tasks.regression.rules import RULES
from heldout.tasks.task import Task

if TYPE_CHECKING:
    from heldout._arrays import Floats, Ints
    from heldout.measure.stage import Stage
    from heldout.measure.study import Study
    from heldout.measure.task import Guess
    from heldout.render.page import Chart
    from heldout.schema.audit import Measurements
    from heldout.schema.settings import Settings
    from heldout.stats.metric import Metric
    from heldout.tables.table import Table


class Regression(Task):
    challengers = ("linear", "boosting")
    rules = RULES

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        from heldout.tasks.regression.metrics import METRICS, RMSE

        if self.own_metric is None:
            return METRICS
        from heldout.measure.good.own_metric import with_own

        return with_own(METRICS, self.own_metric, RMSE)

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

    def check(self, table: Table, setting: str, name: str) -> None:
        table.need_numbers(name, setting, " Only regression is supported." if setting == "target" else "")

    def target(self, table: Table, name: str) -> Floats:
        return table.numbers(name)

    def predictions(self, table: Table, name: str, rows: Ints, settings: Settings) -> Floats:
        from heldout.models.scales import SCALES

        given, scale = table.numbers(name)[rows], settings.prediction_scale
        predicted = SCALES[scale].back(given) if scale else given
        predicted[table.were_infinite(name)[rows]] = math.inf
        return predicted

    def guesses(self, study: Study) -> list[Guess]:
        from heldout.tasks.regression.measure.guesses import guesses

        return guesses(study)

    def charts(self, m: Measurements) -> Sequence[Chart | None]:
        from heldout.tasks.regression.charts import cloud_chart, histograms

        return [*histograms(m), cloud_chart(m)]

    def explain_score(self, m: Measurements) -> str | None:
        return explain_r2(m)
