"""What is done with each partition, wherever it runs. Only summaries and the sample come back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from heldout._arrays import Floats, Ints
from heldout.jobs.loading import check_numbers, check_weights
from heldout.jobs.partitions.likeness import Likeness
from heldout.jobs.partitions.split_rule import Bits, SplitRule, chances
from heldout.jobs.partitions.twin_counts import key_buckets
from heldout.jobs.prepare import usable_rows
from heldout.measure.examples import shown_cell
from heldout.measure.sampler import Sampler
from heldout.measure.study import Study, can_be_scored
from heldout.measure.summed import Summary, Summed
from heldout.measure.task import Measuring
from heldout.measure.whole import Whole
from heldout.models.portable import Portable
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import Settings
from heldout.split.folds import Fold
from heldout.split.plan import Split
from heldout.stats.intervals import POOLS
from heldout.tables.clock import Clock
from heldout.tables.digest import digest
from heldout.tables.partitions import Partition, typed
from heldout.tables.table import Table

_TIMES_SURVEYED = 200


@dataclass(frozen=True)
class Piece:
    partition: Partition
    index: int
    is_test: bool  # it is from the user's own test table
    drawn: Bits | None = None
    start: int = 0  # how many usable rows come before it


class Survey(NamedTuple):
    rows: int  # that are usable
    dropped: Counter[str]
    times: Floats  # evenly spaced quantiles
    labels: Counter[Any]


class Rows(NamedTuple):
    frame: pl.DataFrame  # as stored
    marks: pl.DataFrame  # for each row its piece, its number there, and its side: 0 for training, 1 for test


def sides_of(fold: Fold, rows: int) -> Ints:
    """For each row, 0 in training, 1 in the test, and -1 in neither."""
    side = np.full(rows, -1)
    side[fold.train], side[fold.test] = 0, 1
    return side


def rows_of(frame: pl.DataFrame, table: Table, piece: Piece, rows: Ints, sides: Ints) -> Rows:
    marks = {"piece": np.full(len(rows), piece.index), "number": table.places.number[rows], "side": sides}
    return Rows(frame[rows], pl.DataFrame(marks))


class Drawn(NamedTuple):
    """A partition's part of the sample, and what must be known of all its rows before any is scored."""

    rows: Rows
    piece: int
    label: str
    train_rows: int
    stand_ins: dict[str, tuple[Floats, Floats]]  # by metric, for the training rows in its best constant
    test_weight: float
    test_total: Floats  # of the test rows' weighted targets
    ends: list[tuple[int, float, str]]  # each side's first and last time, with its spelling
    in_gap: int  # how many rows are on neither side
    used: frozenset[str]  # the settings that had a say in reading it
    digest: str


@dataclass(frozen=True)
class Passes:
    settings: Settings
    task: Measuring
    inputs: tuple[str, ...]
    rule: SplitRule
    clock: Clock | None = None  # how to read the time column, where one partition may not show it

    def survey(self, piece: Piece) -> Survey:
        frame, table, dropped = self.load(piece, whole=False)
        labels = self.task.count_labels(table, self.settings.target or "") if table else Counter()
        return Survey(len(frame), dropped, _spaced(self._times(table)), labels)

    def times_between(
        self, low: float, high: float, piece: Piece, *, is_exact: bool
    ) -> tuple[int, Floats, Floats | Ints]:
        """How many rows come before `low`, and the times from there to `high` with their numbers of rows."""
        times = self._times(self.load(piece, whole=False)[1])
        within = times[(low <= times) & (times <= high)]
        if is_exact:
            return int((times < low).sum()), *np.unique(within, return_counts=True)
        return int((times < low).sum()), *standing_for(_spaced(within), len(within))

    def _times(self, table: Table | None) -> Floats:
        return table.numbers(self.settings.time) if table and self.settings.time else np.empty(0)

    def keys(self, likeness: Likeness, buckets: int, piece: Piece) -> list[pl.DataFrame]:
        _, table, _ = self.load(piece, whole=likeness.columns != self.settings.same)
        assert table is not None
        return key_buckets(table, self.fold(table, piece), likeness, buckets)

    def side_rows(self, piece: Piece) -> tuple[int, int]:
        _, table, _ = self.load(piece, whole=False)
        assert table is not None
        train, test = self.fold(table, piece)
        return len(train), len(test)

    def draw(self, shares: tuple[float, float], keys: tuple[str, ...], piece: Piece) -> Drawn:
        frame, table, _ = self.load(piece, whole=True)
        assert table is not None
        train, test = fold = self.fold(table, piece)
        side, study = sides_of(fold, len(table)), self.study(table, fold)
        chance = chances(table, keys, self.settings.seed + 1, piece.start)
        kept = np.flatnonzero((chance < np.take(shares, side)) & (side >= 0))
        target, weights = study.actual[train], study.weights(train)
        constants = {name: metric.constant for name, metric in self.task.metrics.items() if len(train)}
        stand_ins = {
            each: each.stand_ins(target, weights) for each in set(constants.values()) if each.adds_up
        }
        for column in self.settings.prediction_columns if len(test) else ():
            test = test[can_be_scored(table.numbers(column)[test])]
        counts = np.ones(len(test)) if (given := study.weights(test)) is None else given
        return Drawn(
            rows_of(frame, table, piece, kept, side[kept]),
            piece.index,
            table.places.labels[0],
            len(train),
            {name: stand_ins[each] for name, each in constants.items() if each.adds_up},
            counts.sum(),
            np.asarray(counts @ study.actual[test]),
            list(_ends(table, self.settings.time, fold)) if self.settings.time else [],
            int((side < 0).sum()),
            table.used,
            digest(table),
        )

    def score(
        self,
        model: Portable | None,
        measures: Sequence[Summed[Any]],
        whole: Whole,
        blocks: Floats | None,
        piece: Piece,
    ) -> Summary:
        """Each measure's summary by its position, and counts of the rows. `blocks` are cuts in time to resample by."""
        settings, (_, table, _) = self.settings, self.load(piece, whole=True)
        assert table is not None
        test = self.fold(table, piece).test
        if not len(test):
            return {}
        column = next(iter(settings.prediction_columns), "")
        predicted = (
            model.predict(table, test) if model else self.task.predictions(table, column, test, settings)
        )
        if blocks is None:
            chance = chances(table, settings.same, settings.seed + 2, piece.start)
            pools = (chance * POOLS).astype(np.int64) % POOLS
        else:
            pools = np.searchsorted(blocks, table.numbers(settings.time or ""), side="right")
        study = replace(self.study(table, Fold(test[:0], test)), whole=whole, pools=pools).with_predictions(
            predicted
        )
        with np.errstate(all="ignore"):
            summaries = {
                at: measure.summarise(study)
                for at, measure in enumerate(measures)
                if len(study.split.test) or measure.counts_lost_rows
            }
        return {"scored": len(study.split.test), "lost": len(study.lost), "summaries": summaries}

    def study(self, table: Table, fold: Fold) -> Study:
        split, sampler = Split(self.rule.kind, (fold,)), Sampler(self.settings.seed)
        return Study(
            settings=self.settings,
            table=table,
            split=split,
            inputs=self.inputs,
            sampler=sampler,
            task=self.task,
        )

    def fold(self, table: Table, piece: Piece) -> Fold:
        strata = None if piece.drawn is None else self.task.strata(table, self.settings.target or "")
        return self.rule.fold(table, piece.start, is_test=piece.is_test, drawn=piece.drawn, strata=strata)

    def load(self, piece: Piece, *, whole: bool) -> tuple[pl.DataFrame, Table | None, Counter[str]]:
        """The usable rows, as stored and as typed, and the counts of the others."""
        settings, partition = self.settings, piece.partition
        named = (settings.target, settings.time, settings.weight, settings.split_column, *settings.same)
        frame = partition.read(
            None if whole or settings.drop_missing else list(dict.fromkeys(filter(None, named)))
        )
        if frame.is_empty():
            return frame, None, Counter()
        table = typed(
            frame, partition.places(len(frame)), partition.label, settings, settings.time, self.clock
        )
        self._check_types(table)
        check_weights(table, settings)
        usable = usable_rows(table, settings, self.inputs)
        if usable.kept.all():
            return frame, table, usable.dropped
        rows = np.flatnonzero(usable.kept)
        return frame[rows], table.take(rows), usable.dropped

    def _check_types(self, table: Table) -> None:
        checks = dict.fromkeys(("target", "prediction", "baseline"), self.task.check) | {
            "weight": check_numbers
        }
        for setting, check in checks.items():
            name = getattr(self.settings, setting)
            if name in table.types and table.column(name).count():
                try:
                    check(table, setting, name)
                except HeldoutError as error:
                    raise HeldoutError(f"The partition {table.source} cannot be used. {error}") from None


def _spaced(times: Floats) -> Floats:
    return np.quantile(times, np.linspace(0, 1, _TIMES_SURVEYED), method="nearest") if len(times) else times


def standing_for(quantiles: Floats, rows: int) -> tuple[Floats, Floats]:
    """Evenly spaced quantiles, with the number of rows that each stands for."""
    return quantiles, np.full(len(quantiles), rows / _TIMES_SURVEYED)


def _ends(table: Table, time: str, fold: Fold) -> Iterator[tuple[int, float, str]]:
    for side, rows in enumerate(fold):
        times = table.numbers(time)[rows]
        for at in (times.argmin(), times.argmax()) if len(rows) else ():
            yield side, times[at], shown_cell(table, rows[at], time)
