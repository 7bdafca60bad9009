from collections.abc import Iterator

from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import Status
from heldout.schema.gate import COSTS, Limit
from heldout.schema.slices import Slice

_FEW_LOST = 0.01
_UNCHECKED = "a limit could not be checked"


@rule(
    "good",
    needs=[],
    reads=["metrics", "named_slices", "cost", "ledger", "sampled"],
    quantity="how far the figure is past its limit",
    threshold=0,
    only_with="limit",
)
def over_limit(m: Measurements, threshold: float) -> Outcomes:
    """A metric or the cost is worse than the limit that you set.

    What: Each entry of `limit` is set against the measured value, overall or in each of the slices it names. A metric
    in which higher is better, such as R² or recall, must reach its limit, and all else must stay within it.
    A limit that could not be checked is a `fail` too.
    Where rows have no prediction, the limit must also hold if each of them missed by as much as the worst one
    that has, or as a flat guess would. The rule is in a report only when there are limits.
    In `heldout monitor` a limit applies to the estimate, and one with no estimate is a `fail`.

    Why: heldout can tell whether a score is real, but only you know whether it is good enough.

    Example: With the limit "mae where region" = 4, an MAE of 5.2 in the north fails.

    Remedy: Improve the model where it misses the limit, or decide that the limit was too strict.
    """
    return [outcome for limit in m.settings.limits for outcome in _check(m, limit, threshold)]


def _check(m: Measurements, limit: Limit, threshold: float) -> Iterator[Outcome]:
    if limit.where is None:
        yield _against(m, limit, None, threshold)
        return
    named = [piece for piece in m.named_slices if piece.named == limit.where]
    if obstacle := _obstacle(named):
        yield Outcome("fail", f"The limit on '{limit.where}' cannot be checked: {obstacle}.", gist=_UNCHECKED)
    yield from (_against(m, limit, piece, threshold) for piece in named if piece.rows or piece.lost_rows)


def _against(m: Measurements, limit: Limit, piece: Slice | None, threshold: float) -> Outcome:
    quantity = _metric_named(m, limit.quantity)
    metric, columns = m.metrics.get(quantity), piece.columns if piece else ()
    name = metric.label if metric else f"The {quantity.replace('_', ' ')}"
    name += f" where {piece.label}" if piece else ""

    def figure(value: float) -> str:
        return metric.shown(value, m.settings.unit) if metric else words.amount(value, m.settings.cost_unit)

    def excess(value: float) -> float:
        return limit.value - value if metric and metric.higher_is_better else value - limit.value

    value = _value(m, quantity, piece)
    worst_figures = piece.at_worst if piece else m.ledger.at_worst if m.ledger else {}
    rows, lost = (piece.rows, piece.lost_rows) if piece else (m.split.test_rows, m.split.lost_rows)
    # A sample may hold none of the lost rows, and then there is no figure with them.
    at_worst = worst_figures.get(quantity, value)
    if piece and not piece.rows:
        return Outcome(
            "fail", f"{name} cannot be checked: no such row has a prediction.", columns, gist=_UNCHECKED
        )
    if value is None or at_worst is None:
        why = f" {metric.reason}" if m.classes and metric and metric.value is None and metric.reason else ""
        return Outcome(
            "fail", f"{name} has no value to set against its limit.{why}", columns, gist=_UNCHECKED
        )
    no_prediction = f"{words.count(lost, 'row')} with no prediction"
    if quantity not in worst_figures and lost > _FEW_LOST * (rows + lost) and excess(value) <= threshold:
        return Outcome(
            "fail", f"{name} cannot be checked: it leaves out {no_prediction}.", columns, gist=_UNCHECKED
        )
    summary = f"{name} is {figure(value)}, against a limit of {figure(limit.value)}."
    summary += f" {metric.reason}" if m.sampled and metric and metric.reason else ""
    if excess(value) <= threshold < excess(at_worst):
        summary += f" But that leaves out {no_prediction}, and with bad ones it is {figure(at_worst)}."
        return Outcome("fail", summary, columns, excess(at_worst), "it may miss a limit that you set")
    if lost and quantity not in worst_figures:
        summary += f" That leaves out {no_prediction}."
    if excess(value) > 0 and figure(value) == figure(limit.value):
        summary = f"{name} misses its limit of {figure(limit.value)} by {figure(excess(value))}."
    status: Status = "fail" if excess(value) > threshold else "pass"
    return Outcome(status, summary, columns, excess(value), "it misses a limit that you set")


def _obstacle(slices: list[Slice]) -> str | None:
    if not slices:
        return "the report was made without that slice, so run it again with this limit"
    if not any(piece.rows or piece.lost_rows for piece in slices):
        return "the report has no test row in that slice"
    if len(slices) > 1 and not slices[-1].conditions:
        return f"the values beyond the {len(slices) - 1} commonest were scored as one"
    return None


def _value(m: Measurements, quantity: str, piece: Slice | None) -> float | None:
    if quantity not in COSTS:
        scores = piece.metrics if piece else {name: score.value for name, score in m.metrics.items()}
        return scores.get(quantity)
    net, gross = (
        (piece.cost_net, piece.cost_gross)
        if piece
        else (m.cost.net, m.cost.gross)
        if m.cost
        else (None, None)
    )
    return gross if quantity == "cost" else None if net is None else abs(net)


def _metric_named(m: Measurements, quantity: str) -> str:
    return next((name for name in m.metrics if name.lower() == quantity), quantity)
