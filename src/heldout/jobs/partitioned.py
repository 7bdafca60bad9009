"""The audit of data that stays on disk or on a cluster.

A random sample goes through the ordinary audit. Then every row is scored, a partition at a time, and the figures
that can be summed take the place of the sample's.
"""

import math
from collections import Counter
from functools import partial

import numpy as np
import polars as pl

from heldout._arrays import Floats
from heldout.jobs.loading import check_numbers, dropped_notes
from heldout.jobs.partitioned_plan import Plan
from heldout.jobs.progress import Step
from heldout.jobs.workers import Workers
from heldout.match import twin_groups
from heldout.measure.partitioned.exact import exact_fields
from heldout.measure.partitioned.scores import Questions, Scores
from heldout.measure.partitioned.totals import POOLS
from heldout.measure.partitioned.twins import TwinCounts, count_twins, merge_twins
from heldout.measure.study import Study
from heldout.models.portable import portable
from heldout.schema.audit import Measurements
from heldout.schema.data import Period, Sampled
from heldout.schema.errors import HeldoutError
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.stats.regression import REGRESSION_METRICS
from heldout.tables.partitions import typed
from heldout.tables.table import Places

SAMPLE_CELLS = 4_000_000
_KEYS_A_BUCKET = 2_000_000
_SMALL_THING = 100  # rows; a sample takes such things whole, or it would lose their twins


class PartitionedAudit:
    def __init__(self, plan: Plan, workers: Workers, step: Step) -> None:
        self._plan, self._workers, self._step = plan, workers, step
        self._settings = plan.passes.settings
        self._twins = self._count_twins()
        step("Drawing a sample")
        is_small = self._twins is not None and self._twins.largest_group <= _SMALL_THING
        share = min(1.0, SAMPLE_CELLS / max(plan.columns, 10) / plan.rows)
        self._is_whole = share == 1
        self._drawn = workers.map(
            partial(plan.passes.draw, share, self._settings.same if is_small else ()), plan.pieces
        )

    def sample(self) -> Study:
        """The study of the sample, split as the whole is."""
        drawn, settings = self._drawn, self._settings
        sides = np.concatenate([part.sides for part in drawn])
        if not (sides == 1).any():
            raise HeldoutError(
                "The split leaves no test rows, or too few to sample. Check `split` and `test_from`."
            )
        source = np.repeat(np.arange(len(drawn)), [len(part.sides) for part in drawn])
        places = Places(
            tuple(part.places.labels[0] for part in drawn),
            source,
            np.concatenate([p.places.number for p in drawn]),
        )
        frame = pl.concat([part.frame for part in drawn], how="diagonal_relaxed")
        table = typed(frame, places, self._plan.source, settings, settings.time)
        check_numbers(table, settings)
        split = Split(
            self._plan.passes.rule.kind, (Fold(np.flatnonzero(sides == 0), np.flatnonzero(sides == 1)),)
        )
        groups = twin_groups(table, settings.same, {}) if settings.same else None
        return Study(settings, table, split, self._plan.passes.inputs, groups)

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
        dropped = self._plan.dropped + Counter({"no prediction": unscored})
        notes = (
            *self._notes(study),
            *dropped_notes(dropped),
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

    def _notes(self, study: Study) -> list[str]:
        notes = [f"Read in {len(self._plan.pieces):,} partitions."]
        if not self._is_whole:
            # The bound of Dvoretzky, Kiefer and Wolfowitz, at 95%.
            bound = 100 * 1.36 / len(study.split.test) ** 0.5
            notes.append(
                "Metrics, bias, cost, slice totals, the worst rows and declared twins use every row. All else, "
                f"any fitting included, uses a random sample of {len(study.table):,} rows. Medians, quantiles and "
                f"histograms are within {bound:.2g} percentiles of the whole's, 95 times in 100."
            )
        return notes


def _merge(first: tuple[Scores | None, int], second: tuple[Scores | None, int]) -> tuple[Scores | None, int]:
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
