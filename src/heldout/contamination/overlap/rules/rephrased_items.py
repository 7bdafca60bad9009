import math

from heldout.contamination.overlap.record import Overlaps
from heldout.contamination.overlap.rules.found_items import how_many
from heldout.rules.rule import Outcome, rule
from heldout.schema import words


@rule("honest", needs=["rephrasing"], quantity="share of items rephrased", threshold=0.02)
def rephrased_items(m: Overlaps, threshold: float) -> Outcome:
    """Benchmark items seem to be in the training text in other words.

    What: A passage is far more like an item than the runners-up are. Up to 2% of clean items have such a
    look-alike, so it is a `warn` only if the share is above that by three standard errors, and else a `note`.

    Why: A model learns a test from a rephrasing too, and a search for shared runs of words finds none of those.

    Example: A synthetic training set was made by asking a model to reword the test questions.

    Remedy: Read the pairs. If they ask the same thing, score the model on the items that `clean` writes out.
    """
    found, judged = m.at("rephrased"), sum(item.level in (None, "rephrased") for item in m.items)
    share = len(found) / len(m.items)
    if not found:
        return Outcome("pass", "No item seems to be rephrased in the corpus.", observed=0)
    summary = f"{how_many(m, found, 'seems', 'seem')} to be rephrased in the corpus."
    if len(found) <= threshold * judged + 3 * math.sqrt(max(0, threshold * (1 - threshold) * judged)):
        chance = (
            f"Look-alikes, which up to {words.percent(threshold)} of clean items have, could explain that."
        )
        return Outcome("note", f"{summary} {chance}", observed=share)
    remedy = (
        "Read the pairs. If they give the answers away, score the model on the items that are not flagged."
    )
    return Outcome("warn", summary, observed=share, remedy=remedy)
