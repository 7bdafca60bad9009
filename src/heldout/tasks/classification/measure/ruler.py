"""How the misses of a classifier and of its clones are set against each other."""

import numpy as np

from heldout._arrays import Floats
from heldout._rows import sizes
from heldout.stats.intervals import Interval, Resampler
from heldout.stats.ruler import Ruler

_ROUNDING = 1e-6
_SAME = 0.01  # of the distance between the two kinds of clone
# Rows that tell the exposed clone from the honest one: so many if the model matches it in most, or in all.
_MOST, _FEWEST_IF_MOST, _FEWEST_IF_ALL = 0.75, 10, 4
_STANDARD_ERRORS = 1.96


class ClassRuler(Ruler):
    """All clones are sure of most rows, and right. What sets them apart lies in the few others."""

    def amounts(self, misses: Floats) -> Floats:
        """The root lets a row that is merely in doubt count beside one that is plainly wrong."""
        return np.sqrt(sizes(misses.clip(-1, 1)))

    def gain(self, ours: Floats, clone: Floats, resampler: Resampler) -> Interval:
        """The interval is that of the difference. A ratio's would be sure of 100% on one lucky row."""
        leads = self.amounts(clone) - self.amounts(ours)
        whole = np.average(self.amounts(clone), weights=resampler.weights) or 1
        lead = float(np.average(leads, weights=resampler.weights))
        margin = _STANDARD_ERRORS * resampler.standard_error(leads)
        return Interval(lead, lead - margin, lead + margin).scaled(1 / float(whole)).clipped(highest=1)

    def equals_honest(self, ours: Floats) -> bool:
        return bool(sizes(ours - self.honest).max() <= _ROUNDING)

    def equals_exposed(self, ours: Floats, exposed: Floats) -> bool:
        """Any good model may share its right answers, so only its doubts and mistakes tell."""
        apart = sizes(self.honest - exposed)
        is_same = sizes(ours - exposed) <= _SAME * apart + _ROUNDING**2
        tells = (apart > _ROUNDING) & (sizes(exposed) > _SAME * apart)
        if is_same.all():
            return bool(tells.sum() >= _FEWEST_IF_ALL)
        return bool(tells.sum() >= _FEWEST_IF_MOST and is_same[tells].mean() >= _MOST)

    def _typical(self, misses: Floats) -> float:
        return self.error(misses)
