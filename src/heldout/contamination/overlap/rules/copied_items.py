from heldout.contamination.overlap.record import Overlaps
from heldout.contamination.overlap.rules.found_items import LEAVE_OUT, how_many
from heldout.rules.rule import Outcome, rule


@rule("honest", needs=[], quantity="share of items copied", threshold=0.01)
def copied_items(m: Overlaps, threshold: float) -> Outcome:
    """Benchmark items stand word for word in the training text.

    What: A document holds all of an item's words in order, whatever their case, accents, punctuation and
    spacing, with the same arithmetic and comparison operators between them. It is a `fail` from 1% of the items,
    and a `warn` below that.

    Why: A model can answer a question that it was trained on from memory, so its score there says nothing of
    new questions.

    Example: A web page that quotes forty test questions is in the crawl.

    Remedy: Train again without those documents, or score the model on the other items, which `clean` writes out.
    Some of those may have leaked too.
    """
    found = m.at("exact")
    share = len(found) / len(m.items)
    if not found:
        return Outcome("pass", "No item stands word for word in the corpus.", observed=0)
    return Outcome(
        "fail" if share >= threshold else "warn",
        f"{how_many(m, found, 'stands', 'stand')} word for word in the corpus.",
        observed=share,
        remedy=f"Train the model again without these documents, or {LEAVE_OUT}",
    )
