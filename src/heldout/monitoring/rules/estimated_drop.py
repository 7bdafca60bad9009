from heldout.monitoring import phrases
from heldout.monitoring.record import Monitored, Outlook
from heldout.monitoring.rules.periods_told import worth_telling
from heldout.rules.evidence import CHANCE
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.findings import Status

_VAGUE = 1.5  # times the reference's error, at the far end of the interval
_GRAVE = 2.5  # times the threshold


@rule(
    "good",
    needs=["outlook", "outlook_by_period"],
    reads=["outlook_of_latest", "metrics", "moves", "cost"],
    quantity="estimated rise in the error, as a share of the reference's",
    threshold=0.1,
)
def estimated_drop(m: Monitored, threshold: float) -> Outcomes:
    """The model is expected to do worse on the new rows than it did on the reference.

    What: In `heldout monitor`, the score is estimated for all new rows, for each period and for the latest
    periods together. It is a `warn` when the
    rows are of harder kinds, beyond what chance gives over all periods together, and the estimated error is 10% above
    the reference's. At 25% it is a `fail`. Where higher is better, the error is the shortfall from 1. An estimate that
    is withheld is a `warn` too, since then nothing says that the score holds, or a `fail` if some predictions are far
    beyond any target of the reference. A cost that is surely 10% higher is a `warn`. Where nine rows in ten have their
    label and show no such rise, the labels count.

    Why: Labels often come weeks late. The inputs come at once, and the reference shows which kinds of row the
    model gets wrong.

    Example: RMSE is estimated at 6,400 (5,900 to 7,000), against 4,600 measured on the reference: more of the new
    rows are smokers.

    Remedy: Plan with the estimate, get labels for some new rows soon, and retrain on rows like them.
    """
    whole = m.outlook
    assert whole is not None

    def has_dropped(outlook: Outlook) -> bool:
        return outlook.is_sure and (outlook.rise or 0) >= threshold and not _is_cleared(outlook, threshold)

    dropped = worth_telling(m, has_dropped, lambda each: each.rise or 0, threshold)
    withheld = (
        [whole] if whole.withheld else [each for each in reversed(m.outlook_by_period) if each.withheld]
    )
    outcomes = [
        *(_dropped(m, each, threshold) for each in dropped),
        *(_withheld(m, each, threshold) for each in withheld),
    ]
    return outcomes or _costs_more(m, whole, threshold) or _holds(m, whole, threshold)


def _is_cleared(outlook: Outlook, threshold: float) -> bool:
    return outlook.labelled is not None and outlook.labelled.is_complete and outlook.labelled.rise < threshold


def _costs_more(m: Monitored, whole: Outlook, threshold: float) -> Outcome | None:
    if whole.cost_rise is None or whole.cost_rise < threshold:
        return None
    return Outcome(
        "warn",
        f"{phrases.estimated(m, whole)}. {phrases.cost_sentence(m, whole)}",
        observed=whole.cost_rise,
        gist=f"the errors are estimated to cost {words.percent(whole.cost_rise)} more",
        remedy="Plan with the estimated cost: more is at stake in the new rows.",
    )


def _holds(m: Monitored, whole: Outlook, threshold: float) -> Outcome:
    found, before = whole.estimates[m.settings.metric], m.estimate.reference or 0
    worst, perfect = (found.low, 1) if m.metric.higher_is_better else (found.high, 0)
    doubt = ""
    if (whole.rise or 0) >= threshold:
        is_cleared = _is_cleared(whole, threshold)
        doubt = (
            " Their labels show no such drop."
            if is_cleared
            else " So few rows may differ that much by chance."
        )
    elif worst is not None and abs(worst - perfect) > _VAGUE * abs(before - perfect):
        doubt = " That is too vague to rule out a large drop."
    return Outcome("note" if doubt else "pass", f"{phrases.estimated(m, whole)}.{doubt}", observed=whole.rise)


def _withheld(m: Monitored, outlook: Outlook, threshold: float) -> Outcome:
    said = f"The score cannot be estimated {phrases.where(m, outlook)}. {outlook.withheld}"
    if _is_cleared(outlook, threshold):
        return Outcome("note", f"{said} Their labels show no drop.")
    wild = f" Some predictions are far beyond any {m.target} in the reference." * outlook.is_wild
    return Outcome(
        "fail" if wild else "warn",
        said + wild,
        gist=f"the score cannot be estimated {phrases.where(m, outlook)}",
        remedy="Get labels for some of those rows.",
        because=["changed-inputs", "extrapolation"],
    )


def _dropped(m: Monitored, outlook: Outlook, threshold: float) -> Outcome:
    rise = outlook.rise or 0
    status: Status = "fail" if rise >= _GRAVE * threshold else "warn"
    causes = [
        move
        for move in outlook.moves or m.moves
        if move.p_value < CHANCE and not move.tells_time and (move.effect or 0) >= rise / 4
    ][:1]
    why = "".join(f" Above all, {phrases.moved(move)}." for move in causes)
    return Outcome(
        status,
        f"{phrases.estimated(m, outlook)}: {words.percent(rise)} more error.{why}",
        [move.column for move in causes],
        rise,
        gist=f"the error is estimated to be {words.percent(rise)} higher {phrases.where(m, outlook)}",
        remedy="Plan with the estimate, get labels for some new rows soon, and retrain on rows like them.",
        because=["changed-inputs"],
    )
