from dataclasses import replace

from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import Status
from heldout.schema.ranges import PartCoverage, Ranges

_GRAVE = 2  # times the promised share of misses
_IN_A_PART = 1.4  # times the threshold, since no ranges are right everywhere
_VAST, _ENOUGH_ROWS = 0.4, 30  # so small a share of their width is evidence in itself
_WASTEFUL = 1.5  # times the interval score that narrower ranges would have


@rule(
    "wrong",
    needs=["ranges"],
    quantity="misses, as a multiple of those that the level allows",
    threshold=1.3,
    only_with="level",
)
def missed_coverage(m: Measurements, threshold: float) -> Outcomes:
    """The ranges hold the actual value less often than they promise.

    What: Ranges with a `level` of 90% may miss one row in ten. It is a `warn` when they surely miss more, and 1.3
    times as many: a coverage of 87%. It is a `fail` when the whole interval shows twice as many. In a slice, at one
    step ahead, or among the smallest or largest predictions, a `warn` takes 1.8 times as many, beyond what chance
    gives over all of those. A row with crossed bounds is a miss, and so is one with no range. Ranges that surely cover
    too much are a `note`, or a `warn` if their interval score is 1.5 times what narrower ones would have. It is a
    `warn` too if their interval score is surely 1.5 times that of one width for all rows.

    Why: Stock, staff and reserves are planned by the ends of a range. If it is too narrow, what should happen in one
    case of ten happens in one of five.

    Example: The 90% ranges cover 79% of the rows. They need to be 1.3 times as wide.

    Remedy: Widen the ranges by the factor that is given, or set them from the errors on held-out rows.
    """
    found = m.ranges
    assert found is not None
    overall = _overall(m, found, threshold)
    if overall.status in {"pass", "note"}:
        overall = _misplaced(m, found, overall)
    elif found.coverage.value < found.level:
        # Parts that merely share the shortfall of all rows are no news.
        threshold *= _times(found, found.coverage.value)
    parts = [
        p for p in found.parts if p.is_sure and _times(found, p.coverage.value) >= _IN_A_PART * threshold
    ]
    parts.sort(key=lambda part: part.rows * (part.coverage.value - found.level))
    status: Status = "fail" if overall.status == "fail" else "warn"
    return [overall, *(replace(_in_part(m, found, part), status=status) for part in parts)]


def _times(found: Ranges, coverage: float) -> float:
    return (1 - coverage) / (1 - found.level)


def _overall(m: Measurements, found: Ranges, threshold: float) -> Outcome:
    coverage, level = found.coverage, _level(found)
    times, span = _times(found, coverage.value), words.span(coverage, share=True)
    summary = f"The {level} ranges cover {words.percent(coverage.value)} of the rows ({span})."
    if found.crossed_rows:
        summary += (
            f" In {words.count(found.crossed_rows, 'row')} the bounds are crossed, which counts as a miss."
        )
    if found.is_sure and times >= threshold:
        wider = f"{words.number(found.widen)} times as wide" if found.widen else "wider"
        return Outcome(
            "fail" if _times(found, coverage.high or 0) >= _GRAVE else "warn",
            f"{summary} {_need(m, found)}",
            observed=times,
            gist=f"its {level} ranges cover only {words.percent(coverage.value)}",
            remedy=f"Make the ranges {wider} before you plan with them.",
        )
    if found.rows_without:
        at_worst = coverage.value * found.rows / (found.rows + found.rows_without)
        lacking = words.count(found.rows_without, "more row has", "more rows have")
        summary += f" {lacking} no range; as misses, they would make it {words.percent(at_worst)}."
        if (worst := _times(found, at_worst)) >= max(threshold, times * 1.1):
            status: Status = "fail" if worst >= _GRAVE else "warn"
            gist, remedy = "some rows have no range", "Give every test row a range."
            return Outcome(status, summary, observed=worst, gist=gist, remedy=remedy)
    is_vast = found.rows >= _ENOUGH_ROWS and found.widen is not None and 0 < found.widen < _VAST
    if (found.is_sure or is_vast) and times <= 1 / threshold:
        return _too_wide(m, found, summary)
    is_in_doubt = times >= threshold
    summary += " That is too few, but with so few rows it could be chance." * is_in_doubt
    is_worth_a_word = is_in_doubt or found.crossed_rows or found.rows_without
    return Outcome("note" if is_worth_a_word else "pass", summary, observed=times)


def _misplaced(m: Measurements, found: Ranges, overall: Outcome) -> Outcome:
    """Any level can be met by ranges that are vast in that share of the rows, and of no width in the others."""
    score, even = found.score, found.score_if_even
    if not (score and even and found.rows >= _ENOUGH_ROWS and (score.low or 0) >= _WASTEFUL * even):
        return overall
    return replace(
        overall,
        status="warn",
        summary=f"{overall.summary} But their interval score is {m.amount(score.value)}, where one width for all "
        f"rows would give {m.amount(even)}.",
        gist="its ranges are wide in the wrong rows",
        remedy="Set the ranges' widths from the errors on held-out rows.",
    )


def _too_wide(m: Measurements, found: Ranges, summary: str) -> Outcome:
    times = _times(found, found.coverage.value)
    if found.score is None:
        return Outcome("warn", f"{summary} Some have no end.", observed=times, gist="its ranges have no end")
    if not found.widen or found.widen >= 1:  # Whole numbers often lie on a bound.
        return Outcome("note", summary, observed=times)
    narrower = f"{words.number(found.widen, 2)} times the width would be enough."
    return Outcome(
        "warn" if found.score.value >= _WASTEFUL * (found.score_if_widened or 0) else "note",
        f"{summary} They are wider than they need be: {narrower}",
        observed=times,
        gist="its ranges are far too wide",
        remedy=f"Narrow the ranges: {narrower}",
    )


def _in_part(m: Measurements, found: Ranges, part: PartCoverage) -> Outcome:
    covers = f"{words.percent(part.coverage.value)} of {words.count(part.rows, 'row')}"
    covers += f" ({words.span(part.coverage, share=True)})"
    need = f", and need to be {words.number(part.widen)} times as wide" if part.widen else ""
    return Outcome(
        "warn",
        f"Where {part.label}, the {_level(found)} ranges cover {covers}{need}.",
        part.columns,
        _times(found, part.coverage.value),
        gist=f"its ranges are too narrow where {part.label}",
        remedy=f"Widen the ranges where {part.label}.",
    )


def _need(m: Measurements, found: Ranges) -> str:
    if found.widen is not None:
        return f"They need to be {words.number(found.widen)} times as wide."
    return "" if found.pad is None else f"They need {m.amount(found.pad)} more at each end."


def _level(found: Ranges) -> str:
    return f"{100 * found.level:g}%"
