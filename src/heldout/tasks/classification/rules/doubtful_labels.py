from heldout.rules.evidence import CHANCE
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import LEAKED_ANSWER
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.doubtful import SURE

# Wrong labels fall evenly, and so half of them among the surest rows. A model's own misses thin out there.
_EVEN_ENOUGH = 0.3
_ROWS_NAMED = 3


@rule(
    "good",
    needs=["doubtful_labels"],
    quantity="confident misses, over as many as the probabilities allow for",
    threshold=2,
    withheld_by=LEAKED_ANSWER,
)
def doubtful_labels(m: Measurements, threshold: float) -> Outcome:
    """Some labels may be wrong.

    What: Among the test rows of which the model is at least 90% sure, twice as many have another label as its
    probabilities allow for, and that is clearly more than chance. Misses that thin out as the model gets surer
    do not count, since they point to an overconfident model. Where the predictions are labels or scores, plain
    models give the probabilities. This is a `note`: only someone who knows the rows can tell.

    Why: Wrong labels in the test make a good model look worse, and put a floor under every score.

    Example: The model is at least 90% sure of 812 test rows. 41 of them have another label, where about 12
    should.

    Remedy: Check the listed rows against their source. Do not drop or change a label because a model disputes
    it: that flatters the score.
    """
    found = m.doubtful_labels
    assert found is not None
    who, sure = "The model is" if found.is_own else "Plain models are", f"at least {words.percent(SURE)} sure"
    if not found.sure_rows:
        return Outcome("skipped", f"{who} never {sure}, so no label stands out.")
    ratio, expected = found.misses / found.expected, round(found.expected)
    summary = (
        f"{who} {sure} of {words.count(found.sure_rows, 'test row')}. Of those, "
        f"{words.count(found.misses, 'has', 'have')} another label, where "
        f"{f'about {expected:,}' if expected else 'hardly any'} should."
    )
    if ratio < threshold or found.chance >= CHANCE:
        return Outcome("pass", summary, observed=ratio)
    if (found.surest_share or 0) < _EVEN_ENOUGH:
        summary += (
            " They are fewer among the surest rows, which points to overconfidence and not to the labels."
        )
        return Outcome("pass", summary, observed=ratio)
    places = words.listing([row.place for row in found.worst[:_ROWS_NAMED]])
    return Outcome(
        "note",
        f"{summary} Either those labels are wrong, or the probabilities are too sure.",
        observed=ratio,
        remedy=f"Check the labels against their source{f', first at {places}' * bool(places)}.",
        because=["miscalibrated"],
    )
