from statistics import median

from heldout.contamination.overlap.record import Overlaps
from heldout.contamination.overlap.rules.found_items import LEAVE_OUT, how_many
from heldout.rules.rule import Outcome, rule
from heldout.schema import words


@rule("honest", needs=[], quantity="share of items with a shared run", threshold=0.01)
def shared_runs(m: Overlaps, threshold: float) -> Outcome:
    """Benchmark items share long runs of words with the training text.

    What: An item that is no exact copy shares 13 words in a row with a document, or as few as 8 if the item is
    short, or has all its words there with other operators between them. Boilerplate does not count, nor
    does a passage that is more like another item. It is a `warn` from 1% of the items, and a `note` below that.

    Why: So many words in a row rarely agree by chance. The item was copied and edited, or both texts came from
    one source or template.

    Example: A training question is a test question with another name and other numbers.

    Remedy: Read the pairs. If they give the answer away, score the model on the items that `clean` writes out.
    """
    found = m.at("run")
    share = len(found) / len(m.items)
    if not found:
        return Outcome(
            "pass", "No item shares a run of words with the corpus, exact copies aside.", observed=0
        )
    covered = words.percent(median(item.covered or 0 for item in found))
    return Outcome(
        "warn" if share >= threshold else "note",
        f"{how_many(m, found, 'shares', 'share')} a long run of words with the corpus, which "
        f"{'typically ' * (len(found) > 1)}covers {covered} of the item.",
        observed=share,
        remedy=f"Read the pairs. If they give the answers away, {LEAVE_OUT}",
    )
