from heldout.contamination.overlap.record import Overlaps, Scores
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words


@rule("honest", needs=["scores"], quantity="rise in the share of right answers", threshold=0.01)
def seen_items_score_higher(m: Overlaps, threshold: float) -> Outcomes:
    """A model does better on the items that are in its training text.

    What: The score on flagged items is above that on the others beyond chance, corrected for the number of
    models. It is a `warn` if that lifts the overall score by 1 point or more, and else a `note`.

    Why: This is the damage that overlap does. It is no proof of memory, since items that get copied may also be
    the easier ones.

    Example: A model gets 95% of the flagged items right and 61% of the rest, and so reports 68%.

    Remedy: Quote the score on the other items, and check it on fresh questions with `heldout gap`.
    """
    return [_judge(scores, threshold) for scores in m.scores]


def _judge(scores: Scores, threshold: float) -> Outcome:
    if not (scores.flagged and scores.clean and scores.difference):
        return Outcome(
            "skipped",
            f"There is no result on {'an unflagged' if scores.flagged else 'a flagged'} item to compare.",
        )
    lift, named = scores.overall.value - scores.clean.value, [scores.model] if scores.model else []
    summary = (
        f"{scores.model or 'The model'} scores {scores.flagged.value:.1%} on flagged items "
        f"and {scores.clean.value:.1%} on the others"
    )
    if (scores.difference.low or 0) <= 0:
        return Outcome("pass", f"{summary}, which is not clearly more.", named, lift)
    return Outcome(
        "warn" if lift >= threshold else "note",
        f"{summary}, which lifts its overall score by {words.points(lift)}.",
        named,
        lift,
        remedy="Quote the score on the other items, and check it on fresh questions.",
    )
