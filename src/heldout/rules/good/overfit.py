from heldout.rules.evidence import surely_above
from heldout.rules.good.rematches import after_rematches, is_clear
from heldout.rules.good.room_to_improve import challenger_wins
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema.audit import Measurements
from heldout.schema.challenge import Challenger, Generalisation

_COSTLY = 0.2  # a challenger's gain; half of it must be beyond doubt
_NEARLY_PERFECT = 0.95  # a classifier's skill, at which overfitting has nothing left to cost


@rule(
    "good",
    needs=["generalisation"],
    reads=["challenge", "metrics", "inflation", "rematches", "confirmation"],
    quantity="share of the error on unseen rows that is absent in training",
    threshold=0.75,
    withheld_by=FLATTERED_TEST,
)
def overfit(m: Measurements, threshold: float) -> Outcome:
    """The model has learned the noise in its training rows, and pays for it.

    What: The error on the training rows is under a quarter of that on unseen rows. This is a `warn` when
    a plain challenger also has a fifth less error on the test rows, and on repeated folds if the table is small.
    Otherwise it is a `note`. Unless the split
    is random or by group, the unseen rows come from a refit within the training rows, so that drift is not blamed on
    the model. A classifier's gap is that of the root of its Brier score, whatever the metric, if it gives
    probabilities. One that is nearly perfect on the test rows passes.

    Why: Noise does not repeat, so a model that reproduces it adds it to every new prediction. A gap alone
    proves little: a sound forest has about a third of its test error on its training rows.

    Example: A fully grown tree has an RMSE of 0 in training and 1.5 on the test rows. A line has 1.0.

    Remedy: Limit the depth, add a penalty, average several models or use fewer columns.
    """
    found = m.generalisation
    assert found is not None
    scores = _scores(m, found)
    if found.gap < threshold or (found.skill or 0) >= _NEARLY_PERFECT:
        return Outcome("pass", f"No sign of harmful overfitting: {scores}.", observed=found.gap)
    if found.may_be_drift:
        summary = f"{scores}. Without a refit, overfitting cannot be told from a change in the rows."
        return Outcome("note", summary, observed=found.gap, because=["drift"])
    summary = f"The model fits its training rows far better than new ones: {scores}."
    if m.challenge is None or not _shows_a_cost(m.challenge.best):
        return Outcome("note", f"{summary} Nothing shows that this costs much.", observed=found.gap)
    outcome = Outcome(
        "warn",
        f"{summary} {challenger_wins(m)}",
        observed=found.gap,
        gist="it has memorised its training rows",
        remedy="Restrain the model: less depth, a stronger penalty or fewer columns.",
    )
    return after_rematches(m, outcome, _COSTLY)


def _shows_a_cost(challenger: Challenger) -> bool:
    is_large = challenger.gain.value >= _COSTLY and challenger.adds_enough
    return is_large and is_clear(challenger) and surely_above(challenger.gain, _COSTLY / 2)


def _scores(m: Measurements, found: Generalisation) -> str:
    refit = "" if found.refit is None else f", {m.score(found.refit)} on those held out of a refit,"
    return (
        f"{m.metric_label} is {m.score(found.train)} on the training rows{refit} "
        f"and {m.score(found.test)} on the test rows"
    )
