"""The errors of a regression, in words and tables."""

from heldout.render.blocks import Block, Grid, paragraphs
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.errors import WorstRow
from heldout.schema.ranges import Ranges

_MOST_STEPS = 14


def single_misses(m: Measurements) -> str | None:
    if m.errors is None:
        return None
    if m.is_exact:
        return "The predictions are exact but for rounding."
    half = f"Half of the predictions are within {m.amount(m.errors.absolute.median)}"
    low, high = m.errors.range_90
    if not low < 0 < high:
        return f"{half}."
    return f"{half}, and nine in ten are between {m.amount(-low)} too high and {m.amount(high)} too low."


def coverage_blocks(m: Measurements) -> list[Block]:
    """Of the ranges, and of a quantile."""
    blocks = paragraphs(_ranges_sentence(m, m.ranges) if m.ranges else None)
    for found, what in ((m.ranges, "Covered"), (m.quantile_share, "Under the prediction")):
        parts = found.parts if found else ()
        steps = [part for part in parts if part.step]
        parts = (*steps[:: 1 + len(steps) // _MOST_STEPS], *(part for part in parts if not part.step))
        rows = [
            [p.label, f"{p.rows:,}", words.percent(p.coverage.value), words.span(p.coverage, share=True)]
            for p in parts
        ]
        blocks += [Grid(["Where", "Rows", what, "95% interval"], rows)] * bool(rows)
    return blocks


def _ranges_sentence(m: Measurements, found: Ranges) -> str:
    said = (
        f"The {100 * found.level:g}% ranges cover {words.percent(found.coverage.value)} of the rows "
        f"({words.span(found.coverage, share=True)})"
    )
    if found.width is None or found.score is None:
        return f"{said}. Some have no end."
    return (
        f"{said}, and are {m.amount(found.width)} wide on average. Their interval score, which is the width plus a "
        f"charge for each miss, is {m.amount(found.score.value)}."
    )


def error_blocks(m: Measurements) -> list[Block]:
    errors = m.errors
    if errors is None or m.is_exact:
        return []
    spread = f"Errors (actual minus predicted) run from {m.amount(errors.signed.min)} to {m.amount(errors.signed.max)}"
    if errors.relative:
        spread += f", or {errors.relative.min:+,.1%} to {errors.relative.max:+,.1%} of the actual value"
    blocks: list[Block] = paragraphs(f"{spread}. {error_parts_sentence(m) or ''}".strip())
    if errors.worst:
        blocks.append(
            Grid(["Worst rows", "Actual", "Predicted", "Error"], [*map(figures_of, errors.worst[:3])])
        )
    return blocks


def figures_of(row: WorstRow) -> list[str]:
    return [row.place, *map(words.number, (row.actual, row.predicted, row.actual - row.predicted))]


def error_parts_sentence(m: Measurements) -> str | None:
    parts = m.calibration
    if parts is None or m.errors is None or m.settings.quantile or not m.errors.absolute.max:
        return None
    low, high = m.errors.range_90
    bias, bend, rest = words.whole_percents([parts.bias_share, parts.miscalibration_share, parts.rest_share])
    return (
        f"Nine errors in ten lie between {m.amount(low)} and {m.amount(high)}. Of the squared error, "
        f"{bias} is bias, {bend} is miscalibration and {rest} is scatter."
    )
