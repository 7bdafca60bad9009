"""How closely one column gives the target: by its value, by its bands or by its gaps."""

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.honest.columns.persistence import ROUNDING_SHARE, excused
from heldout.measure.honest.columns.sample import FEWEST_FOR_A_SHAPE, FEWEST_ROWS, Sample
from heldout.measure.study import Study
from heldout.schema.leaks import UNEXPLAINED, Leak, Relation, leak_threshold
from heldout.stats import dependence
from heldout.stats.cuts import Bands, find_bands
from heldout.stats.formulas import fit_formula, simplified
from heldout.tasks.regression.measure.leaks.together import formula_leak

_LEAST_COVERAGE = 0.05
_STRONG = 0.2  # a column that leaves more unexplained is not worth recording
_MOST_BANDS = 50
_STRAYS = 0.06  # of the rows outside the largest band
_ROWS_A_BAND, _ROWS_A_LEVEL = 8, 4
# A quick look first: how smoothly the target must follow a column for a shape, or for bands, to be worth fitting.
_SMOOTH_FOR_A_SHAPE, _SMOOTH_FOR_BANDS = 0.6, 0.03
_LEAST_LOOKED_UP = 0.75  # of the rows have their level in the other half
_AS_GOOD = 2  # times the least unexplained share


def alone(study: Study, name: str, sample: Sample) -> Leak | None:
    if study.table.types[name] == "text":
        x = np.where(study.table.column(name).gather(sample.rows).is_null().to_numpy(), np.nan, 0)
    else:
        x = study.table.numbers(name)[sample.rows]
    found = [_by_value(study, name, x, sample), _by_bands(name, x, sample), _by_absence(name, x, sample)]
    threshold = leak_threshold(study.settings)
    leaks = [leak for leak in found if leak]
    closest = min(leaks, key=lambda leak: leak.unexplained, default=None)
    return next((leak for leak in leaks if leak.gives_answer(threshold)), closest)


def _by_value(study: Study, name: str, x: Floats, sample: Sample) -> Leak | None:
    known = ~np.isnan(x)
    if known.sum() < max(FEWEST_ROWS, _LEAST_COVERAGE * len(x)):
        return None
    x, y, y_ranks, half = x[known], sample.y[known], sample.y_ranks[known], sample.half[known]
    ordered = study.table.types[name] in {"number", "time"}
    guesses: dict[Relation, Floats] = {}
    if dependence.smoothness(x, y_ranks) > _SMOOTH_FOR_A_SHAPE:
        if ordered:
            line = fit_formula([((0, 1.0),)], x[None], y, half)
            guesses["formula"] = line.predict(x[None]) if line.unexplained < 1 else np.full(len(y), np.nan)
        if len(x) >= FEWEST_FOR_A_SHAPE:
            guesses |= _shapes(x, y, half, ordered)
    scores = {kind: dependence.unexplained(y, guess) for kind, guess in guesses.items()}
    if "formula" in scores:
        scores["formula"] = line.unexplained
    least = min(scores.values(), default=1)
    if least > UNEXPLAINED and ordered and (left := _derived(x, y, half)) <= UNEXPLAINED:
        return excused(study, Leak(columns=(name,), kind="derived", unexplained=left, coverage=known.mean()))
    if least > _STRONG:
        return None
    # The plainest account that is about as good as the best.
    good_enough = min(
        _AS_GOOD * least + ROUNDING_SHARE / 10, UNEXPLAINED if least <= UNEXPLAINED else _STRONG
    )
    kind = next(kind for kind, score in scores.items() if score <= good_enough)
    if kind == "formula" and least <= UNEXPLAINED:
        return excused(study, formula_leak(study, simplified(line, x[None], y, half), [name]))
    leak = Leak(
        columns=(name,),
        kind=kind,
        unexplained=scores[kind],
        coverage=known.mean(),
        typical_miss=float(np.nanmedian(np.abs(y - guesses[kind]))),
        innocent="clumps" if _names_clumps(x, y, y_ranks) else None,
    )
    return excused(study, leak)


def _shapes(x: Floats, y: Floats, half: Bools, ordered: bool) -> dict[Relation, Floats]:
    guesses: dict[Relation, Floats] = {}
    if ordered:
        guesses["monotone"] = dependence.by_order(x, y)
    levels, codes = np.unique(x, return_inverse=True)
    if len(levels) <= len(x) / _ROWS_A_LEVEL:
        lookup = dependence.by_level(codes, y, half)
        if np.isfinite(lookup).mean() > _LEAST_LOOKED_UP:
            guesses["lookup"] = lookup
    if ordered:
        guesses["curve"] = dependence.by_curve(x, y, half)
    return guesses


def _derived(x: Floats, y: Floats, half: Bools) -> float:
    """What the target leaves unexplained of the column: its square, say, gives all but the sign."""
    if (
        len(np.unique(x)) < FEWEST_FOR_A_SHAPE
        or dependence.smoothness(y, dependence.ranks(x)) < _SMOOTH_FOR_A_SHAPE
    ):
        return 1
    return dependence.unexplained(x, dependence.by_curve(y, x, half))


def _names_clumps(x: Floats, y: Floats, y_ranks: Floats) -> bool:
    """Product lines whose prices lie far apart tell much of the price, and are not made from it."""
    bands = _bands_of_levels(x, y, y_ranks)
    return bands is not None and not bands.touching and bands.single_valued < bands.count / 2


def _by_bands(name: str, x: Floats, sample: Sample) -> Leak | None:
    known = ~np.isnan(x)
    bands = _bands_of_levels(x[known], sample.y[known], sample.y_ranks[known])
    if bands is None or not bands.touching:
        return None
    return Leak(
        columns=(name,),
        kind="bands",
        unexplained=bands.unexplained,
        coverage=known.mean(),
        exact_share=1 - bands.strays / known.sum(),
        bands=bands.count,
        # A shop that is shut sells nothing, and that is known beforehand.
        innocent="special case" if bands.count == 2 and bands.single_valued == 1 else None,
    )


def _by_absence(name: str, x: Floats, sample: Sample) -> Leak | None:
    missing = np.isnan(x)
    if (bands := _bands(missing.astype(np.int64), sample.y, sample.y_ranks)) is None:
        return None
    return Leak(
        columns=(name,),
        kind="missing",
        unexplained=bands.unexplained,
        exact_share=1 - bands.strays / len(x),
        missing_side="high" if sample.y_ranks[missing].mean() > 0.5 else "low",
        # A column may apply to one product line only.
        innocent=None if bands.touching or bands.single_valued else "clumps",
    )


def _bands_of_levels(x: Floats, y: Floats, y_ranks: Floats) -> Bands | None:
    levels, codes = np.unique(x, return_inverse=True)
    return _bands(codes, y, y_ranks) if 2 <= len(levels) <= min(_MOST_BANDS, len(x) / _ROWS_A_BAND) else None


def _bands(codes: Ints, y: Floats, y_ranks: Floats) -> Bands | None:
    """The bands, if nearly every row lies in its own."""
    minority = len(codes) - np.bincount(codes).max()
    if minority < FEWEST_ROWS or dependence.smoothness(codes.astype(np.float64), y_ranks) < _SMOOTH_FOR_BANDS:
        return None
    bands = find_bands(codes, y)
    return bands if bands.strays <= _STRAYS * minority else None
