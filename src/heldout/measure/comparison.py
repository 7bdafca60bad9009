"""Two models' predictions for the same test rows, set against each other."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.discovery import groupings
from heldout.measure.study import Study, estimate
from heldout.measure.wrong.cost import MeanCost, costs_of, gross
from heldout.measure.wrong.error_by_period import periods_of_test
from heldout.measure.wrong.named_slices import named_selections
from heldout.measure.wrong.slice_figures import Selection, meeting
from heldout.measure.wrong.slice_space import worse_slices
from heldout.schema.base import Estimate
from heldout.schema.compare import PeriodStanding, Standing
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import CompareSettings
from heldout.schema.slices import SliceScores, WorseSlice
from heldout.stats.intervals import Interval, Resampler
from heldout.stats.metric import MEAN, Metric
from heldout.stats.scores import Score, UndefinedError
from heldout.stats.tally import ByRow

_ALL = slice(None)
_FEWEST_SERIES = 12  # fewer are no sample of anything
_COST = Metric("Cost", "", lambda _, costs: costs, MEAN, MeanCost)  # with costs in the place of predictions


class _Side(NamedTuple):
    """One model in the quantity that decides. A classifier's metric holds its own cutoff."""

    metric: Metric
    actual: Floats
    predicted: Floats
    rows: Ints

    def score(self, by: ByRow, at: Ints | slice = _ALL) -> Score:
        return self.metric.on(self.rows[at]).score(self.actual[at], self.predicted[at], by)


def _side_of(study: Study, settings: CompareSettings) -> _Side:
    scored = study.scored
    if settings.decide_by == "metric":
        return _Side(study.metric.on(scored.rows), scored.actual, scored.predicted, scored.rows)
    costs = gross(study, settings.volume * costs_of(study, scored.predicted))
    return _Side(_COST, np.zeros(len(costs)), costs, scored.rows)


class Duel:
    """Both studies hold predictions for the same rows. `units` label rows of the table that hang together."""

    def __init__(
        self, study: Study, champion: Study, settings: CompareSettings, units: Sequence[Ints]
    ) -> None:
        self._study, self._champion, self.settings, self._units = study, champion, settings, units
        self._sides = [_side_of(each, settings) for each in (study, champion)]
        try:
            self._values(np.arange(len(study.scored.rows)))
        except UndefinedError as undefined:
            label = study.metric.label
            raise HeldoutError(f"{label} cannot decide here. {undefined} Choose another `metric`.") from None

    def between(self, study: Study, champion: Study, units: Sequence[Ints]) -> Self:
        """The same contest on other rows or predictions."""
        return type(self)(study, champion, self.settings, units)

    @cached_property
    def _losses(self) -> Floats:
        """By how much the challenger does worse in each row."""
        ours, theirs = (side.metric.loss(side.actual, side.predicted) for side in self._sides)
        return np.asarray(np.nan_to_num(ours - theirs))

    @cached_property
    def _parts(self) -> Floats:
        """Each row's part in the difference."""
        return self._losses

    @cached_property
    def _resampler(self) -> Resampler:
        """Rows may hang together in the difference of the losses even where the errors themselves do not."""
        study, scored = self._study, self._study.scored
        found = (Resampler(units[scored.rows], scored.weights, study.settings.seed) for units in self._units)
        choices = [study.resampler(scored.rows, self._parts), *found]
        return max(choices, key=lambda choice: choice.standard_error(self._parts))

    def standing(self) -> Standing:
        resampler, text = self._study.scored.resampler, self.settings.margin
        challenger, champion = (
            estimate(side.metric.interval(side.actual, side.predicted, resampler)) for side in self._sides
        )
        share = abs(champion.value) / 100 if text.endswith("%") else 1
        return Standing(
            champion=champion, challenger=challenger, margin=float(text.removesuffix("%")) * share
        )

    def difference(self) -> Estimate:
        return self._difference(self._resampler)

    def _difference(self, resampler: Resampler, at: Ints | slice = _ALL) -> Estimate:
        by = ByRow(resampler.weights, resampler)
        ours, theirs = (side.score(by, at) for side in self._sides)
        return estimate(self._paired(ours, theirs))

    def _paired(self, ours: Score, theirs: Score) -> Interval:
        return ours.difference(theirs)

    def worse_slices(self) -> tuple[WorseSlice, ...]:
        return tuple(
            piece.model_copy(update={"scores": self._scores(meeting(self._study, piece.conditions))})
            for piece in worse_slices(self._study, self._losses, self._resampler)
        )

    def slice_scores(self) -> tuple[SliceScores, ...]:
        """In the user's slices."""
        return tuple(filter(None, map(self._scores, named_selections(self._study))))

    def by_period(self) -> tuple[PeriodStanding, ...]:
        found = []
        for period, at in periods_of_test(self._study):
            with suppress(UndefinedError):
                challenger, champion = self._values(at)
                found.append(
                    PeriodStanding(**dict(period), rows=len(at), champion=champion, challenger=challenger)
                )
        return tuple(found)

    def _scores(self, selection: Selection) -> SliceScores | None:
        if not len(at := np.flatnonzero(selection.inside(self._study))):
            return None
        try:
            challenger, champion = self._values(at)
        except UndefinedError:
            return None
        weights, rows = self._study.scored.weights, len(self._study.scored.rows)
        return SliceScores(
            **selection.fields,
            rows=len(at),
            row_share=len(at) / rows if weights is None else weights[at].sum() / weights.sum(),
            champion=champion,
            challenger=challenger,
            difference=self._difference(self._resampler.within(at), at),
        )

    def _values(self, at: Ints) -> list[float]:
        weights = self._study.weights(self._study.scored.rows[at])
        return [side.score(ByRow(weights), at).value for side in self._sides]


def known_units(study: Study) -> list[Ints]:
    """A promotion is unattended, so things that were only discovered count as well as declared ones."""
    line = study.past and study.past.timeline
    series = [line.series] if line and line.series_count >= _FEWEST_SERIES else []
    return [*(grouping.groups for grouping in groupings(study)), *series]
