"""The audit of data that stays on disk or on a cluster.

A random sample goes through the ordinary audit. The measurements that can be summed also get a summary of every
row, which is made a partition at a time. Twins, which that sample parts, are measured in samples of whole groups.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from heldout._arrays import Floats
from heldout.jobs.loading import dropped_notes
from heldout.jobs.partitions.likeness import Likeness
from heldout.jobs.partitions.plan import Plan
from heldout.jobs.partitions.sample import draw_sample
from heldout.jobs.partitions.things import Search, find_things, likeness_of
from heldout.jobs.partitions.twin_counts import count_twins, merge_twins
from heldout.jobs.partitions.twin_stages import with_things
from heldout.jobs.progress import Step
from heldout.jobs.stages import run_stages
from heldout.jobs.workers import Workers
from heldout.measure.honest.discovery import groupings
from heldout.measure.stage import Stage
from heldout.measure.study import Study
from heldout.measure.summed import Summed, merged
from heldout.measure.whole import TwinCounts, Whole
from heldout.models.portable import portable
from heldout.schema import words
from heldout.schema.data import Period
from heldout.schema.exceptions import HeldoutError
from heldout.split.unused import setting_notes
from heldout.stats.intervals import POOLS
from heldout.tables.digest import joined
from heldout.tables.unused import unused_reading

SAMPLE_CELLS = 4_000_000
_KEYS_A_BUCKET = 2_000_000
_SMALL_THING = 100  # rows; a sample takes such things whole, or it would lose their twins


class PartitionedAudit:
    def __init__(self, plan: Plan, workers: Workers, step: Step) -> None:
        self._plan, self._workers, self._step = plan, workers, step
        self._settings = plan.passes.settings
        step("Looking for twins")
        self._twins = self._count(Likeness(self._settings.same, is_key=True)) if self._settings.same else None
        step("Drawing a sample")
        is_small = self._twins is not None and self._twins.largest_group <= _SMALL_THING
        size = SAMPLE_CELLS / max(plan.columns, 10)
        self._is_whole = size >= plan.rows
        self._sample, self._drawn = draw_sample(plan, workers, size, self._settings.same if is_small else ())

    def sample(self) -> Study:
        """The study of the sample, split as the whole is."""
        return self._sample

    def complete(
        self, study: Study, stages: Sequence[Stage], predicted: Callable[[Study], Study]
    ) -> tuple[Study, tuple[Stage, ...]]:
        """The sample's study with the summaries of every row, and the stages with the twins that it parts.

        `predicted` gives another sample its predictions, as this one got them.
        """
        if study.failure:
            raise HeldoutError(study.failure)
        self._step("Drawing whole groups")
        search = Search([], [])
        if not self._is_whole and len(study.split.train):
            with np.errstate(all="ignore"):  # as in every stage
                search = find_things(self._plan, self._workers, study, self._drawn, predicted)
        # Only now does the task know the form of the predictions, and so the verdict's metric.
        whole, passes = (
            self._whole(study, search),
            replace(self._plan.passes, task=study.task, settings=study.settings),
        )
        study = replace(study, whole=whole)
        summed = {stage.field: stage.measure for stage in stages if isinstance(stage.measure, Summed)}
        # A trial on the sample settles what each partition is asked, and shows which stages do not apply.
        trial = [Stage(field, "", measure.summarise) for field, measure in summed.items()]
        measures = [summed[field] for field in run_stages(trial, study, lambda _: None)["stages"]]
        self._step("Scoring every row")
        model = portable(study.model, study.table, passes.inputs) if study.model else None
        work = partial(passes.score, model, measures, whole, _time_blocks(study))
        scored = self._workers.fold(work, self._plan.pieces, merged)
        has_gap = any(part.in_gap for part in self._drawn)
        notes = (
            *self._notes(study, scored["scored"]),
            *search.notes,
            *dropped_notes(self._plan.dropped),
            *study.table.notes,
            *unused_reading(self._settings, self._plan.used.union(*(part.used for part in self._drawn))),
            *setting_notes(study.table, self._settings, passes.rule.kind, has_gap=has_gap),
        )
        summaries = {measure: scored["summaries"][at] for at, measure in enumerate(measures)}
        whole = replace(
            whole,
            test_rows=scored["scored"],
            lost_rows=scored["lost"],
            notes=tuple(dict.fromkeys(notes)),
            summaries=summaries,
        )
        things = [thing._replace(study=replace(thing.study, whole=whole)) for thing in search.things]
        return replace(study, whole=whole), with_things(stages, things)

    def _count(self, likeness: Likeness) -> TwinCounts:
        buckets = max(2, math.ceil(self._plan.rows / _KEYS_A_BUCKET))
        scatter = partial(self._plan.passes.keys, likeness, buckets)
        return merge_twins(self._workers.shuffle(scatter, self._plan.pieces, count_twins, buckets))

    def _whole(self, study: Study, search: Search) -> Whole:
        """As far as it is known before every row is scored."""
        drawn = self._drawn
        weight, total = (
            sum(part.test_weight for part in drawn),
            np.sum([part.test_total for part in drawn], axis=0),
        )
        stand_ins = {
            name: map(
                np.concatenate, zip(*(part.stand_ins[name] for part in drawn if part.stand_ins), strict=True)
            )
            for name in {name for part in drawn for name in part.stand_ins}
        }
        twins = {thing.route: self._count(thing.likeness) for thing in search.things}
        if self._twins:
            twins["declared", self._settings.twin_columns] = self._twins
        for found in () if self._is_whole or not len(study.split.train) else groupings(study):
            if found.source == "copies" and ("copies", found.columns) not in twins:
                twins["copies", found.columns] = self._count(likeness_of(study, found))
        times = [time for part in drawn for side, time, _ in part.ends if side == 0]
        return Whole(
            rows=self._plan.rows,
            train_rows=sum(part.train_rows for part in drawn),
            test_rows=len(study.split.test),
            lost_rows=len(study.lost),
            dropped=self._plan.dropped,
            train_period=self._period(0),
            test_period=self._period(1),
            last_training_time=max(times, default=np.nan),
            test_mean=total / weight,
            stand_ins={name: (values, weights) for name, (values, weights) in stand_ins.items()},
            twins=twins,
            digest=joined(part.digest for part in sorted(drawn, key=lambda part: part.piece)),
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
            sampled = [metric.label for metric in study.task.metrics.values() if not metric.kind.adds_up]
            notes.append(
                f"Metrics (except {words.listing(sampled)}), bias, cost, slice totals, the worst rows and "
                "declared twins use every row. "
                f"All else, any fitting included, uses a random sample of {len(study.table):,} rows. {medians}"
            )
        return notes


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
