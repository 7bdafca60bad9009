"""Slices of the test rows in which a regression's errors lean one way, or scatter more widely."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.once import settled
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.error_growth import has_errors, measure_error_growth, prediction_sizes
from heldout.measure.wrong.slice_figures import Selection, finish_slice, meeting, summarise_slice
from heldout.measure.wrong.slice_space import MEAN_BAR, cautious_error, slice_space
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.slices import Slice
from heldout.stats import weighted
from heldout.stats.intervals import Resampler
from heldout.stats.slice_search import Binned, Found, find_slices, overlaps, ranks

_SMALLEST_BIAS = 0.3  # in standard deviations of the errors
_SMALLEST_RATIO = 1.25
_SMALLEST_EXCESS = 0.005  # of the squared error
_STRATUM_ROWS = 40
# A step this clear, with no trend on either side of it, is a slice and not growth. Both in standard errors.
_CLEAR_STEP, _NO_TREND = 7.5, 2.5


class _Candidate(NamedTuple):
    selection: Selection
    searched: Bools  # its rows among those that were searched
    spread_ratio: float | None  # None where it is the bias that stands out


def _summarise(study: Study) -> Summary:
    summary: Summary = {
        at: summarise_slice(study, each.selection) for at, each in enumerate(_candidates(study))
    }
    return summary | {"squared": study.tallying.tally(study.scored.errors**2)}


def _finish(study: Study, summary: Summary) -> tuple[Slice, ...]:
    slices = []
    for at, (selection, searched, ratio) in enumerate(_candidates(study)):
        piece = finish_slice(study, selection, summary[at])
        slices.append(
            (searched, _by_bias(piece, summary["squared"].mean) if ratio is None else _by_error(piece, ratio))
        )
    kept: list[tuple[Bools, Slice]] = []
    for searched, piece in sorted(slices, key=lambda pair: -(pair[1].excess_share or 0)):
        is_new = not any(overlaps(searched, other) for other, _ in kept)
        if is_new and (piece.excess_share or 0) >= _SMALLEST_EXCESS:
            kept.append((searched, piece))
    return tuple(piece for _, piece in kept)


measure_slices = Summed(_summarise, _finish)


def slice_again(study: Study, piece: Slice, rounds: int) -> Slice:
    """A weak slice's figures in another study, which tests every row once a round."""
    selection = meeting(study, piece.conditions)
    again = finish_slice(study, selection, summarise_slice(study, selection))
    again = again.model_copy(update={"rows": again.rows // rounds})
    if piece.spread_ratio is None:
        return _by_bias(again, weighted.mean(study.scored.errors**2, study.scored.weights))
    return _by_error(again, piece.spread_ratio)


@settled
def _candidates(study: Study) -> list[_Candidate]:
    if not has_errors(study):
        return []
    space, scored = slice_space(study), study.scored
    if not space.menus:
        raise CannotMeasureError("No column of numbers, categories or times tells the test rows apart.")
    search = _Search(space.columns, scored.resampler.within(space.positions))
    errors = scored.errors[space.positions]
    biased = search.biased(errors)
    misses = _misses(errors, biased)
    noisy, strata = search.noisy(misses), None
    growth = measure_error_growth(study)
    if noisy and growth and (growth.grows or (growth.correlation.low or 0) > 0):
        sizes = prediction_sizes(study)[space.positions]
        if not _is_step(noisy[0], misses, sizes):
            strata = ((ranks(sizes) + 0.5) * max(2, len(sizes) // _STRATUM_ROWS)).astype(np.int64)
            noisy = search.noisy(misses, strata)
    ratios = [search.spread_ratio(misses, found.inside, ~found.inside, strata) for found in noisy]
    return [
        _Candidate(meeting(study, space.conditions(found)), found.inside, ratio)
        for found, ratio in zip([*biased, *noisy], [*[None] * len(biased), *ratios], strict=True)
    ]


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
