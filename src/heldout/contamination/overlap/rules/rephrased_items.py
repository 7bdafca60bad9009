import math

from heldout.contamination.overlap.record import Overlaps
from heldout.contamination.overlap.rules.found_items import LEAVE_OUT, how_many, miss_rate
from heldout.rules.rule import Outcome, rule
from heldout.schema import words


@rule("honest", needs=["rephrasing"], quantity="share of items rephrased", threshold=0.02)
def rephrased_items(m: Overlaps, threshold: float) -> Outcome:
    """Benchmark items seem to be in the training text in other words.

    What: A passage is far more like an item than the runners-up are, and is not more like another item. Up to 2% of
    the items that never leaked have such a look-alike, so it is a `warn` only if the share is above that by three
    standard errors, and else a `note`.

    Why: A model learns a test from a rephrasing too, and a search for shared runs of words finds none of those.

    Example: A synthetic training set was made by asking a model to reword the test questions.

    Remedy: Read the pairs. If they ask the same thing, score the model on the items that `clean` writes out.
    """
    found = m.at("rephrased")
    judged = len(found) + len(m.that_are("not found"))
    share = len(found) / len(m.items)
    if not judged and m.that_are("too short"):
        return Outcome("skipped", "The items that are no copies are all too short to judge.")
    if not found:
        missed = f" The search would miss {rate} of plain rephrasings." if (rate := miss_rate(m)) else ""
        return Outcome("pass", f"No rephrasing of an item was found.{missed}", observed=0)
    summary = f"{how_many(m, found, 'seems', 'seem')} to be rephrased in the corpus."
    if len(found) <= threshold * judged + 3 * math.sqrt(max(0, threshold * (1 - threshold) * judged)):
        chance = f"Look-alikes, which up to {words.percent(threshold)} of items have by chance, could explain that."
        return Outcome("note", f"{summary} {chance}", observed=share)
    remedy = f"Read the pairs. If they give the answers away, {LEAVE_OUT}"
    return Outcome("warn", summary, observed=share, remedy=remedy)
