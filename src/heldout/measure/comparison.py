"""Two models' predictions for the same test rows, set against each other."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from heldout._arrays import Floats, Ints
from heldout.measure.honest.discovery import groupings
from heldout.measure.study import Study, estimate
from heldout.measure.wrong.cost import costs_of
from heldout.measure.wrong.error_by_period import periods_of_test
from heldout.measure.wrong.named_slices import named_selections
from heldout.measure.wrong.slice_figures import Selection, meeting
from heldout.measure.wrong.slice_space import worse_slices
from heldout.schema.base import Estimate
from heldout.schema.compare import PeriodStanding, Standing
from heldout.schema.exceptions import HeldoutError
from heldout.schema.settings import CompareSettings
from heldout.schema.slices import SliceScores, WorseSlice
from heldout.stats.intervals import Resampler
from heldout.stats.metric import MEAN_DISTANCE
from heldout.stats.scores import UndefinedError


class Duel:
    """`study` holds the challenger's predictions. `units` label rows of the table that hang together."""

    def __init__(
        self, study: Study, settings: CompareSettings, champion: Floats, units: Sequence[Ints]
    ) -> None:
        scored = study.scored
        self._study, self._margin, self._units = study, settings.margin, units
        if settings.decide_by == "cost":
            # The gross cost is a mean absolute value, so it is scored as an MAE against zero.
            self._metric, self._actual = MEAN_DISTANCE, np.zeros(len(champion))
            self._sides = [settings.volume * costs_of(study, side) for side in (scored.predicted, champion)]
        else:
            self._metric, self._actual, self._sides = (
                study.metric,
                scored.actual,
                [scored.predicted, champion],
            )
        try:
            self._losses = np.nan_to_num(
                np.subtract(*(self._metric.loss(self._actual, side) for side in self._sides))
            )
            self._values(np.arange(len(champion)))
        except UndefinedError as undefined:
            label = study.metric.label
            raise HeldoutError(f"{label} cannot decide here. {undefined} Choose another `metric`.") from None

    @cached_property
    def _resampler(self) -> Resampler:
        """Rows may hang together in the difference of the losses even where the errors themselves do not."""
        study, scored = self._study, self._study.scored
        found = (Resampler(units[scored.rows], scored.weights, study.settings.seed) for units in self._units)
        choices = [study.resampler(scored.rows, self._losses), *found]
        return max(choices, key=lambda choice: choice.standard_error(self._losses))

    def standing(self) -> Standing:
        resampler = self._study.scored.resampler
        challenger, champion = (
            estimate(self._metric.interval(self._actual, side, resampler)) for side in self._sides
        )
        margin = float(self._margin.removesuffix("%"))
        share = abs(champion.value) / 100 if self._margin.endswith("%") else 1
        return Standing(champion=champion, challenger=challenger, margin=margin * share)

    def difference(self) -> Estimate:
        challenger, champion = self._sides
        return estimate(self._metric.difference(self._actual, challenger, champion, self._resampler))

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
        ours, theirs = (side[at] for side in self._sides)
        difference = self._metric.difference(self._actual[at], ours, theirs, self._resampler.within(at))
        weights = self._study.scored.weights
        return SliceScores(
            **selection.fields,
            rows=len(at),
            row_share=len(at) / len(self._actual) if weights is None else weights[at].sum() / weights.sum(),
            champion=champion,
            challenger=challenger,
            difference=estimate(difference),
        )

    def _values(self, at: Ints) -> list[float]:
        weights = self._study.weights(self._study.scored.rows[at])
        return [self._metric.value(self._actual[at], side[at], weights) for side in self._sides]


def known_units(study: Study) -> list[Ints]:
    """A promotion is unattended, so things that were only discovered count as well as declared ones."""
    return [grouping.groups for grouping in groupings(study)]
