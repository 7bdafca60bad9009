"""Settings chosen by looking at the final test."""

from heldout.rules.evidence import surely_above
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.findings import Status
from heldout.scripts.record import Traced
from heldout.scripts.score import MATTERS, SIZE, Damage, ScriptScore
from heldout.scripts.tuning.record import Choice

_FEW, _MANY = 3, 10  # candidates
_NEGLIGIBLE, _GRAVE = 0.2, 2  # times the threshold

_DEEDS = {
    "early_stopping": "stops {name} early by its score on the test rows",
    "candidates": "scores {candidates} on the same test rows",
    "splits": "tests the model on {count} splits, and the result is the luckiest",
    "search": "runs {name} over {candidates} on rows that include the test",
    "best_score": "picks the best of {candidates} with {name}, and no other rows test it",
}
_GISTS = {
    "early_stopping": "the test rows chose when training stopped",
    "splits": "it is that of the luckiest split",
}
_REMEDIES = {
    "early_stopping": "Stop early on rows taken from the training rows, and keep the test for the final score.",
    "splits": "Report the mean over all the splits.",
    "search": "Run the search on the training rows alone.",
}
_REMEDY = "Choose on validation rows, then score the winner once on a test that played no part."


@rule("honest", needs=["tuning"], quantity=SIZE, threshold=MATTERS)
def tuned_on_test(m: Traced, threshold: float) -> Outcomes:
    """The test rows helped to choose the model.

    What: A booster stops early on the final test rows; or the script scores many models, settings, columns, cutoffs
    or seeds on them; or a search sees them; or a search's best score is given as the result. Early stopping and ten
    or more candidates are a `warn`, unless the optimism is under a fifth of the threshold, and a `fail` if it is
    twice the threshold as a share both of the score and of the error. Four to nine candidates are a `warn` if it
    reaches the threshold in both. Comparing two or three models is a `note`.

    Why: The best of many scores is partly luck, and that luck does not return on new rows. The optimism of picking
    is estimated by making the choice again on resamples of the test, and scoring it on the rows left out. A search
    is run again on the training rows alone. A booster is stopped on each half of the test, and scored on the other.

    Example: A loop tries 200 sets of columns and prints the best accuracy, 0.79. On new rows that model has 0.71.

    Remedy: Choose on validation rows, or by cross-validation of the training rows. Score the test once, at the end.
    """
    assert m.tuning is not None
    assert m.score is not None
    if not m.tuning.choices:
        return Outcome("pass", "No choice of a model or its settings was seen to use the test rows.")
    return [_outcome(choice, m.score, threshold) for choice in m.tuning.choices]


def _outcome(choice: Choice, score: ScriptScore, threshold: float) -> Outcome:
    count = choice.candidates or 0
    deed = _DEEDS[choice.how].format(
        name=choice.name, count=count, candidates=words.count(count, "candidate")
    )
    status = _status(choice, threshold)
    return Outcome(
        status,
        f"{choice.place} {deed}. {_worth(choice.damage, score, status)}",
        observed=max(choice.damage.size, 0) if choice.damage else None,
        gist=_GISTS.get(choice.how, "the test rows chose the model"),
        remedy=_REMEDIES.get(choice.how, _REMEDY),
        because=["trained-on-test"],
        place=choice.place,
    )


def _status(choice: Choice, threshold: float) -> Status:
    damage, count = choice.damage, choice.candidates or _MANY
    if count <= _FEW:
        return "note"
    if damage is None:
        return "warn" if count >= _MANY else "note"
    hidden = damage.hidden
    if count < _MANY:
        return "warn" if min(hidden.value, damage.moved) >= threshold else "note"
    if min(hidden.value, damage.moved) >= _GRAVE * threshold and (
        hidden.low is None or surely_above(hidden, 0)
    ):
        return "fail"
    return "note" if max(damage.size, hidden.high or 0) < _NEGLIGIBLE * threshold else "warn"


def _worth(damage: Damage | None, score: ScriptScore, status: Status) -> str:
    if damage is None:
        return "What that is worth could not be measured."
    if damage.hidden.value <= 0 or words.number(damage.honest) == words.number(score.reported):
        doubt = ", but one test is too small to rule that out" * (status != "note")
        return f"No gain from that was measured{doubt}."
    if damage.hidden.low is not None:
        return f"Its {score.told(damage)}."
    expected = words.number(damage.honest) + " at best" * damage.is_bound
    reported = f"{score.metric} is {words.number(score.reported)}"
    return f"The best of several is partly luck: {reported}, and on new rows expect {expected}."
