from heldout.rules.evidence import surely_above
from heldout.rules.good.rematches import CHALLENGERS, after_rematches, is_clear, lead
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.challenge import Challenger


@rule(
    "good",
    needs=["challenge"],
    reads=["metrics", "inflation", "rematches", "confirmation"],
    quantity="share of the error that a challenger removes",
    threshold=0.2,
    withheld_by=FLATTERED_TEST,
)
def room_to_improve(m: Measurements, threshold: float) -> Outcome:
    """A plain model does clearly better on the same columns.

    What: A linear and a boosted model are fitted on the training rows, untuned and without ids or leaks,
    and scored on the same test rows as the model. It is a `warn` when one of them removes at least a fifth
    of the error beyond doubt. A smaller gain that is beyond doubt is a `note` from a twentieth. On a small
    table, so is a gain that is under a fifth on repeated folds. Where a leak flatters either side, both are
    refitted on the honest split, and the gain must hold there. For classes a `warn` also takes a gain of a
    twentieth of a flat guess's error, since half of next to nothing is no gain.

    Why: Beating a constant is easy. If a model made in a second does much better, the columns hold more
    than this model gets from them.

    Example: A straight line through hourly rentals has an RMSE of 140. A boosted model has 45.

    Remedy: Try the challenger's kind of model, or give yours the bends and interactions that it misses.
    """
    assert m.challenge is not None
    best = m.challenge.best
    gain, name = best.gain, CHALLENGERS[best.kind]
    if gain.value < threshold / 4 or not is_clear(best):
        summary = f"No plain challenger does clearly better. The best, {name}, has {_scores(m, best)}."
        return Outcome("pass", summary, observed=gain.value)
    outcome = Outcome(
        "warn" if surely_above(gain, threshold) and best.adds_enough else "note",
        challenger_wins(m),
        observed=gain.value,
        gist=lead(m.challenge),
        remedy=f"Try {name}: {words.flag('model', best.kind)}.",
        because=["overfit", "drift"],  # Under drift a challenger may merely be the luckier.
    )
    return after_rematches(m, outcome, threshold)


def challenger_wins(m: Measurements) -> str:
    assert m.challenge is not None
    best = m.challenge.best
    return f"{lead(m.challenge).capitalize()} ({words.span(best.gain, share=True)}): {_scores(m, best)}."


def _scores(m: Measurements, challenger: Challenger) -> str:
    assert m.challenge is not None
    rows = m.challenge.test_rows
    where = f" on {rows:,} of the test rows" if rows < m.split.test_rows else ""
    return f"{m.metric_name} {m.score(challenger.score)} against {m.score(m.challenge.model_score)}{where}"
