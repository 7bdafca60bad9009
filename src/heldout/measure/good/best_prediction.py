"""The best prediction of the test rows that can be had quickly: the challengers and a smoother, mixed."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, as_series, centre, spread, squares
from heldout.measure.good.rivals import Contest, contests, independent_units, same_records
from heldout.measure.once import once
from heldout.measure.study import Study
from heldout.models.encoding import Standard
from heldout.schema.exceptions import CannotMeasureError
from heldout.stats import weighted
from heldout.stats.intervals import Resampler
from heldout.stats.smoother import fit_smoother, marginal_relevance, shares

_FEWEST_ROWS = 10
_MOST_SMOOTHED = 3_000
_MOST_COLUMNS = 30
_FARTHEST = 4  # standard deviations; beyond it one wild value would decide every distance
_PRIOR_ROWS = 5  # a rare level stays near the mean


@dataclass(frozen=True)
class Space:
    """Rows as points. A level of a category stands at its mean target."""

    study: Study
    standards: dict[str, Standard]
    level_means: dict[str, Floats]

    @property
    def columns(self) -> list[str]:
        return list(self.standards)

    def values(self, name: str, rows: Ints) -> Floats:
        values = self.study.table.numbers(name)[rows]
        return (
            self.level_means[name].take(_slots(values), mode="clip") if name in self.level_means else values
        )

    def __call__(self, rows: Ints) -> Floats:
        scores = [standard(self.values(name, rows)) for name, standard in self.standards.items()]
        return np.column_stack(scores).clip(-_FARTHEST, _FARTHEST)


@dataclass(frozen=True)
class BestPrediction:
    rows: Ints  # test rows, one of each set of copies
    kept: Ints  # their positions among the contests' test rows
    predicted: Floats
    errors: Floats  # enlarged by what choosing the mix on these rows has gained
    resampler: Resampler
    training_rmse: float
    space: Space
    relevance: Floats


@dataclass(frozen=True)
class _Guesses:
    """The last axis has a place for each learner."""

    train: Ints
    on_train: Floats
    on_test: Floats
    space: Space
    relevance: Floats


@once
def best_on_test(study: Study) -> BestPrediction:
    return best_prediction(study, contests(study))


def best_prediction(study: Study, held: list[Contest]) -> BestPrediction:
    rows = np.concatenate([contest.test for contest in held])
    kept = np.arange(len(rows))
    for groups in same_records(study):
        kept = kept[np.sort(np.unique(groups[rows[kept]], return_index=True)[1])]
    if len(kept) < _FEWEST_ROWS:
        raise CannotMeasureError(f"It takes {_FEWEST_ROWS} distinct test rows to estimate the noise.")
    folds = [_guesses(study, contest) for contest in held]
    rows, guesses = rows[kept], np.concatenate([fold.on_test for fold in folds])[kept]

    weights = study.weights(rows)
    mix, errors = blend(study.actual[rows], guesses, weights)
    predicted = study.actual[rows] - errors
    choices = (
        study.resampler(rows, errors),
        Resampler(independent_units(study, rows), weights, study.settings.seed),
    )
    resampler = max(choices, key=lambda choice: choice.standard_error(as_series(errors)))
    if errors.any():
        # Each free number absorbs about the variance of a mean, which is large when the rows are of few things.
        of_levels = [resampler.standard_error(each) ** 2 for each in as_columns(errors).T]
        absorbed = (len(of_levels) + np.count_nonzero(mix)) * np.mean(of_levels)
        errors *= np.sqrt(1 + absorbed / weighted.mean(squares(errors), weights))

    last = folds[0]
    on_train = spread(study.actual[last.train] - last.on_train @ mix, study.weights(last.train))
    return BestPrediction(rows, kept, predicted, errors, resampler, on_train**0.5, last.space, last.relevance)


def blend(actual: Floats, guesses: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The best mix of the learners along the last axis, and its errors.

    The mix and its level are free, so that a shift since training is not taken for noise.
    """
    from scipy.optimize import nnls

    actual, guesses = actual - centre(actual, weights), guesses - centre(guesses, weights)
    scale = (np.ones(len(actual)) if weights is None else np.sqrt(weights)) / (actual.std() or 1)
    scale = np.repeat(scale, actual[0].size)
    mix = nnls(guesses.reshape(len(scale), -1) * scale[:, None], actual.ravel() * scale)[0]
    return mix, actual - guesses @ mix


def _guesses(study: Study, contest: Contest) -> _Guesses:
    purpose = "smoothing for the noise floor"
    train = study.sampler.random(purpose).permutation(
        study.sampler.draw(contest.train, _MOST_SMOOTHED, purpose)
    )
    actual, fitted = (
        study.actual[train],
        {kind: model.predict(train) for kind, model in contest.models.items()},
    )
    bends = actual - fitted["linear"]
    space, relevance = _space(study, contest.models["linear"].columns, train, bends)
    points = space(train)
    smoother = fit_smoother(points, bends)
    return _Guesses(
        train,
        np.stack([*fitted.values(), fitted["linear"] + smoother.predict(points)], axis=-1),
        np.stack(
            [
                *contest.predicted.values(),
                contest.predicted["linear"] + smoother.predict(space(contest.test)),
            ],
            axis=-1,
        ),
        space,
        (relevance + smoother.relevance) / 2,
    )


def _space(study: Study, columns: tuple[str, ...], rows: Ints, bends: Floats) -> tuple[Space, Floats]:
    """The columns that bear most on the target or on what a line misses, and their bearing on the target."""
    actual = study.actual[rows] - centre(study.actual[rows])
    series = as_series(actual)
    means = {}
    for name in columns:
        if study.table.types[name] == "category":
            slots = _slots(study.table.numbers(name)[rows])
            means[name] = np.append(np.bincount(slots, series) / (np.bincount(slots) + _PRIOR_ROWS), 0)
    raw = Space(study, {}, means)
    standards = {name: Standard.learn(raw.values(name, rows), None) or Standard(0, 1) for name in columns}
    points = Space(study, standards, means)(rows)
    relevance = shares(marginal_relevance(points, actual))
    either = (
        relevance + shares(marginal_relevance(points, bends)) if len(columns) > _MOST_COLUMNS else relevance
    )
    kept = np.argsort(-either, kind="stable")[:_MOST_COLUMNS]
    return Space(study, {columns[at]: standards[columns[at]] for at in kept}, means), shares(relevance[kept])


def _slots(codes: Floats) -> Ints:
    """0 for missing, then the levels from 1."""
    return np.fmax(codes + 1, 0).astype(np.int64)
