"""What could be predicted with no model at all."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Floats
from heldout.measure.once import settled
from heldout.measure.study import Study, estimate
from heldout.measure.summed import Summary, Summed
from heldout.measure.task import Guess
from heldout.schema.score import Baseline
from heldout.stats.scores import UndefinedError


def _summarise(study: Study) -> Summary:
    scored, by, metric = study.scored, study.tallying, study.metric
    ours = metric.for_gains.summarise(scored.actual, scored.predicted, by)
    return {
        (kind, label): {
            "guess": by.tally(guess),
            "score": metric.summarise(scored.actual, guess, by),
            "yardstick": study.task.yardstick.summarise(scored.actual, guess, by),
            "their error": metric.for_gains.summarise(scored.actual, guess, by),
            "our error": ours,
        }
        for kind, label, guess in _guesses(study)
    }


def _finish(study: Study, summary: Summary) -> tuple[Baseline, ...]:
    found = []
    for (kind, label), sums in summary.items():
        lowest, highest = sums["guess"].extremes
        with suppress(UndefinedError):
            found.append(
                Baseline(
                    kind=kind,
                    label=label,
                    score=sums["score"].value,
                    rmse=sums["yardstick"].value,
                    gain=estimate(sums["our error"].gain(sums["their error"])),
                    constant=lowest if lowest == highest else None,
                )
            )
    return tuple(found)


measure_baselines = Summed(_summarise, _finish)


def _guesses(study: Study) -> list[Guess]:
    column, constant = study.settings.baseline, training_constant(study, study.settings.metric)
    guesses = [Guess("column", column, _practice(study, column))] if column else []
    if constant is not None:
        guesses.append(Guess("constant", f"the training {study.metric.constant.name}", constant))
    return guesses + study.task.guesses(study)


def baseline_predictions(study: Study, metric: str) -> Floats | None:
    """The headline baseline on the test rows: today's practice, or else the training constant."""
    column = study.settings.baseline
    return _practice(study, column) if column else training_constant(study, metric)


def _practice(study: Study, column: str) -> Floats:
    return study.table.numbers(column)[study.split.test]


def training_constant(study: Study, metric: str) -> Floats | None:
    """For each test row, the constant that scores best on its fold's training rows, if there is one."""
    constants = _constants(study).get(metric)
    return None if constants is None else np.repeat(constants, [len(fold.test) for fold in study.split.folds])


@settled
def _constants(study: Study) -> dict[str, list[float]]:
    found, stand_ins = {}, study.whole.stand_ins if study.whole else {}
    for name, metric in study.task.metrics.items() if len(study.split.train) else ():
        each = ((study.actual[train], study.weights(train)) for train, _ in study.split.folds)
        with suppress(UndefinedError):
            found[name] = [
                metric.constant.best(*rows) for rows in ([stand_ins[name]] if name in stand_ins else each)
            ]
    return found
