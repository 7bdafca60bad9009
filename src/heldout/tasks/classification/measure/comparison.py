"""Two classifiers' predictions for the same test rows, set against each other."""

from functools import cached_property

import numpy as np

from heldout._arrays import Floats
from heldout.measure.comparison import Duel
from heldout.measure.wrong.calls import calls_of, has_probabilities
from heldout.schema.slices import WorseSlice
from heldout.stats.intervals import Interval
from heldout.stats.paired import cautious_difference
from heldout.stats.scores import Score
from heldout.stats.tally import ByRow


class ClassDuel(Duel):
    @cached_property
    def _losses(self) -> Floats:
        """Unless both sides give probabilities, a row is lost by a wrong call."""
        studies = self._study, self._champion
        if self.settings.decide_by != "metric" or all(map(has_probabilities, studies)):
            return super()._losses
        ours, theirs = (calls.wrong for calls in map(calls_of, studies) if calls)
        return ours.astype(np.float64) - theirs

    @cached_property
    def _parts(self) -> Floats:
        """Few metrics of classes are means of a loss."""
        ours, theirs = (side.score(ByRow(self._study.scored.weights)).shares for side in self._sides)
        return self._losses if ours is None or theirs is None else ours - theirs

    def _paired(self, ours: Score, theirs: Score) -> Interval:
        return cautious_difference(ours, theirs)

    def worse_slices(self) -> tuple[WorseSlice, ...]:
        """A loss may be higher only by the cutoff, or in rows that happen to lack a rare class."""
        return tuple(filter(self._is_surely_worse, super().worse_slices()))

    def _is_surely_worse(self, piece: WorseSlice) -> bool:
        """In the quantity that decides."""
        if piece.scores is None:
            return False
        difference = piece.scores.difference
        if self._sides[0].metric.higher_is_better:
            return (difference.high or 0) < 0
        return (difference.low or 0) > 0
