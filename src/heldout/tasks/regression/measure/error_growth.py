"""Whether the errors of a regression grow with the size of the prediction."""

import numpy as np

from heldout._arrays import Floats
from heldout.measure.once import once
from heldout.measure.study import Study, estimate
from heldout.measure.wrong.slice_space import check_enough_rows, search_sample
from heldout.schema.slices import ErrorGrowth
from heldout.stats import weighted
from heldout.stats.slice_search import ranks

_SURE = 3.3  # standard errors
_WORTH_SAYING = 1.25
_ROUNDING = 1e-9


def measure_error_growth(study: Study) -> ErrorGrowth | None:
    """None where the predictions do not vary or the errors are only rounding."""
    return _growth(study)


@once
def prediction_sizes(study: Study) -> Floats:
    """The predictions, or their distances from zero if the errors follow those more closely."""
    scored, sample = study.scored, search_sample(study)
    if scored.predicted.min() >= 0:
        return scored.predicted
    misses = _miss_ranks(scored.errors[sample])
    return max(scored.predicted, np.abs(scored.predicted), key=lambda sizes: ranks(sizes[sample]) @ misses)


def has_errors(study: Study) -> bool:
    """Whether the errors vary by more than rounding. Raises if there are too few rows to divide."""
    scored = study.scored
    check_enough_rows(study)
    return bool(np.ptp(scored.errors) > _ROUNDING * np.abs(scored.actual).max())


def _miss_ranks(errors: Floats) -> Floats:
    return ranks(np.abs(errors - np.median(errors)))


@once
def _growth(study: Study) -> ErrorGrowth | None:
    if not has_errors(study):
        return None
    scored, sample, sizes = study.scored, search_sample(study), prediction_sizes(study)
    size_ranks, miss_ranks = ranks(sizes[sample]), _miss_ranks(scored.errors[sample])
    if not (scale := size_ranks.std() * miss_ranks.std()):
        return None
    products, resampler = size_ranks * miss_ranks / scale, scored.resampler.within(sample)
    correlation = resampler.mean(products).clipped(-1, 1)
    squares = (scored.errors - np.median(scored.errors[sample])) ** 2
    low, high = np.quantile(sizes[sample], [0.2, 0.8])
    small, large = (
        weighted.mean(squares[rows], None if scored.weights is None else scored.weights[rows]) ** 0.5
        for rows in (sizes <= low, sizes >= high)
    )
    is_sure = correlation.low is not None and correlation.value > _SURE * resampler.standard_error(products)
    return ErrorGrowth(
        grows=is_sure and large > _WORTH_SAYING * small,
        correlation=estimate(correlation),
        small_spread=small,
        large_spread=large,
    )
