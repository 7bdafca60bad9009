from heldout.rules.honest.clones import counts_all_rows
from heldout.rules.honest.damage import honest_test, leak_columns, sways
from heldout.rules.honest.trained_on_test import exposure_outcome, is_no_test, trained_on_test
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.compare import Comparison, Retrial
from heldout.schema.exposure import Exposure

_OF_CALLS = {"accuracy", "balanced_accuracy", "precision", "recall", "f1", "mcc"}
# What a win in each of these can be bought with.
_COUNTERPARTS = {
    "accuracy": ["balanced_accuracy"],
    "f1": ["balanced_accuracy"],
    "precision": ["recall", "balanced_accuracy"],
    "recall": ["precision", "balanced_accuracy"],
}


@rule(
    "honest",
    needs=["retrials"],
    reads=["metrics", "exposure", "champion_exposure", "paired_rows"],
    quantity="",
    threshold=0,
)
def unproven_gain(m: Comparison, threshold: float) -> Outcomes:
    """The challenger's gain does not hold on a fair test.

    What: In a comparison, where a leak sways either score, both models are refitted without it and compared
    again. Where either lacks predictions, they are compared again as if the challenger had missed those rows
    badly and the champion had been right. It is a `fail` when the challenger wins as scored, but not beyond chance
    in one of these, when a leak is found and a model cannot be refitted, or when `trained-on-test` doubts
    a challenger whose own count of its rows takes in the test. So is a classifier's win in a metric of its calls, when
    those are not clearly better than a constant's. It is a `warn` when it wins in precision or recall, and is clearly
    worse in the other, or wins in accuracy, precision, recall or F1, and is clearly worse in balanced accuracy.

    Why: A leak rewards the model that memorises most, and leaving out hard rows flatters any model. Neither gain
    will be there in use.

    Example: On a random split, boosting beats a line by 0.6 to 9.3. On new patients it loses by 12.8 to 11.6.

    Remedy: Compare on an honest split, with a prediction from both models for every row.
    """
    is_won = m.is_better(m.standing, m.difference)
    outcomes = [
        _without_leak(m, trial, is_won) if trial.leak else _with_lost_rows(m, trial, is_won)
        for trial in m.retrials
        if not trial.leak or any(sways(m, inflation) for inflation in trial.leak)
    ]
    outcomes += _challenger_exposed(m) + (_unskilled(m) or _traded(m)) if is_won else _champion_exposed(m)
    return outcomes or Outcome(
        "pass", "No leak was found to inflate either score, and both models predict every test row."
    )


def _without_leak(m: Comparison, trial: Retrial, is_won: bool) -> Outcome:
    leak, test = trial.leak[0], honest_test(trial.leak[0])
    if trial.standing is None or trial.difference is None:
        holds, gist = False, "a leak flatters the scores, and the models cannot be refitted without it"
        summary = f"The score of a stand-in model is clearly worse {test}. These models cannot both be refitted to see."
    else:
        holds, scores = m.is_better(trial.standing, trial.difference), _scores(m, trial)
        how = "worse" if (lead := m.lead(trial.difference)) and lead[1] < 0 else "not surely better"
        gist = f"{test}, the challenger is {how} ({scores})"
        summary = (
            f"With both refitted and scored {test}, the challenger has {scores}{_verdict(is_won, holds)}."
        )
    return Outcome(
        "pass" if holds else "fail" if is_won else "note",
        summary,
        leak_columns(leak),
        gist=gist,
        remedy=f"Keep the champion until the challenger is surely better {test}.",
        because=[leak.cause],
        measures=["inflated-score", leak.cause],
    )


def _with_lost_rows(m: Comparison, trial: Retrial, is_won: bool) -> Outcome:
    rows = words.count(m.split.planned_rows - (m.paired_rows or 0), "test row")
    summary = f"In {rows}, a model has no prediction, and they were compared on the other {m.paired_rows:,}."
    holds = bool(trial.standing and trial.difference and m.is_better(trial.standing, trial.difference))
    if trial.standing and is_won:
        summary += f" With those counted against it, the challenger has {_scores(m, trial)}{_verdict(is_won, holds)}."
    return Outcome(
        "fail" if is_won and not holds else "note",
        summary,
        gist="the gain does not survive the rows with no prediction",
        remedy="Get a prediction from both models for every test row.",
        because=["lost-rows"],
    )


def _challenger_exposed(m: Comparison) -> list[Outcome]:
    """A score that only seems too good may be a real gain. With the model's own count against it, it is not proven."""
    found = m.exposure
    if found is None or not counts_all_rows(found) or (found.refits and found.refits.equals):
        return []
    outcome = _exposure(m, found, is_column=m.model.is_column)
    if outcome.status != "warn":
        return []
    gist, remedy = "the challenger may have seen the test rows", "Compare them on rows that neither has seen."
    summary = f"The gain is not proven, because {gist}."
    return [Outcome("fail", summary, gist=gist, remedy=remedy, measures=[trained_on_test.name])]


def _unskilled(m: Comparison) -> list[Outcome]:
    """One class for every row can win in accuracy or recall. No constant has an MCC above 0."""
    mcc, is_of_calls = m.metrics.get("mcc"), m.settings.metric in _OF_CALLS or m.form == "labels"
    if mcc is None or m.settings.decide_by != "metric" or not is_of_calls or (mcc.low or 0) > 0:
        return []
    gist = "the challenger's calls are not clearly better than a constant's"
    figure = "" if mcc.value is None else f": its MCC is {mcc.shown(mcc.value)}, where guessing has 0"
    summary = f"The gain in {m.metric_name} is not proven, because {gist}{figure}."
    remedy = "Keep the champion, and check the challenger's predictions and its cutoff."
    return [Outcome("fail", summary, gist=gist, remedy=remedy)]


def _traded(m: Comparison) -> list[Outcome]:
    """Moving the cutoff raises one metric of the calls at another's expense, with no better model behind it."""
    names = _COUNTERPARTS.get(m.settings.metric, []) if m.settings.decide_by == "metric" else []
    for name in (name for name in names if name in m.metrics):
        ours, theirs = m.metrics[name], m.champion_metrics[name]
        if ours.value is None or ours.high is None or theirs.value is None or ours.high >= theirs.value:
            continue
        gist = (
            f"its {ours.in_sentence} is lower, {ours.shown(ours.value)} against {theirs.shown(theirs.value)}"
        )
        summary = (
            f"The challenger has the better {m.metric_name}, but {gist}. Moving the cutoff alone does that."
        )
        remedy = f"Decide by cost or by MCC, or set a `limit` on the {ours.in_sentence}."
        return [Outcome("warn", summary, gist=gist, remedy=remedy)]
    return []


def _exposure(m: Comparison, found: Exposure, *, is_column: bool) -> Outcome:
    threshold = m.settings.threshold_of(trained_on_test.name, trained_on_test.threshold)
    return exposure_outcome(m, found, threshold, is_column=is_column)


def _champion_exposed(m: Comparison) -> list[Outcome]:
    """That can only cost the challenger its promotion."""
    found = m.champion_exposure
    if found is None or is_no_test(m, found):
        return []
    outcome = _exposure(m, found, is_column=m.champion.is_column)
    if outcome.status not in {"fail", "warn"}:
        return []
    remedy = "Compare them on rows that neither has seen."
    gist = "the champion may have seen the test rows"
    return [
        Outcome("warn", f"The champion's score may be too good. {outcome.summary}", gist=gist, remedy=remedy)
    ]


def _scores(m: Comparison, trial: Retrial) -> str:
    assert trial.standing is not None
    return m.against(trial.standing.challenger.value, trial.standing.champion.value)


def _verdict(is_won: bool, holds: bool) -> str:
    return "" if not is_won else ", so its gain holds" if holds else ", so its gain is not proven"
