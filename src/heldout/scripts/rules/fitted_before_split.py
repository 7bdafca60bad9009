from heldout.rules.evidence import surely_below
from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.findings import Status
from heldout.scripts.leaks.record import EarlyStep
from heldout.scripts.record import Traced
from heldout.scripts.rules.harm import LARGE, figures
from heldout.scripts.score import MATTERS, SIZE, Damage, ScriptScore


@rule("honest", needs=["early_steps"], quantity=SIZE, threshold=MATTERS)
def fitted_before_split(m: Traced, threshold: float) -> Outcome:
    """A step that feeds the model was fitted on the test rows.

    What: A selector, encoder, imputer, scaler or first-level model learned from rows that the score is taken on.
    heldout fits the steps again on the training rows alone, refits the model, and compares the scores. A step that
    saw the test rows' answers is a `warn` if it flatters the score by 5%, and a `fail` if by 20% and beyond chance.
    If the script's own code between the steps keeps that from being measured, it is a `warn`. A step that saw no
    answers must move the score by 5% and beyond chance. Otherwise it is a `note`, as a scaler nearly always is. A step
    that is fitted again on the test rows alone is also a `warn` if it spoils the score by as much.

    Why: What a step learns from the test rows, the model gets to use. New rows will give it no such help.

    Example: SelectKBest picks 15 of 600 columns of noise on all rows. Accuracy is 0.87, and without the leak 0.55.

    Remedy: Put the step in a `Pipeline` with the model, so that it is fitted on the training rows alone.
    """
    found, score = m.early_steps, m.score
    assert found is not None
    assert score is not None
    if not found.steps:
        return Outcome("pass", "No step that feeds the model was fitted on the test rows.")
    step, *others = found.steps
    status = _status(step, found.damage, threshold)
    said = f"{step.place} fits {step.name} on {_rows(step, score)}."
    if found.damage is None:
        said += " The way from there to the model could not be redone, so its harm was not measured."
        said += " --replay measures it." * (step.saw_answers and not m.settings.replay)
    else:
        said += figures(score, found) + _why_harmless(found.damage, threshold) * (status == "note")
    if others:
        named = words.listing([f"{other.name} ({other.place})" for other in others])
        said += f" {named} also saw test rows."
    return Outcome(
        status,
        said,
        observed=found.damage.size if found.damage else None,
        gist=f"{step.name} was fitted on the test rows",
        remedy=f"Fit {step.name} on the training rows alone, and only apply it to the test rows. A Pipeline does that.",
        because=["trained-on-test", "resampled-before-split"],
        place=step.place,
    )


def _status(step: EarlyStep, damage: Damage | None, threshold: float) -> Status:
    if damage is None:
        return "warn" if step.saw_answers else "note"
    if damage.matters(max(LARGE, threshold), is_proved=False):
        return "fail"
    # A step that is fitted twice gives the model inputs of another meaning, which can as well spoil the score.
    is_spoiled = (
        step.is_on_test_alone and -damage.hidden.value >= threshold and surely_below(damage.hidden, 0)
    )
    return "warn" if is_spoiled or damage.matters(threshold, is_proved=step.saw_answers) else "note"


def _why_harmless(damage: Damage, threshold: float) -> str:
    if damage.size >= threshold:
        return " On this test, chance could explain that."
    return (
        " So it does not flatter the score." if damage.size <= -threshold else " That is no measurable harm."
    )


def _rows(step: EarlyStep, score: ScriptScore) -> str:
    answers = ", with their answers" * step.saw_answers
    if step.is_on_test_alone:
        return f"the {step.fitted_rows:,} test rows themselves{answers}"
    if score.folds > 1:
        return f"{step.fitted_rows:,} rows{answers}, before they are split into {score.folds} folds"
    some = "all" if step.seen_rows == score.test_rows else f"{step.seen_rows:,} of the"
    return f"{step.fitted_rows:,} rows, among them {some} {score.test_rows:,} test rows{answers}"
