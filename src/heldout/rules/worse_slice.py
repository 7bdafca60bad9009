from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.compare import Comparison


@rule("wrong", needs=["worse_slices"], quantity="share of the test rows in the slice", threshold=0.02)
def worse_slice(m: Comparison, threshold: float) -> Outcomes:
    """The challenger does worse than the champion on some kind of row.

    What: In a comparison, rows that meet a condition on one or two columns have a larger loss under the
    challenger, beyond what chance gives over the whole search. It is a `warn` from 2% of the test rows, which
    blocks a promotion only with `fail_on` set to `warn`.

    Why: A gain on average can hide a loss for some, and they are the ones who will notice the change.

    Example: The new model is better overall, but worse where region is north.

    Remedy: Keep the champion for those rows, or find out what the challenger lost there.
    """
    outcomes = [
        Outcome(
            "warn" if piece.rows >= threshold * m.split.test_rows else "note",
            f"The challenger is worse where {piece.label} ({words.count(piece.rows, 'row')}).",
            piece.columns,
            piece.rows / m.split.test_rows,
            gist=f"it is worse where {piece.label}",
            remedy=f"Find out what the challenger lost where {piece.label}.",
        )
        for piece in m.worse_slices
    ]
    return outcomes or Outcome(
        "pass", "No condition on one or two columns marks rows where the challenger loses."
    )
