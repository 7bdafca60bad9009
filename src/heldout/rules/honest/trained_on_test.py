from heldout.rules.honest.clones import against_clones
from heldout.rules.honest.plausibility import by_plausibility
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema.audit import Measurements
from heldout.schema.exposure import Exposure

_MOSTLY = 0.5  # of the test rows


@rule(
    "honest",
    needs=["exposure"],
    reads=["metrics"],
    quantity="share of an honest clone's error that the model lacks",
    threshold=0.02,
)
def trained_on_test(m: Measurements, threshold: float) -> Outcomes:
    """The model has seen the test rows.

    What: A fitted model that is used as it stands is set against clones of it: honest ones, fitted on the training
    rows with several seeds, and an exposed one, fitted on the test rows too. It is a `fail` when the model gives
    the exposed clone's predictions, or clearly beats every honest clone and does about as well as the exposed one.
    What it says of its training size counts too. If the test rows gain it under 2%, it is a `warn`.
    A test table of your own that is mostly training rows is a
    `fail`. Predictions that cannot be made again get a `warn`, as a doubt, when they are far below the noise floor.
    Those of a classifier get it when they are far ahead of plain models, unless these are themselves nearly perfect.
    In `heldout trace` it is a `fail` when the script fits its model on rows that it then scores. A refit after the
    scoring is no leak. In `heldout monitor` it is a `warn` when the reference's score is too good.

    Why: A model recalls the rows that it learned from. Its score on them says nothing of new ones.

    Example: A boosted model has an RMSE of 11,000 on the test rows. A clone fitted on the training rows has 34,000.

    Remedy: Fit on the training rows alone, and keep the test rows out of every step of the training.
    """
    assert m.exposure is not None
    return exposure_outcome(m, m.exposure, threshold, is_column=m.model.is_column)


def is_no_test(m: Measurements, found: Exposure) -> bool:
    return found.copied_rows > _MOSTLY * m.split.planned_rows


def exposure_outcome(m: Measurements, found: Exposure, threshold: float, *, is_column: bool) -> Outcome:
    if is_no_test(m, found):
        return Outcome(
            "fail",
            f"{found.copied_rows:,} of the {m.split.planned_rows:,} test rows are training rows too. This is no test.",
            gist="the test rows are training rows",
            remedy="Test on rows that are not in the training table.",
        )
    if found.refits:
        return against_clones(m, found, found.refits, threshold)
    if found.plausibility:
        return by_plausibility(m, found, found.plausibility, is_column=is_column)
    if found.untold:
        return Outcome("skipped", found.untold)
    return Outcome("pass", "The model was fitted here, on the training rows alone.")
