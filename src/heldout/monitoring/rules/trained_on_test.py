from dataclasses import replace

from heldout.monitoring.record import Monitored
from heldout.rules.honest import trained_on_test as of_an_audit
from heldout.rules.rule import Outcome, rule


@rule("honest", needs=["exposure"], reads=["metrics"], quantity="", threshold=0)
def trained_on_test(m: Monitored, threshold: float) -> Outcome:
    """The model may have been trained on the reference.

    What: The reference's errors are far below what plain models of its columns can reach. This is a `warn`.

    Why: The estimate is learned from those errors, and is then as flattered as they are.

    Example: A forest has an RMSE of 1.1 on its own training rows, and of 2.9 on new ones.

    Remedy: Take as the reference rows that the model has never seen.
    """
    assert m.exposure is not None
    outcome = of_an_audit.exposure_outcome(m, m.exposure, threshold, is_column=m.model.is_column)
    summary = f"On the reference: {outcome.summary.replace('the test rows', 'its rows')}"
    return replace(
        outcome,
        summary=outcome.summary if outcome.status == "skipped" else summary,
        gist="the reference's score seems too good to be true",
        remedy="Take as the reference rows that the model was not trained on.",
    )
