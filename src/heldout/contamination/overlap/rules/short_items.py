from heldout.contamination.overlap.record import Overlaps
from heldout.contamination.overlap.rules.found_items import how_many
from heldout.rules.rule import Outcome, rule


@rule("honest", needs=[], quantity="share of items too short to judge", threshold=0.5)
def short_items(m: Overlaps, threshold: float) -> Outcome:
    """Some items are too short to tell whether they are in the training text.

    What: An item with under 5 words of its own, or under two that say what it is about, is found only as a copy. Its
    choices and its answer count among its words. It is a `warn` from half of the items, and a `note` below that.

    Why: Any large text has look-alikes of so few words. Finding nothing for such an item says little.

    Example: "Who won?" may be in the corpus as "Which side was the winner?", and nothing would show it.

    Remedy: Name the fields with the items' `choices` and `answer`, or more of their text with `field`.
    """
    short = m.that_are("too short")
    if not short:
        return Outcome("pass", "No item is too short to judge.", observed=0)
    share = len(short) / len(m.items)
    return Outcome(
        "warn" if share >= threshold else "note",
        f"{how_many(m, short, 'is', 'are')} too short to judge: only a copy could have been found.",
        observed=share,
        remedy="Name the fields with the items' `choices` and `answer`, or more of their text with `field`.",
    )
