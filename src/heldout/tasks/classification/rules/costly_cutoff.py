from heldout.rules.evidence import surely_above
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.cutoff import Cutoff
from heldout.tasks.classification.wording import blanket_name, money, on_folds, per_volume, sentence

_LEAST_GAIN = 0.01  # of the mistakes of always saying the commoner class
_LEAST_CONTRAST = 0.05  # between the shares of the two classes that are flagged


@rule(
    "wrong",
    needs=["confusion"],
    reads=["cutoff", "sampled"],
    quantity="share of the cost that the cheapest way to decide saves",
    threshold=0.1,
    withheld_by=FLATTERED_TEST,
)
def costly_cutoff(m: Measurements, threshold: float) -> Outcome:
    """At your costs, another cutoff is cheaper, or no model at all is.

    What: With `miss_cost` and `false_alarm_cost`, the cutoff in use is priced beside the best one, acting on
    everyone, and acting on no one. It is a `warn` if one of those clearly saves a tenth of the cost. It is a
    `note` if so large a saving is in doubt, if one of a fiftieth is clear, or if the model saves nothing. No row
    is priced at a cutoff that it helped to choose. On a small table, folds of all its rows decide.
    Scores that come with no cutoff are cut at a guess, which is never more than a `note`. Without costs, it is a
    `warn` if your `cutoff` leaves the calls no better than a constant: they save under 1% of its mistakes, and flag
    the two classes within 5 points of equally often. It is a `note` if the default flags no row.

    Why: A cutoff of 0.5 is right only when both mistakes cost the same. Where they do not, a good model can
    cost more than having none.

    Example: A bad loan costs five times as much as a good one that is refused. The cutoff of 0.5 costs 0.85 per
    case, which is more than acting on everyone (0.70). A cutoff of 0.167 costs 0.54.

    Remedy: Decide at the cutoff that the finding gives, and pass it as `cutoff`.
    """
    if (found := m.cutoff) is None:
        why = m.skipped.get("cutoff") or m.broken.get("cutoff") or "The cutoff was not priced."
        return _without_costs(m) or Outcome("skipped", why)
    prices, summary = found.steadiest, _summary(m, found)
    cost, saving, excess = prices.at_used.value, prices.saving, prices.excess
    by_moving, by_dropping = (each.value / cost if each and cost else 0.0 for each in (saving, excess))
    observed = max(by_moving, by_dropping, 0)
    # A cutoff that follows from the costs alone is expected to be cheaper, so the rows need only agree.
    is_clear = saving is not None and (
        surely_above(saving, 0) or (found.basis == "costs" and (saving.low or 0) > 0)
    )
    beats_none = prices.at_best is not None and prices.at_best.value < prices.blanket.value
    if found.is_guessed:
        remedy = "Give the cutoff that you use as `cutoff`."
        return Outcome("note", summary, observed=observed, remedy=remedy)
    is_grave = (is_clear and by_moving >= threshold) or (surely_above(excess, 0) and by_dropping >= threshold)
    if beats_none and (is_grave or by_moving >= (threshold / 5 if is_clear else threshold)):
        flag = words.flag("cutoff", words.exact(found.best or 0))
        return Outcome(
            "warn" if is_grave else "note",
            summary + " The saving could be chance." * (not (is_clear or is_grave)),
            observed=observed,
            gist=f"its cutoff costs more than {blanket_name(prices)}"
            if excess.value > 0
            else f"another cutoff would cost {words.percent(by_moving)} less",
            remedy=f"Act on the rows at or above {words.exact(found.best or 0)}: {flag}.",
        )
    if is_grave or (cost and excess.value >= 0):
        return Outcome(
            "warn" if is_grave else "note",
            summary,
            observed=observed,
            gist=f"it costs more than {blanket_name(prices)}",
            remedy="Give probabilities or scores, so that a cheaper cutoff can be found."
            if m.form == "labels"
            else f"At these costs {blanket_name(prices)} does as well as this model. Find better inputs.",
            because=["no-better-than-baseline"],
        )
    return Outcome("pass", summary, observed=observed)


def _without_costs(m: Measurements) -> Outcome | None:
    """A metric of probabilities or of order can be good while the calls are useless."""
    found = m.confusion
    if found is None or found.cutoff is None or m.positive is None:
        return None
    positive, negative = found.sides(m.positive)
    if positive.recall is None or negative.recall is None:
        return None
    cutoff, remedy = (
        words.exact(found.cutoff),
        "Give `miss_cost` and `false_alarm_cost` to find a cutoff that pays.",
    )
    if m.settings.cutoff is None:
        summary = f"At the default cutoff of {cutoff}, no test row is called {m.positive}."
        return None if positive.called else Outcome("note", summary, remedy=remedy)
    gain = 1 - (1 - found.accuracy) / min(positive.share, negative.share)
    if gain >= _LEAST_GAIN or positive.recall + negative.recall - 1 >= _LEAST_CONTRAST:
        return None
    usual = max(positive, negative, key=lambda each: each.called)
    return Outcome(
        "warn",
        f"The cutoff of {cutoff} calls {usual.called:,} of {words.count(found.rows, 'test row')} {usual.name}, and "
        "does no better than giving every row the same answer.",
        gist=f"at the cutoff of {cutoff} its calls are no better than a constant",
        remedy=f"Check that `cutoff` is on the scale of the {m.form}. {remedy}",
        because=["no-better-than-baseline"],
    )


def _summary(m: Measurements, found: Cutoff) -> str:
    prices = found.steadiest
    where = f"{on_folds(prices.rows)}, " * (found.on_folds is not None)
    if m.sampled and "confusion" in m.sampled.exact:  # Or else the whole finding is said to be of the sample.
        where = f"in a sample of {m.sampled.rows:,} rows: {where}"
    which = "a guessed" if found.is_guessed else "the"
    what = "its mistakes cost" if found.used is None else f"{which} cutoff of {words.exact(found.used)} costs"
    everyone = f"acting on everyone ({money(m, prices.everyone.value)})"
    no_one = f"acting on no one ({money(m, prices.no_one.value)})"
    sides: dict[str, list[str]] = {"more than": [], "the same as": [], "less than": []}
    for name, other in ((everyone, prices.everyone.value), (no_one, prices.no_one.value)):
        is_same = money(m, other) == money(m, prices.at_used.value)
        sides["the same as" if is_same else "more than" if prices.at_used.value > other else "less than"] += [
            name
        ]
    against = ", and ".join(f"{side} {' or '.join(names)}" for side, names in sides.items() if names)
    said = sentence(f"{where}{what} {money(m, prices.at_used.value)} {per_volume(m)}: {against}.")
    if found.best is None or prices.at_best is None:
        return said
    if found.best == found.used or prices.at_best.value >= prices.at_used.value:
        return f"{said} No cheaper cutoff was found."
    less = words.percent(1 - prices.at_best.value / prices.at_used.value)
    return f"{said} A cutoff of {words.exact(found.best)} costs {money(m, prices.at_best.value)}, which is {less} less."
