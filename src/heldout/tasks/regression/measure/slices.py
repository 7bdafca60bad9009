"""Slices of the test rows in which a regression's errors lean one way, or scatter more widely."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.once import settled
from heldout.measure.study import Study
from heldout.measure.summed import Summary
from heldout.measure.wrong.slice_figures import Selection, meeting
from heldout.measure.wrong.slice_space import MEAN_BAR, Candidate, cautious_error, space_to_search
from heldout.measure.wrong.slices import SliceSearch
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.slices import Slice
from heldout.stats import weighted
from heldout.stats.intervals import Resampler
from heldout.stats.slice_search import Binned, Found, find_slices, ranks
from heldout.tasks.regression.measure.error_growth import has_errors, measure_error_growth, prediction_sizes

_SMALLEST_BIAS = 0.3  # in standard deviations of the errors
_SMALLEST_RATIO = 1.25
_STRATUM_ROWS = 40
# A step this clear, with no trend on either side of it, is a slice and not growth. Both in standard errors.
_CLEAR_STEP, _NO_TREND = 7.5, 2.5


class NumericWeakness(NamedTuple):
    spread_ratio: float | None  # None where it is the bias that stands out
    size_ratio: float | None = None

    def summarise(self, study: Study, selection: Selection) -> Summary:
        return {}

    def told(self, piece: Slice, sums: Summary, squared_error: float) -> Slice:
        ratio, piece = self.spread_ratio, piece.model_copy(update={"size_ratio": self.size_ratio})
        return _by_bias(piece, squared_error) if ratio is None else _by_error(piece, ratio)


@settled
def _candidates(study: Study) -> list[Candidate]:
    if study.settings.quantile:
        raise CannotMeasureError("A quantile's errors lean by design; `biased-errors` judges its slices.")
    if not has_errors(study):
        return []
    space, scored = space_to_search(study), study.scored
    search = _Search(space.columns, scored.resampler.within(space.positions))
    # A busy series is not weak for being busy.
    scales = study.past.sizes[scored.rows[space.positions]] if study.past else None
    errors = scored.errors[space.positions] / (1 if scales is None else scales)
    biased = search.biased(errors)
    misses = _misses(errors, biased)
    noisy, strata = search.noisy(misses), None
    growth = measure_error_growth(study)
    if noisy and growth and (growth.grows or (growth.correlation.low or 0) > 0):
        sizes = prediction_sizes(study)[space.positions] / (1 if scales is None else scales)
        if not _is_step(noisy[0], misses, sizes):
            strata = ((ranks(sizes) + 0.5) * max(2, len(sizes) // _STRATUM_ROWS)).astype(np.int64)
            noisy = search.noisy(misses, strata)
    ratios = [search.spread_ratio(misses, found.inside, ~found.inside, strata) for found in noisy]
    return [
        Candidate(
            meeting(study, space.conditions(found)),
            found.inside,
            NumericWeakness(ratio, _size_ratio(scales, found.inside)),
        )
        for found, ratio in zip([*biased, *noisy], [*[None] * len(biased), *ratios], strict=True)
    ]


def _size_ratio(scales: Floats | None, inside: Bools) -> float | None:
    return (
        None if scales is None else float(np.mean(scales[inside] ** 2) / np.mean(scales[~inside] ** 2)) ** 0.5
    )


@dataclass(frozen=True)
class _Search:
    columns: list[Binned]
    resampler: Resampler

    @property
    def weights(self) -> Floats:
        weights = self.resampler.weights
        return np.ones(len(self.resampler.units)) if weights is None else weights

    def biased(self, errors: Floats) -> list[Found]:
        smallest = _SMALLEST_BIAS * weighted.variance(errors, self.weights) ** 0.5

        def matters(found: Found, left: Bools) -> bool:
            sides = [left & found.inside, left & ~found.inside]
            if not all(side.any() for side in sides):
                return False
            ours, theirs = (weighted.mean(errors, self.weights * side) for side in sides)
            inside, outside = (side / weighted.mean(side, self.weights) for side in sides)
            error = cautious_error(
                self.resampler, found.sign * (inside * (errors - ours) - outside * (errors - theirs))
            )
            # Rows that escape the bias of the others are no weak slice.
            leans = found.sign * ours > max(smallest, abs(theirs))
            return leans and found.sign * (ours - theirs) > max(smallest, MEAN_BAR * found.bar * error)

        return find_slices(self.columns, errors, self.resampler.units, matters, signs=(1, -1))

    def noisy(self, misses: Floats, strata: Ints | None = None) -> list[Found]:
        def matters(found: Found, left: Bools) -> bool:
            return (
                self.spread_ratio(misses, left & found.inside, left & ~found.inside, strata) > _SMALLEST_RATIO
            )

        return find_slices(self.columns, misses, self.resampler.units, matters, strata=strata)

    def spread_ratio(self, misses: Floats, inside: Bools, outside: Bools, strata: Ints | None) -> float:
        """The root mean square inside over that outside, pooled over strata as a Mantel-Haenszel ratio is."""
        layers = np.zeros(len(misses), np.int64) if strata is None else strata
        our_weight, their_weight, ours, theirs = (
            np.bincount(layers, self.weights * values * side)
            for values in (1, misses**2)
            for side in (inside, outside)
        )
        totals = np.where(ours + theirs > 0, ours + theirs, 1)
        above, below = (ours * their_weight / totals).sum(), (theirs * our_weight / totals).sum()
        # The other rows may have no error at all, and a report holds no infinity.
        return float(np.sqrt(above / max(below, 1e-12 * above))) if above else 1.0


def _misses(errors: Floats, biased: list[Found]) -> Floats:
    """The size of each error without the bias that is already known, so that it is not found again."""
    centres = np.full(len(errors), np.nan)
    for found in reversed(biased):
        centres[found.inside] = np.median(errors[found.inside])
    rest = np.isnan(centres)
    if rest.any():
        centres[rest] = np.median(errors[rest])
    return np.asarray(np.abs(errors - centres))


def _is_step(found: Found, misses: Floats, sizes: Floats) -> bool:
    trends = [
        12 * (ranks(misses[side]) @ ranks(sizes[side])) / np.sqrt(side.sum())
        for side in (found.inside, ~found.inside)
    ]
    return found.score > _CLEAR_STEP and bool(max(trends) < _NO_TREND)


def _by_bias(s: Slice, squared_error: float) -> Slice:
    assert s.bias is not None
    assert s.other_bias is not None
    excess = s.row_share * (1 - s.row_share) * (s.bias - s.other_bias) ** 2 / squared_error
    return s.model_copy(update={"weak_by": "bias", "excess_share": excess})


def _by_error(s: Slice, ratio: float) -> Slice:
    assert s.error_share is not None
    excess = max(0.0, (s.error_share - s.row_share) / (1 - s.row_share))
    return s.model_copy(update={"weak_by": "error", "excess_share": excess, "spread_ratio": ratio})


def _weakness_of(piece: Slice) -> NumericWeakness:
    return NumericWeakness(piece.spread_ratio, piece.size_ratio)


SLICES = SliceSearch(_candidates, _weakness_of)
