"""Inputs that give the target away, alone or two or three together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.honest.ids import id_columns
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.leaks import UNEXPLAINED, Leak, Relation, leak_threshold
from heldout.stats import dependence
from heldout.stats.formula_search import find_formula
from heldout.stats.formulas import Formula, fit_formula, simplified, written

_ROWS = 2_000
_FEWEST_ROWS = 16
_FEWEST_FOR_A_SHAPE = 25  # a few rows fall into order by chance more easily than onto a line
_LEAST_COVERAGE = 0.05
_STRONG = 0.2  # a column that leaves more unexplained is not worth recording
_MOST_STRONG = 5
_MOST_FORMULAS = 3
_MOST_BANDS = 50
_STRAYS = 0.06  # of the rows outside the largest band
_ROWS_A_BAND, _ROWS_A_LEVEL = 8, 4
# A quick look first: how smoothly the target must follow a column for a shape, or for bands, to be worth fitting.
_SMOOTH_FOR_A_SHAPE, _SMOOTH_FOR_BANDS = 0.6, 0.03
_LEAST_LOOKED_UP = 0.75  # of the rows have their level in the other half
_AS_GOOD = 2  # times the least unexplained share
_ROUNDING_SHARE = 1e-9  # left unexplained
_EXACT_MISS = 1e-6  # of the target's usual distance from its mean
_BEATS_LAST_ROW = 3  # times less left unexplained than by the row before
_OUT_OF_ORDER = 0.01  # of the steps of a sorted column


@dataclass(frozen=True)
class _Sample:
    """Distinct rows in random order. Each half is predicted from the other."""

    rows: Ints
    y: Floats
    y_ranks: Floats
    half: Bools


def measure_leaks(study: Study) -> tuple[Leak, ...]:
    if len(study.table) < _FEWEST_ROWS:
        raise CannotMeasureError(f"It takes {_FEWEST_ROWS} rows to tell a leak from chance.")
    return _find_leaks(study)


def leaked_columns(study: Study) -> list[tuple[str, ...]]:
    """The sets of inputs that give the answer."""
    return [leak.columns for leak in _find_leaks(study) if _gives_answer(study, leak)]


def drop_choices(study: Study) -> list[tuple[str, ...]]:
    """The columns that the remedy drops, and then other sets that would do instead."""
    columns = tuple(dict.fromkeys(name for leak in leaked_columns(study) for name in leak))
    return [columns] if columns else []


def _gives_answer(study: Study, leak: Leak) -> bool:
    return leak.gives_answer(leak_threshold(study.settings))


@once
@np.errstate(all="ignore")
def _find_leaks(study: Study) -> tuple[Leak, ...]:
    sample = _draw(study)
    if len(sample.rows) < _FEWEST_ROWS or not np.ptp(sample.y):
        return ()
    found = [leak for name in study.inputs if (leak := _alone(study, name, sample))]
    for _ in range(_MOST_FORMULAS):
        taken = {name for leak in found if _gives_answer(study, leak) for name in leak.columns}
        names = [name for name in study.inputs_of("number", "time") if name not in taken]
        if len(names) < 2:
            break
        x = study.table.matrix(names, sample.rows).T
        formula = find_formula(x, sample.y, sample.half, max(UNEXPLAINED, leak_threshold(study.settings)))
        if formula is None:
            break
        leak = _excused(study, _formula_leak(study, formula, names))
        if len(leak.columns) > 1 or _gives_answer(study, leak):
            found.append(leak)
        if not _gives_answer(study, leak):
            break
    found.sort(key=lambda leak: (not _gives_answer(study, leak), leak.unexplained))
    return tuple(found[: sum(_gives_answer(study, leak) for leak in found) + _MOST_STRONG])


def _draw(study: Study) -> _Sample:
    random, purpose = study.sampler.random("order of the search for leaks"), "the search for leaks"
    rows = random.permutation(study.sampler.draw(np.arange(len(study.table)), 10 * _ROWS, purpose))
    # A target that is mostly one value would let any column be right in nearly every row.
    values, counts = np.unique(study.actual[rows], return_counts=True)
    usual = study.actual[rows] == values[counts.argmax()]
    rows = rows[~usual | (np.cumsum(usual) <= np.count_nonzero(~usual))][:_ROWS]
    if len(rows) == _ROWS < len(study.table) or len(study.table) > 10 * _ROWS:
        study.sampler.note(purpose, len(rows), len(study.table))
    rows = _without_copies(study, rows)
    units = np.arange(len(rows))
    if study.groups is not None:
        units = np.unique(study.groups[rows], return_inverse=True)[1]
    y = study.actual[rows]
    return _Sample(rows, y, dependence.ranks(y), units % 2 == 0)


def _without_copies(study: Study, rows: Ints) -> Ints:
    """A copy in the other half makes any column look like the answer. Rows of few values repeat by nature."""
    ids = id_columns(study)
    inputs = [name for name in study.inputs if name not in ids]
    frame = study.table.frame[[study.target, *inputs]][rows]
    first = frame.hash_rows().is_first_distinct().to_numpy()
    varied = any(frame[name].n_unique() >= _FEWEST_FOR_A_SHAPE for name in inputs)
    return rows[first] if varied else rows


def _alone(study: Study, name: str, sample: _Sample) -> Leak | None:
    if study.table.types[name] == "text":
        x = np.where(study.table.frame[name].gather(sample.rows).is_null().to_numpy(), np.nan, 0)
    else:
        x = study.table.numbers(name)[sample.rows]
    found = [_by_value(study, name, x, sample), _by_bands(name, x, sample), _by_absence(name, x, sample)]
    return min(
        filter(None, found), key=lambda leak: (not _gives_answer(study, leak), leak.unexplained), default=None
    )


def _by_value(study: Study, name: str, x: Floats, sample: _Sample) -> Leak | None:
    known = ~np.isnan(x)
    if known.sum() < max(_FEWEST_ROWS, _LEAST_COVERAGE * len(x)):
        return None
    x, y, y_ranks, half = x[known], sample.y[known], sample.y_ranks[known], sample.half[known]
    ordered = study.table.types[name] in {"number", "time"}
    guesses: dict[Relation, Floats] = {}
    if dependence.smoothness(x, y_ranks) > _SMOOTH_FOR_A_SHAPE:
        if ordered:
            line = fit_formula([((0, 1.0),)], x[None], y, half)
            guesses["formula"] = line.predict(x[None]) if line.unexplained < 1 else np.full(len(y), np.nan)
        if len(x) >= _FEWEST_FOR_A_SHAPE:
            guesses |= _shapes(x, y, half, ordered)
    scores = {kind: dependence.unexplained(y, guess) for kind, guess in guesses.items()}
    if "formula" in scores:
        scores["formula"] = line.unexplained
    least = min(scores.values(), default=1)
    if least > UNEXPLAINED and ordered and (left := _derived(x, y, half)) <= UNEXPLAINED:
        return _excused(study, Leak(columns=(name,), kind="derived", unexplained=left, coverage=known.mean()))
    if least > _STRONG:
        return None
    # The plainest account that is about as good as the best.
    good_enough = min(
        _AS_GOOD * least + _ROUNDING_SHARE / 10, UNEXPLAINED if least <= UNEXPLAINED else _STRONG
    )
    kind = next(kind for kind, score in scores.items() if score <= good_enough)
    if kind == "formula" and least <= UNEXPLAINED:
        return _excused(study, _formula_leak(study, simplified(line, x[None], y, half), [name]))
    miss = float(np.nanmedian(np.abs(y - guesses[kind])))
    leak = Leak(
        columns=(name,), kind=kind, unexplained=scores[kind], coverage=known.mean(), typical_miss=miss
    )
    return _excused(study, leak)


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
        len(np.unique(x)) < _FEWEST_FOR_A_SHAPE
        or dependence.smoothness(y, dependence.ranks(x)) < _SMOOTH_FOR_A_SHAPE
    ):
        return 1
    return dependence.unexplained(x, dependence.by_curve(y, x, half))


def _by_bands(name: str, x: Floats, sample: _Sample) -> Leak | None:
    known = ~np.isnan(x)
    levels, codes = np.unique(x[known], return_inverse=True)
    if not 2 <= len(levels) <= min(_MOST_BANDS, len(codes) / _ROWS_A_BAND):
        return None
    bands = _bands(codes, sample.y[known], sample.y_ranks[known])
    if bands is None or not bands.touching:
        return None
    return Leak(
        columns=(name,),
        kind="bands",
        unexplained=bands.unexplained,
        coverage=known.mean(),
        exact_share=1 - bands.strays / len(codes),
        bands=len(levels),
        # A shop that is shut sells nothing, and that is known beforehand.
        innocent="special case" if len(levels) == 2 and bands.single_valued == 1 else None,
    )


def _by_absence(name: str, x: Floats, sample: _Sample) -> Leak | None:
    missing = np.isnan(x)
    if (bands := _bands(missing.astype(np.int64), sample.y, sample.y_ranks)) is None:
        return None
    return Leak(
        columns=(name,),
        kind="missing",
        unexplained=bands.unexplained,
        exact_share=1 - bands.strays / len(x),
        missing_side="high" if sample.y_ranks[missing].mean() > 0.5 else "low",
    )


def _bands(codes: Ints, y: Floats, y_ranks: Floats) -> dependence.Bands | None:
    """The bands, if nearly every row lies in its own."""
    minority = len(codes) - np.bincount(codes).max()
    if (
        minority < _FEWEST_ROWS
        or dependence.smoothness(codes.astype(np.float64), y_ranks) < _SMOOTH_FOR_BANDS
    ):
        return None
    bands = dependence.bands(codes, y)
    return bands if bands.strays <= _STRAYS * minority else None


def _formula_leak(study: Study, formula: Formula, names: Sequence[str]) -> Leak:
    """The formula's record, counted on every row of the table."""
    misses = np.abs(study.actual - formula.predict([study.table.numbers(name) for name in names]))
    misses = misses[np.isfinite(misses)]
    return Leak(
        columns=tuple(names[column] for column in formula.columns),
        kind="formula",
        unexplained=formula.unexplained,
        coverage=len(misses) / len(study.table),
        typical_miss=float(np.median(misses)),
        formula=written(formula, names),
        exact_share=float(
            np.mean(misses <= _EXACT_MISS * np.median(np.abs(study.actual - study.actual.mean())))
        ),
    )


def _excused(study: Study, leak: Leak) -> Leak:
    """In a slow series, last period's value is nearly the answer and yet no leak.

    So a column must know the target far better than the row before does.
    """
    if not _gives_answer(study, leak) or leak.unexplained < _ROUNDING_SHARE:
        return leak
    y = study.actual
    if study.settings.time:
        times = study.table.numbers(study.settings.time)
        y = y[np.argsort(times, kind="stable") if study.groups is None else np.lexsort((times, study.groups))]
    elif any(_is_sorted(study.table.numbers(name)) for name in (study.target, *leak.columns)):
        return leak
    rows = np.linspace(1, len(y) - 1, min(_ROWS, len(y) - 1)).astype(np.int64)
    if dependence.unexplained(y[rows], y[rows - 1]) < _BEATS_LAST_ROW * leak.unexplained:
        return leak.model_copy(update={"innocent": "persistence"})
    return leak


def _is_sorted(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) < _OUT_OF_ORDER)
