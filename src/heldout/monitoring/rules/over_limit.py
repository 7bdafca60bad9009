from collections.abc import Iterator

from heldout.monitoring import phrases
from heldout.monitoring.record import Monitored, Outlook
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema.gate import Limit

_ENOUGH_LABELS = 30  # for their interval to overrule the estimate
_UNCHECKED = "a limit could not be checked"


@rule(
    "good",
    needs=["outlook", "outlook_by_slice"],
    reads=["metrics"],
    quantity="how far the figure is past its limit",
    threshold=0,
    only_with="limit",
)
def over_limit(m: Monitored, threshold: float) -> Outcomes:
    """An estimate is worse than the limit that you set.

    What: Each entry of `limit` is set against the estimate for all new rows, or for each slice that it names. One with
    no estimate is a `fail` too, and so is one that the labels which have come show to be missed. Once nine rows in ten
    have their label, only the measured figure counts.

    Why: Only you know whether a score is good enough.

    Example: With the limit rmse = 4, an estimate of 4.6 fails.

    Remedy: Retrain, or decide that the limit was too strict.
    """
    return [outcome for limit in m.settings.limits for outcome in _check(m, limit, threshold)]


def _check(m: Monitored, limit: Limit, threshold: float) -> Iterator[Outcome]:
    parts = [each for each in m.outlook_by_slice if each.named == limit.where and each.rows]
    if limit.where and not parts:
        yield Outcome(
            "fail",
            f"The limit on '{limit.where}' cannot be checked: the report has no such rows.",
            gist=_UNCHECKED,
        )
    yield from (
        _against(m, limit, each, threshold) for each in (parts if limit.where else [m.outlook]) if each
    )


def _against(m: Monitored, limit: Limit, outlook: Outlook, threshold: float) -> Outcome:
    quantity = next((name for name in m.metrics if name.lower() == limit.quantity), limit.quantity)
    metric, where = m.metrics.get(quantity), phrases.where(m, outlook)
    name = metric.label if metric else f"The {quantity.replace('_', ' ')}"

    def excess(value: float) -> float:
        value = abs(value) if quantity == "net_cost" else value
        return limit.value - value if metric and metric.higher_is_better else value - limit.value

    found, how, labelled = outlook.estimates.get(quantity), "estimated", outlook.labelled
    measured = labelled and (
        labelled.measured if quantity == m.settings.metric else labelled.others.get(quantity)
    )
    if labelled and measured:
        ends = (measured.low, measured.value, measured.high)
        is_missed = all(end is not None and excess(end) > threshold for end in ends)
        is_worse = labelled.is_sure and labelled.gap > 0 and excess(measured.value) > threshold
        if labelled.is_complete or is_worse or (is_missed and labelled.rows >= _ENOUGH_LABELS):
            found, how = measured, "measured"
            where += ", as far as they have labels" * (labelled.share < 1)
    if found is None:
        summary = f"{name} has no estimate {where} to set against its limit. {outlook.withheld or ''}".strip()
        return Outcome("fail", summary, outlook.columns, gist=_UNCHECKED, because=["changed-inputs"])

    bound = phrases.figure(m, quantity, limit.value)
    summary = (
        f"{name} is {how} at {phrases.with_span(m, quantity, found)} {where}, against a limit of {bound}."
    )
    if excess(found.value) > threshold:
        gist = f"it {'misses' if how == 'measured' else 'is expected to miss'} a limit that you set"
        return Outcome("fail", summary, outlook.columns, excess(found.value), gist)
    may_miss = how == "estimated" and any(
        end is not None and excess(end) > threshold for end in (found.low, found.high)
    )
    return Outcome(
        "note" if may_miss else "pass",
        summary + " It may yet miss it." * may_miss,
        outlook.columns,
        excess(found.value),
    )
