"""How far a classifier's predictions are ahead of all that plain models can learn from the columns."""

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, spread, squares
from heldout.measure.good.best_prediction import BestPrediction, best_on_test, blend
from heldout.measure.good.rivals import Contest, contests, fair_inputs
from heldout.measure.study import Study
from heldout.models.encoding import Standard
from heldout.schema.base import Estimate
from heldout.schema.exposure import Lead
from heldout.stats import weighted

_WORTH_A_CLOSER_LOOK = 0.2
_NEIGHBOURS = (1, 7)
_MOST_COLUMNS = 200
_STANDARD_ERRORS = 1.96


def lead_on_plain_models(study: Study) -> Lead:
    best = best_on_test(study)
    lead = _lead(study, best, best.predicted)
    if lead.gain.value < _WORTH_A_CLOSER_LOOK:
        return lead
    # Classes can lie in many small islands, which only a model that remembers its rows will find.
    remembered = np.concatenate([_by_memory(study, contest, best) for contest in contests(study)])
    actual = study.actual[best.rows]
    guesses = np.concatenate([best.predicted[..., None], remembered[best.kept]], axis=-1)
    return _lead(study, best, actual - blend(actual, guesses, best.resampler.weights)[1])


def _lead(study: Study, best: BestPrediction, rival: Floats) -> Lead:
    actual, weights = study.actual[best.rows], best.resampler.weights
    ours, theirs = (
        _calibrated_losses(actual, each, weights) for each in (study.predictions_at(best.rows), rival)
    )
    whole, flat = weighted.mean(theirs, weights), spread(actual, weights)
    # The interval is that of the difference. A ratio's would be sure of 100% on one lucky row.
    gains = (theirs - ours) / (whole or 1)
    gain, margin = weighted.mean(gains, weights), _STANDARD_ERRORS * best.resampler.standard_error(gains)
    return Lead(
        gain=Estimate(value=gain, low=gain - margin, high=min(1, gain + margin)),
        skill=1 - whole / flat if flat else 1,
    )


def _calibrated_losses(actual: Floats, predicted: Floats, weights: Floats | None) -> Floats:
    """Only the order of each class's predictions counts, so labels, scores and probabilities are alike."""
    from sklearn.isotonic import IsotonicRegression

    columns = zip(as_columns(predicted).T, as_columns(actual).T, strict=True)
    # It merges predictions that differ by a rounding error, which can leave the largest outside its range.
    curve = IsotonicRegression(out_of_bounds="clip")
    calibrated = [curve.fit_transform(ours, true, sample_weight=weights) for ours, true in columns]
    return squares(as_columns(actual) - np.column_stack(calibrated))


def _by_memory(study: Study, contest: Contest, best: BestPrediction) -> Floats:
    """The predictions of a forest and of the nearest neighbours, along the last axis."""
    from sklearn.neighbors import NearestNeighbors

    train, test = contest.train, contest.test
    forest = study.fit(study.plain_model("forest", fair_inputs(study)), train)
    known, new = np.split(_points(study, best, np.append(train, test)), [len(train)])
    nearest = train[NearestNeighbors().fit(known).kneighbors(new, max(_NEIGHBOURS), return_distance=False)]
    votes = [study.actual[nearest[:, :count]].mean(axis=1) for count in _NEIGHBOURS]
    return np.stack([forest.predict(test), *votes], axis=-1)


def _points(study: Study, best: BestPrediction, rows: Ints) -> Floats:
    """The columns that bear most on the target, and the other numbers, as of a picture, all weighted alike."""
    others = [
        study.table.numbers(name)[rows]
        for name in fair_inputs(study)[:_MOST_COLUMNS]
        if study.table.types[name] == "number" and name not in best.space.columns
    ]
    scores = [(Standard.learn(values, None) or Standard(0, 1))(values) for values in others]
    return np.column_stack([best.space(rows), *scores])
