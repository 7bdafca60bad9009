from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.rules.withholding import LEAKED_ANSWER
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.columns import CollinearGroup


@rule(
    "learned",
    needs=["collinearity"],
    quantity="variance inflation factor (VIF)",
    threshold=10,
    withheld_by=LEAKED_ANSWER,
)
def collinear_features(m: Measurements, threshold: float) -> Outcomes:
    """Some inputs carry the same information.

    What: A number input has a variance inflation factor of 10 or more on the training rows, which means that
    the others explain nine tenths of it; or they give it exactly. This is always a `note`.

    Why: The predictions are none the worse, but the model can divide the credit among such columns in any
    way. Their separate coefficients and importances mean little.

    Example: Displacement, cylinders, horsepower and weight all measure the size of a car (VIF 22).

    Remedy: Read the group's joint importance, or keep one column of the group.
    """
    groups = [group for group in m.collinearity if group.vif is None or group.vif >= threshold]
    if not groups:
        largest = max((group.vif or 0 for group in m.collinearity), default=None)
        return Outcome("pass", "No number input is largely explained by the others.", observed=largest)
    return [Outcome("note", _summary(group), group.columns, group.vif) for group in groups]


def _summary(group: CollinearGroup) -> str:
    if group.vif is None:
        return f"{'; '.join(group.identities)}, exactly, so their separate effects mean nothing."
    return f"{words.listing(group.columns)} overlap (VIF {words.number(group.vif, 2)}), so read their effects together."
