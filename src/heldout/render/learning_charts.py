"""Charts of what the model learned, and of how the rows changed."""

from dataclasses import replace

from matplotlib.axes import Axes

from heldout.render import charts
from heldout.render.charts import BLUE, GREY, ORANGE
from heldout.render.page import Chart
from heldout.schema import words
from heldout.schema.audit import AuditRecord
from heldout.schema.base import Estimate
from heldout.schema.drift import ColumnShift
from heldout.schema.learning import Effect

_IMPORTANCES = 12
_EFFECTS = 4
_MOST_EFFECTS = 8
_SHIFTS = 3
_OF_EFFECTS = ("contradicts-expectation", "sign-flip", "code-as-number")
_ALL_ROWS = 0.999


def importance_chart(record: AuditRecord) -> Chart | None:
    ranked = sorted(record.importance.items(), key=lambda item: -item[1].mean)[:_IMPORTANCES]
    if not ranked:
        return None
    lost = f"{record.terms.skill} lost when shuffled"

    def draw(axes: Axes) -> None:
        charts.bars(axes, [name for name, _ in ranked], [found.estimate for _, found in ranked])
        in_training = [(found.train, row) for row, (_, found) in enumerate(ranked) if found.train is not None]
        if in_training:
            axes.plot(*zip(*in_training, strict=True), "D", color=ORANGE, markersize=4.5, label="in training")
            charts.legend(axes)
        axes.set_xlabel(lost)

    leader, most = ranked[0]
    title = f"The model leans most on {leader}" if most.mean > 0.001 else "No column helps on the test rows"
    if len(record.importance) > len(ranked):
        title += f" (the top {len(ranked)} of {len(record.importance):,} columns)"
    alt = f"{lost}. " + "; ".join(f"{name}: {found.mean:z.3f}" for name, found in ranked)
    return Chart(
        "importance", title, alt, draw, charts.bars_height(len(ranked)) + 0.2, _importance_rules(record)
    )


def _importance_rules(record: AuditRecord) -> list[str]:
    """An expectation that a column matters, or does not, is judged by its importance."""
    expected = {record.settings.expect.get(name) for name in _named(record, "contradicts-expectation")}
    return ["harmful-feature", *["contradicts-expectation"] * bool(expected & {"matters", "irrelevant"})]


def _named(record: AuditRecord, rule: str) -> list[str]:
    return [name for f in record.findings if f.rule == rule and f.is_shown for name in f.columns]


def shows_something(record: AuditRecord, chart: Chart) -> bool:
    """An effect chart of a column that does nothing would only magnify noise."""
    name = chart.name.removeprefix("effect: ")
    effect = record.effects[name]
    return not effect.is_rounding and (effect.shape != "flat" or name in record.settings.expect)


def effect_charts(record: AuditRecord) -> list[Chart]:
    """The columns that the user has an expectation of, and the most important ones."""
    drawn = [name for name, effect in record.effects.items() if len(effect.curve) > 1]
    drawn.sort(key=lambda name: -record.importance[name].mean if name in record.importance else 0)
    asked = {*record.settings.expect, *_named(record, "sign-flip")}
    names = dict.fromkeys([*(name for name in drawn if name in asked), *drawn[:_EFFECTS]])
    return [_effect_chart(record, name, record.effects[name]) for name in list(names)[:_MOST_EFFECTS]]


def _effect_chart(record: AuditRecord, name: str, effect: Effect) -> Chart:
    expected = record.settings.expect.get(name)
    points = effect.curve if effect.is_ordered else sorted(effect.curve, key=lambda point: -point.effect)
    rules = [rule for rule in _OF_EFFECTS if name in _named(record, rule)]
    is_against = "contradicts-expectation" in rules
    is_of_class = effect.of_class is not None
    moved = f"the probability of {effect.of_class}" if is_of_class else "the prediction"
    scale, unit = (100, "points") if is_of_class else (1, record.settings.unit)
    colour, heights = ORANGE if is_against else BLUE, [scale * point.effect for point in points]
    labels = [point.label or words.number(point.value or 0) for point in points]

    def draw(axes: Axes) -> None:
        name_of_axis = charts.axis_name("effect", unit)
        if not effect.is_ordered:
            charts.bars(axes, labels, [Estimate(value=height) for height in heights], colour)
            axes.set_xlabel(name_of_axis)
            return
        axes.axhline(0, color=GREY, linewidth=0.8)
        if points[0].label:
            axes.plot(heights, ".-", color=colour)
            charts.some_ticks(axes, labels)
        else:
            axes.plot([point.value or 0 for point in points], heights, ".-", color=colour)
        axes.set(xlabel=charts.label(name, 38), ylabel=name_of_axis)

    title = {
        "up": f"More {name} raises {moved}",
        "down": f"More {name} lowers {moved}",
        "flat": f"{name} hardly moves {moved}",
        "mixed": f"{name} moves {moved} both ways",
    }[effect.shape]
    if not effect.is_ordered and effect.shape != "flat":
        gap = record.amount(points[0].effect - points[-1].effect)
        more = f"{moved} is {gap} higher" if is_of_class else f"it predicts {gap} more"
        title = f"Where {name} is {labels[0]}, {more} than for {labels[-1]}"
    if not effect.is_ordered and (share := sum(point.share for point in points)) < _ALL_ROWS:
        title += f" (only the {len(points)} commonest values, with {words.percent(share)} of the rows)"
    if expected:
        title += f" (✗ you expected: {expected})" if is_against else f" (you expected: {expected})"
    alt = f"The effect of {name}{f' on {moved}, in points' * is_of_class}. " + "; ".join(
        f"{at}: {words.number(height, 2)}" for at, height in zip(labels, heights, strict=True)
    )
    height = 2.3 if effect.is_ordered else 0.9 + 0.26 * max(3, len(points))
    return Chart(f"effect: {name}", title, alt, draw, height, rules)


def shift_charts(record: AuditRecord) -> list[Chart]:
    """The target, and the inputs that the drift rule named."""
    if record.drift is None:
        return []
    named = _named(record, "drift")
    inputs = [shift for shift in record.drift.inputs if shift.column in named and shift.bins][:_SHIFTS]
    target, *others = (
        _shift_chart(shift, has_moved=shift.column in named) for shift in (record.drift.target, *inputs)
    )
    if len(record.classes) > (shown := len(record.drift.target.bins)):
        target = replace(target, title=f"{target.title} (the {shown} classes that moved most)")
    return [target, *others]


def _shift_chart(shift: ColumnShift, *, has_moved: bool) -> Chart:
    def draw(axes: Axes) -> None:
        sides = (("training", shift.train_shares, GREY, -0.2), ("test", shift.test_shares, BLUE, 0.2))
        for side, shares, colour, offset in sides:
            axes.bar(
                [at + offset for at in range(len(shares))],
                [100 * share for share in shares],
                0.4,
                color=colour,
                label=side,
            )
        charts.some_ticks(axes, shift.bins)
        axes.set(xlabel=charts.label(shift.column, 38), ylabel="% of rows")
        charts.legend(axes)

    title = f"{shift.column} {'differs' if has_moved else 'shows no real shift'} between training and test"
    pairs = zip(shift.bins, shift.train_shares, shift.test_shares, strict=True)
    alt = "Shares in training and test. " + "; ".join(
        f"{at}: {train:.0%} and {test:.0%}" for at, train, test in pairs
    )
    return Chart(f"shift: {shift.column}", title, alt, draw, 2.4, ["drift"] * has_moved)
