"""A fitted model against two kinds of clone: honest ones, fitted on the training rows, and an exposed one."""

from contextlib import suppress
from typing import Any

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import are_known
from heldout.measure.study import Study, estimate
from heldout.models.model import Model
from heldout.models.training import reseeded, stated_rows
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.exposure import Refits
from heldout.stats.ruler import Ruler
from heldout.stats.scores import UndefinedError

_MOST_CELLS, _FEWEST_ROWS = 4_000_000, 20_000  # to refit on
_MOST_SCORED = 20_000
_MORE_SEEDS = 2


class _Bench:
    """The rows that the clones learn from and are scored on. The exposed one learns all of both."""

    def __init__(self, study: Study) -> None:
        self.study = study = study.last_fold
        draw, (train, test) = study.sampler.draw, study.holdout
        most = max(_FEWEST_ROWS, _MOST_CELLS // max(1, len(study.inputs)))
        self.train, self.unseen = (draw(rows, most, "refitting a clone") for rows in (train, test))
        self.test, self.seen = (
            draw(rows, _MOST_SCORED, "scoring a clone") for rows in (self.unseen, self.train)
        )
        all_rows = study.whole.train_rows + study.whole.test_rows if study.whole else len(train) + len(test)
        self.is_sampled = len(self.train) + len(self.unseen) < all_rows

    def misses(self, model: Model, rows: Ints) -> Floats:
        return _misses(self.study.actual[rows], model.predict(rows))


def against_clones(given: Study) -> dict[str, Any]:
    """The fields of an `Exposure`. Clones are fitted only until the model is cleared."""
    bench, model = _Bench(given), given.fitted
    study, test = bench.study, bench.test
    clone = study.fit(model, bench.train)
    known = are_known(predicted := clone.predict(test))
    test, honest = test[known], [predicted[known]]
    if not len(test):
        raise CannotMeasureError("A clone fitted on the training rows predicts no test row.")
    actual = study.actual[test]
    ours, first = actual - study.predictions_at(test), actual - honest[0]
    ruler = study.task.ruler(actual, first)
    error = ruler.error

    # The clone shows what share of its rows this kind of model states.
    stated = stated_size(given, len(bench.train) / (stated_rows(clone) or len(bench.train)))
    if ruler.equals_honest(ours):
        return {"refits": _refits(study, test, ours, honest, ruler, equals="honest")} | stated
    exposed = study.fit(model, np.sort(np.concatenate([bench.train, bench.unseen])))
    theirs = bench.misses(exposed, test)
    if ruler.equals_exposed(ours, theirs):
        return {"refits": _refits(study, test, theirs, honest, ruler, equals="exposed")} | stated
    for seed in range(1, _MORE_SEEDS + 1) if error(ours) < error(first) else ():
        rows = study.sampler.random(f"clone {seed}").permutation(bench.train)
        honest.append(study.fit(reseeded(model, study.settings.seed + seed), rows).predict(test))
    best = min(error(_misses(actual, each)) for each in honest)
    tests = [error(misses) for misses in (ours, first, theirs)]
    in_training = [bench.misses(each, bench.seen) for each in (model, clone, exposed)]
    signs = {
        "position": _position(error(ours), best, error(theirs)),
        "gap_position": _position(*np.subtract(tests, list(map(error, in_training)))),
        "favours_test": ruler.is_clearly_less(ours, in_training[0]),
        "is_sampled": bench.is_sampled,
    }
    if error(ours) < best and len(test) > 1:
        kept = study.sampler.random("informed clone").permutation(len(test))[::2]
        informed = study.fit(model, np.union1d(bench.train, np.setdiff1d(bench.unseen, test[kept])))
        misses = (bench.misses(informed, test[kept]), first[kept], theirs[kept])
        signs["informed_position"] = _position(*map(error, misses))
    return {"refits": _refits(study, test, ours, honest, ruler, **signs)} | stated


def _misses(actual: Floats, predicted: Floats) -> Floats:
    """A row that has no prediction counts as far off."""
    return np.nan_to_num(actual - predicted, nan=np.inf, posinf=np.inf, neginf=np.inf)


def _refits(
    study: Study, test: Ints, ours: Floats, honest: list[Floats], ruler: Ruler, **more: Any
) -> Refits:
    """`ours` are misses, and `honest` the predictions of each honest clone."""
    actual, score = ruler.actual, None
    resampler, zero = study.resampler(test, ruler.honest), np.zeros_like(actual)
    best = min(honest, key=lambda each: ruler.error(_misses(actual, each)))
    best = np.where(np.isfinite(best), best, honest[0])
    with suppress(UndefinedError):
        score = estimate(study.metric.on(test).interval(actual, best, resampler))
    return Refits(
        score=score,
        model=study.task.yardstick.value(zero, ours, resampler.weights),
        honest=study.task.yardstick.value(actual, best, resampler.weights),
        gain=estimate(ruler.gain(ours, actual - best, resampler)),
        fits=len(honest),
        **more,
    )


def stated_size(study: Study, factor: float = 1) -> dict[str, float]:
    """The fields for what the model says of its training size, if anything."""
    if study.model is None or (rows := stated_rows(study.model)) is None:
        return {}
    test_rows = (
        study.whole.test_rows + study.whole.lost_rows if study.whole else len(study.planned.folds[-1].test)
    )
    return {"stated_rows": factor * rows, "stated_share": (factor * rows - study.train_rows) / test_rows}


def _position(value: float, honest: float, exposed: float) -> float:
    return (honest - value) / (honest - exposed) if honest > exposed else 0.0
