from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.compare import Comparison
from heldout.schema.slices import WorseSlice

_MOST_LOST = 0.1


@rule(
    "wrong",
    needs=["worse_slices"],
    reads=["rows_lost", "metrics"],
    quantity="share of the test rows in the slice",
    threshold=0.02,
)
def worse_slice(m: Comparison, threshold: float) -> Outcomes:
    """The challenger does worse than the champion on some kind of row.

    What: In a comparison, rows that meet a condition on one or two columns have a larger loss under the
    challenger, beyond what chance gives over the whole search. It is a `warn` from 2% of the test rows, which
    blocks a promotion only with `fail_on` set to `warn`. Rows that only the champion has a prediction for count
    too, and from 10% they are a `fail`. A classifier must also be surely worse there in what decides.

    Why: A gain on average can hide a loss for some, and they are the ones who will notice the change.

    Example: The new model is better overall, but worse where region is north.

    Remedy: Keep the champion for those rows, or find out what the challenger lost there.
    """
    outcomes = [
        Outcome(
            "warn" if piece.rows >= threshold * m.split.test_rows else "note",
            f"The challenger is worse where {piece.label} ({words.count(piece.rows, 'row')}){_by_how_much(m, piece)}.",
            piece.columns,
            piece.rows / m.split.test_rows,
            gist=f"it is worse where {piece.label}",
            remedy=f"Find out what the challenger lost where {piece.label}.",
        )
        for piece in m.worse_slices
    ]
    if m.rows_lost:
        outcomes.append(_lost(m, threshold))
    return outcomes or Outcome(
        "pass", "No condition on one or two columns marks rows where the challenger loses."
    )


def _by_how_much(m: Comparison, piece: WorseSlice) -> str:
    if piece.scores is None:
        return ""
    scores = m.in_total(piece.scores)
    if m.direction * scores.difference.value >= 0:
        return f", though not in {m.against(scores.challenger, scores.champion)}"
    return f", by {m.gap(abs(scores.difference.value))}: {m.against(scores.challenger, scores.champion)}"


def _lost(m: Comparison, threshold: float) -> Outcome:
    share = m.rows_lost / (m.rows_lost + m.split.test_rows)
    return Outcome(
        "fail" if share >= max(_MOST_LOST, threshold) else "warn" if share >= threshold else "note",
        f"The challenger has no prediction for {words.count(m.rows_lost, 'row')} ({words.percent(share)}) that "
        "the champion has one for. They are left out of the comparison.",
        observed=share,
        gist="it leaves rows without a prediction",
        remedy="Find out why the challenger gives no prediction for some rows.",
        because=["lost-rows"],
    )
