"""What could be predicted with no model at all."""

from contextlib import suppress

import numpy as np

from heldout._arrays import Floats
from heldout._rows import are_known, centre, sizes
from heldout.measure.once import settled
from heldout.measure.practice import given_practice, has_practice, naive_guess, practice_for
from heldout.measure.study import Study, estimate
from heldout.measure.summed import Summary, Summed
from heldout.measure.task import Guess
from heldout.schema.score import Baseline, BaselineGaps, MetricScore
from heldout.stats.scores import UndefinedError
from heldout.stats.tally import Tallying

_CAPPED_FROM = 0.99
_CLEARLY_WORSE = 1.25


def _summarise(study: Study) -> Summary:
    return {(kind, label): _against(study, guess, kind) for kind, label, guess in _guesses(study)}


def _against(study: Study, guess: Floats, kind: str) -> Summary:
    scored, metric, yardstick = study.scored, study.metric, study.task.yardstick
    known, gaps = np.flatnonzero(are_known(guess)), np.flatnonzero(~are_known(guess))
    sums: Summary = {"gaps": len(gaps)}
    if _has_gaps(study) or (study.past and len(gaps)):
        filled, whole = np.where(np.isnan(guess), scored.actual, guess), metric.for_gains.on(scored.rows)
        sums["our whole error"] = whole.summarise(scored.actual, scored.predicted, study.tallying)
        sums["their least error"] = whole.summarise(scored.actual, filled, study.tallying)
        for name, at in (("in gaps", gaps), ("elsewhere", known)):
            if len(at):
                sums[name] = yardstick.summarise(
                    scored.actual[at], scored.predicted[at], study.tallying.within(at)
                )
    if not len(known):
        return sums
    metric = metric.on(scored.rows[known])
    actual, predicted, guess, by = where_known(study, guess)
    if cap := _cap(study):
        for name, each in (("our capped", predicted), ("their capped", guess)):
            misses = sizes(actual - each).clip(max=cap)
            sums[name] = yardstick.summarise(0 * misses, misses, by)
    calls = guess
    if kind == "flat" and metric.constant.of_classes:  # Its yardstick stays that of the mean.
        calls = np.broadcast_to(metric.constant.best(guess[:1], None), guess.shape)
    score, our_score = (metric.summarise(actual, each, by) for each in (calls, predicted))
    ranked = metric.ranks_as
    return sums | {
        "guess": by.tally(guess if guess.ndim == 1 else np.full(len(guess), np.nan)),
        "score": score,
        "our score": our_score,
        "yardstick": yardstick.summarise(actual, guess, by),
        "our error": ranked.summarise(actual, predicted, by) if ranked else our_score,
        "their error": ranked.summarise(actual, calls, by) if ranked else score,
    }


def where_known(study: Study, guess: Floats) -> tuple[Floats, Floats, Floats, Tallying]:
    """The target, the predictions and the guess, in the test rows for which there is a guess."""
    scored, known = study.scored, np.flatnonzero(are_known(guess))
    if len(known) == len(guess):
        return scored.actual, scored.predicted, guess, study.tallying
    return scored.actual[known], scored.predicted[known], guess[known], study.tallying.within(known)


@settled
def _has_gaps(study: Study) -> bool:
    return study.settings.baseline is not None and bool(
        np.isnan(given_practice(study)[study.split.test]).any()
    )


@settled
def _cap(study: Study) -> float:
    """About the largest miss of a flat guess. It is 0 where misses have a bound, and so none is wild."""
    if study.task.yardstick.highest is not None:
        return 0
    actual = study.scored.actual
    return float(np.quantile(sizes(actual - centre(actual)), _CAPPED_FROM))


def _finish(study: Study, summary: Summary) -> tuple[Baseline, ...]:
    found, naive = [], None if study.settings.baseline else naive_guess(study)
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
                    ranked_by=_ranked_by(study, sums),
                    is_headline=naive is not None and naive.kind == kind,
                )
            )
    return tuple(found)


def _ranked_by(study: Study, sums: Summary) -> MetricScore | None:
    if not study.metric.is_gameable:
        return None
    ours, theirs = sums["our error"].value, sums["their error"].value
    return MetricScore(value=ours, baseline=theirs, **study.metric.for_gains.description)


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
    guesses = (
        [Guess("column", column, practice_for(study, study.settings.metric)[study.split.test])]
        if column
        else []
    )
    if constant is not None:
        best = study.metric.constant
        guesses.append(Guess("constant", best.phrase or f"the training {best.name}", constant))
    return guesses + study.task.guesses(study)


def flat_guess(study: Study, label: str) -> Guess:
    """The best constant in hindsight."""
    scored = study.scored
    mean = study.whole.test_mean if study.whole else centre(scored.actual, scored.weights)
    return Guess("flat", label, np.full(scored.actual.shape, mean))


def baseline_predictions(study: Study, metric: str) -> Floats | None:
    """The headline baseline on the test rows: today's practice, or else the training constant."""
    if has_practice(study):
        return practice_for(study, metric)[study.split.test]
    return training_constant(study, metric)


def training_constant(study: Study, metric: str) -> Floats | None:
    """For each test row, the constant that scores best on its fold's training rows, if there is one."""
    constants = _constants(study).get(metric)
    counts = [len(fold.test) for fold in study.split.folds]
    return None if constants is None else _repeated(np.array(constants), counts)


def _repeated(constants: Floats, counts: list[int]) -> Floats:
    if constants.ndim == 2 and len(constants) == 1:  # With many classes, copies would be large.
        return np.broadcast_to(constants, (counts[0], constants.shape[1]))
    return np.repeat(constants, counts, axis=0)


@settled
def _constants(study: Study) -> dict[str, list[float | Floats]]:
    found, stand_ins = {}, study.whole.stand_ins if study.whole else {}
    for name, metric in study.task.metrics.items() if len(study.split.train) else ():
        each = ((study.actual[train], study.weights(train)) for train, _ in study.split.folds)
        with suppress(UndefinedError):
            found[name] = metric.constant.of_folds([stand_ins[name]] if name in stand_ins else each)
    return found
