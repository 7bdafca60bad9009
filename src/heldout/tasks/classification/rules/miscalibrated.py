from heldout.rules.evidence import CHANCE
from heldout.rules.other_class import other_class, other_class_remedy
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import Status
from heldout.schema.reliability import Reliability
from heldout.tasks.classification.wording import band_clause, on_folds, sentence

# A model that is nearly always right can lose half of a tiny Brier score, and no decision changes.
SLIGHT_SKILL = 0.02


@rule(
    "wrong",
    needs=["reliability"],
    reads=["metrics"],
    quantity="share of the Brier score that recalibrating removes",
    threshold=0.05,
    withheld_by=FLATTERED_TEST,
)
def miscalibrated(m: Measurements, threshold: float) -> Outcome:
    """The probabilities do not come true as often as they say.

    What: The labels clearly do not fit the probabilities, and correcting those would remove at least 5% of the
    Brier score. Each row is corrected by a curve that was fitted on other rows, so chance gains nothing. It
    is a `note` from 2%, and where the gain is under 2% of the Brier score of always guessing the prevalence.
    On a small table, folds of all its rows decide.

    Why: A model can rank well and still overstate the risk. Every expected loss, and every cutoff that is
    worked out from costs, is then wrong. Class weights, oversampling and naive Bayes are the usual causes.

    Example: Where it says 80%, churn is yes in 55% of rows. Recalibrating would take the Brier score from
    0.168 to 0.137.

    Remedy: Train without class weights or resampling and move the cutoff instead, or recalibrate on rows that
    the model did not learn from, as scikit-learn's `CalibratedClassifierCV` does.
    """
    found = m.reliability
    assert found is not None
    gain, where = found.gain.value, f"{on_folds(found.rows)}, " * found.is_from_folds
    if found.chance >= CHANCE or gain < 0.4 * threshold:
        gains = f"remove {words.percent(gain)} of" if gain > 0 else "not improve"
        summary = f"No clear fault that matters: {where}recalibrating would {gains} the Brier score."
        return Outcome("pass", summary, observed=gain)
    span = words.span(found.gain, share=True)
    summary = (
        f"{sentence(where + _fault(m, found))}. Recalibrating would take the Brier score from "
        f"{words.number(found.brier)} to {words.number(found.recalibrated)}, which is {words.percent(gain)} "
        f"less{f' ({span})' * bool(span)}."
    )
    status: Status = "warn" if gain >= threshold and found.skill_gain >= SLIGHT_SKILL else "note"
    if other := other_class(m):
        return Outcome(
            status,
            f"{sentence(where + _fault(m, found))}, as if the probabilities were for {other}.",
            observed=gain,
            remedy=other_class_remedy(m, other),
            because=["no-better-than-baseline"],
        )
    return Outcome(
        status,
        summary,
        observed=gain,
        gist="its probabilities cannot be taken at face value",
        remedy="Recalibrate on rows that the model did not learn from. If it was trained with class weights or "
        "resampling, drop those and move the cutoff instead.",
        because=["drift"],
    )


def _fault(m: Measurements, found: Reliability) -> str:
    """Among many classes, one that is overstated throughout may hardly show in how sure the model is."""
    band, bias = found.worst_band, found.worst_class
    if m.positive is None and bias.predicted - bias.actual > abs(band.predicted - band.actual.value) / 2:
        said, seen = words.percent(bias.predicted), words.percent(bias.actual)
        return f"it expects {m.target} to be {bias.name} in {said} of rows, and it is in {seen}"
    return band_clause(m, band)
