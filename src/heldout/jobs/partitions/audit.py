"""The audit of data that stays on disk or on a cluster.

A random sample goes through the ordinary audit. Then every row is scored, a partition at a time, and the figures
that can be summed take the place of the sample's.
"""

import math
from collections import Counter
from functools import partial

import numpy as np

from heldout._arrays import Floats
from heldout.jobs.loading import dropped_notes
from heldout.jobs.partitions.exact import exact_fields
from heldout.jobs.partitions.plan import Plan
from heldout.jobs.partitions.sample import draw_sample
from heldout.jobs.partitions.scores import Questions, Scores
from heldout.jobs.partitions.totals import POOLS
from heldout.jobs.partitions.twin_counts import TwinCounts, count_twins, merge_twins
from heldout.jobs.progress import Step
from heldout.jobs.workers import Workers
from heldout.measure.study import Study
from heldout.models.portable import portable
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.data import Period, Sampled
from heldout.schema.exceptions import HeldoutError
from heldout.stats.regression import REGRESSION_METRICS

SAMPLE_CELLS = 4_000_000
_KEYS_A_BUCKET = 2_000_000
_SMALL_THING = 100  # rows; a sample takes such things whole, or it would lose their twins

_Scored = tuple[Scores | None, Counter[str]]


class PartitionedAudit:
    def __init__(self, plan: Plan, workers: Workers, step: Step) -> None:
        self._plan, self._workers, self._step = plan, workers, step
        self._settings = plan.passes.settings
        self._twins = self._count_twins()
        step("Drawing a sample")
        is_small = self._twins is not None and self._twins.largest_group <= _SMALL_THING
        size = SAMPLE_CELLS / max(plan.columns, 10)
        self._is_whole = size >= plan.rows
        self._sample, self._drawn = draw_sample(plan, workers, size, self._settings.same if is_small else ())

    def sample(self) -> Study:
        """The study of the sample, split as the whole is."""
        return self._sample

    def complete(self, study: Study, sampled: Measurements) -> Measurements:
        """The sample's measurements, with every row's in place of those that can be summed."""
        if study.failure:
            raise HeldoutError(study.failure)
        self._step("Scoring every row")
        questions, passes = self._questions(study, sampled), self._plan.passes
        model = portable(study.model, study.table, passes.inputs) if study.model else None
        work = partial(passes.score, model, questions, _time_blocks(study))
        scores, unscored = self._workers.fold(work, self._plan.pieces, _merge)
        assert scores is not None
        exact = exact_fields(sampled, scores, questions)
        if self._twins and sampled.twins:
            exact |= {"twins": sampled.twins.model_copy(update=self._twins._asdict())}
            exact |= {} if self._is_whole else {"other_twins": ()}
        if not self._settings.time:
            del exact["chronology"]
        counts = {
            "train_rows": sum(part.train_rows for part in self._drawn),
            "test_rows": scores.overall.rows,
        }
        split = sampled.split.model_copy(
            update=counts | {"train_period": self._period(0), "test_period": self._period(1)}
        )
        notes = (
            *self._notes(study, scores.overall.rows),
            *dropped_notes(self._plan.dropped),
            *(
                f"Dropped {words.count(rows, 'test row')} with no {what}."
                for what, rows in (+unscored).items()
            ),
            *(n for n in sampled.data.notes if not n.startswith("Dropped")),
        )
        part = Sampled(rows=len(study.table), split=sampled.split, exact=tuple(exact))
        data = sampled.data.model_copy(update={"rows": self._plan.rows, "notes": notes})
        return sampled.model_copy(
            update=exact | {"data": data, "split": split, "sampled": None if self._is_whole else part}
        )

    def _count_twins(self) -> TwinCounts | None:
        self._step("Looking for twins")
        if not self._settings.same:
            return None
        buckets = max(2, math.ceil(self._plan.rows / _KEYS_A_BUCKET))
        scatter = partial(self._plan.passes.keys, buckets)
        return merge_twins(self._workers.shuffle(scatter, self._plan.pieces, count_twins, buckets))

    def _questions(self, study: Study, sampled: Measurements) -> Questions:
        train, constants = study.split.train, {}
        if len(train):
            weight, total, logs = np.sum([part.moments for part in self._drawn], axis=0)
            ranges = np.array([part.target_range for part in self._drawn])
            constants = dict.fromkeys(("rmse", "mse", "r2"), total / weight)
            constants |= {
                "msle": np.expm1(logs / weight),
                "max_error": (ranges[:, 0].min() + ranges[:, 1].max()) / 2,
            }
            for name in ("mae", "medae", "mape"):
                constants[name] = REGRESSION_METRICS[name].best_constant(
                    study.actual[train], study.weights(train)
                )
        times = [time for part in self._drawn for side, time, _ in part.ends if side == 0]
        slices = (*sampled.slices, *sampled.named_slices)
        return Questions(
            study.scored.actual.mean(), constants, slices, self._settings.time, max(times, default=np.nan)
        )

    def _period(self, side: int) -> Period | None:
        ends = sorted(end for part in self._drawn for end in part.ends if end[0] == side)
        return Period(first=ends[0][2], last=ends[-1][2]) if ends else None

    def _notes(self, study: Study, test_rows: int) -> list[str]:
        notes = [f"Read in {len(self._plan.pieces):,} partitions.", *self._plan.notes]
        if not self._is_whole:
            # The bound of Dvoretzky, Kiefer and Wolfowitz, at 95%.
            bound = 100 * 1.36 / len(study.split.test) ** 0.5
            medians = (
                "It holds every test row."
                if len(study.split.test) == test_rows
                else f"MedAE and other medians, quantiles and histograms are within {bound:.2g} percentiles of "
                "the whole's, 95 times in 100."
            )
            notes.append(
                "Metrics (except MedAE), bias, cost, slice totals, the worst rows and declared twins use every row. "
                f"All else, any fitting included, uses a random sample of {len(study.table):,} rows. {medians}"
            )
        return notes


def _merge(first: _Scored, second: _Scored) -> _Scored:
    return first[0] + second[0] if first[0] and second[0] else first[0] or second[0], first[1] + second[1]


def _time_blocks(study: Study) -> Floats | None:
    """Cuts between blocks of time, if the sample's errors were resampled by those."""
    scored, time = study.scored, study.settings.time
    by_group = study.groups is not None and np.array_equal(scored.resampler.units, study.groups[scored.rows])
    if time is None or by_group:
        return None
    count = min(scored.resampler.unit_count, POOLS)
    cuts = np.unique(
        np.quantile(study.table.numbers(time)[scored.rows], np.arange(1, count) / count, method="higher")
    )
    # Many rows at each of a few times, with errors that do not hang together, are better drawn one by one.
    return cuts if len(cuts) >= min(count, 40) // 2 else None
