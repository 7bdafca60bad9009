from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import LEAKED_ANSWER
from heldout.schema import words
from heldout.schema.audit import Measurements


@rule(
    "learned",
    needs=["codes"],
    quantity="how well each step up continues the last",
    threshold=0.45,
    withheld_by=LEAKED_ANSWER,
)
def code_as_number(m: Measurements, threshold: float) -> Outcome:
    """A column of labels is read as a quantity.

    What: An input holds a few whole numbers that count up from 0 or 1, or has a name like a code's, and the
    rows do not change steadily along it: the step from 2 to 3 does not continue the step from 1 to 2. This
    is always a `note`.

    Why: A model that takes the number at its word treats 3 as more than 2, and 2 as halfway between.

    Example: origin is 1 for America, 2 for Europe and 3 for Japan.

    Remedy: Name the column in `categorical`, or encode it as a category in your own model.
    """
    codes = [code for code in m.codes if code.continuity < threshold]
    if not codes:
        return Outcome("pass", "No number input behaves like a set of labels.")
    names = [code.column for code in codes]
    behaves = (
        "behaves like labels, not like a quantity"
        if len(names) == 1
        else "behave like labels, not quantities"
    )
    summary = f"{words.listing(names)} {behaves}. If so: {words.flag('categorical', *names[:5])}."
    return Outcome("note", summary, names, codes[0].continuity)
