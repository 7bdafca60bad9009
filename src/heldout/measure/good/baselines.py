"""What could be predicted with no model at all."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Floats
from heldout._rows import are_known, centre, sizes
from heldout.measure.once import settled
from heldout.measure.study import Study, estimate
from heldout.measure.summed import Summary, Summed
from heldout.measure.task import Guess
from heldout.schema.score import Baseline, BaselineGaps
from heldout.stats.scores import UndefinedError
from heldout.stats.tally import Tallying

_CAPPED_FROM = 0.99
_CLEARLY_WORSE = 1.25


def _summarise(study: Study) -> Summary:
    return {(kind, label): _against(study, guess) for kind, label, guess in _guesses(study)}


def _against(study: Study, guess: Floats) -> Summary:
    scored, metric, yardstick = study.scored, study.metric, study.task.yardstick
    known, gaps = np.flatnonzero(are_known(guess)), np.flatnonzero(~are_known(guess))
    sums: Summary = {"gaps": len(gaps)}
    if _has_gaps(study):
        filled = np.where(np.isnan(guess), scored.actual, guess)
        sums["our whole error"] = metric.for_gains.summarise(scored.actual, scored.predicted, study.tallying)
        sums["their least error"] = metric.for_gains.summarise(scored.actual, filled, study.tallying)
        for name, at in (("in gaps", gaps), ("elsewhere", known)):
            if len(at):
                sums[name] = yardstick.summarise(
                    scored.actual[at], scored.predicted[at], study.tallying.within(at)
                )
    if not len(known):
        return sums
    actual, predicted, guess, by = where_known(study, guess)
    ours, theirs = (sizes(actual - each).clip(max=_cap(study)) for each in (predicted, guess))
    return sums | {
        "guess": by.tally(guess if guess.ndim == 1 else np.full(len(guess), np.nan)),
        "score": metric.summarise(actual, guess, by),
        "our score": metric.summarise(actual, predicted, by),
        "yardstick": yardstick.summarise(actual, guess, by),
        "our error": metric.for_gains.summarise(actual, predicted, by),
        "their error": metric.for_gains.summarise(actual, guess, by),
        "our capped": yardstick.summarise(0 * ours, ours, by),
        "their capped": yardstick.summarise(0 * ours, theirs, by),
    }


def where_known(study: Study, guess: Floats) -> tuple[Floats, Floats, Floats, Tallying]:
    """The target, the predictions and the guess, in the test rows for which there is a guess."""
    scored, known = study.scored, np.flatnonzero(are_known(guess))
    if len(known) == len(guess):
        return scored.actual, scored.predicted, guess, study.tallying
    return scored.actual[known], scored.predicted[known], guess[known], study.tallying.within(known)


@settled
def _has_gaps(study: Study) -> bool:
    column = study.settings.baseline
    return column is not None and bool(np.isnan(_practice(study, column)).any())


@settled
def _cap(study: Study) -> float:
    """About the largest miss of a flat guess."""
    actual = study.scored.actual
    return float(np.quantile(sizes(actual - centre(actual)), _CAPPED_FROM))


def _finish(study: Study, summary: Summary) -> tuple[Baseline, ...]:
    found = []
    for (kind, label), sums in summary.items():
        if "guess" not in sums:
            continue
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
                    capped_gain=estimate(sums["our capped"].gain(sums["their capped"]))
                    if _cap(study)
                    else None,
                    gaps=_gaps(sums) if "in gaps" in sums else None,
                )
            )
    return tuple(found)


def _gaps(sums: Summary) -> BaselineGaps:
    there, elsewhere = sums["in gaps"].interval(), sums["elsewhere"].interval()
    usual = elsewhere.high or elsewhere.value
    return BaselineGaps(
        rows=sums["gaps"],
        model_score=sums["our score"].value,
        gain_if_exact=estimate(sums["our whole error"].gain(sums["their least error"])),
        model_is_worse_there=(there.low or 0) > usual or there.value > _CLEARLY_WORSE * usual,
    )


measure_baselines = Summed(_summarise, _finish)


def _guesses(study: Study) -> list[Guess]:
    column, constant = study.settings.baseline, training_constant(study, study.settings.metric)
    guesses = [Guess("column", column, _practice(study, column))] if column else []
    if constant is not None:
        guesses.append(Guess("constant", f"the training {study.metric.constant.name}", constant))
    return guesses + study.task.guesses(study)


def flat_guess(study: Study, label: str) -> Guess:
    """The best constant in hindsight."""
    scored = study.scored
    mean = study.whole.test_mean if study.whole else centre(scored.actual, scored.weights)
    return Guess("flat", label, np.full(scored.actual.shape, mean))


def baseline_predictions(study: Study, metric: str) -> Floats | None:
    """The headline baseline on the test rows: today's practice, or else the training constant."""
    column = study.settings.baseline
    return _practice(study, column) if column else training_constant(study, metric)


def _practice(study: Study, column: str) -> Floats:
    return study.task.practice(study.table, column, study.settings)[study.split.test]


def training_constant(study: Study, metric: str) -> Floats | None:
    """For each test row, the constant that scores best on its fold's training rows, if there is one."""
    constants = _constants(study).get(metric)
    counts = [len(fold.test) for fold in study.split.folds]
    return None if constants is None else np.repeat(np.array(constants), counts, axis=0)


@settled
def _constants(study: Study) -> dict[str, list[float | Floats]]:
    found, stand_ins = {}, study.whole.stand_ins if study.whole else {}
    for name, metric in study.task.metrics.items() if len(study.split.train) else ():
        each = ((study.actual[train], study.weights(train)) for train, _ in study.split.folds)
        with suppress(UndefinedError):
            found[name] = metric.constant.of_folds([stand_ins[name]] if name in stand_ins else each)
    return found
