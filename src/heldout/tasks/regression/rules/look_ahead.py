from heldout.rules.honest.damage import describe_harmless, honest_flags, inflates
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.forecast import Reach
from heldout.schema.leaks import columns_to_drop

_NAMES = {"highest": "highest value", "lowest": "lowest value", "spread": "standard deviation"}
_NAMES |= {"quartile": "upper quartile", "decile": "upper decile"}
_UNNAMED = {"mix", "ratio", "rise"}
_ACROSS = {
    "another": "another series' {target}",
    "share": "the series' share of {target} in {family}",
    "place": "the series' rank by {target} in {family}",
    "others": "the sum of {target} over the rest of {family}",
    "mean of others": "the mean of {target} over the rest of {family}",
}


@rule(
    "honest",
    needs=["look_ahead", "leaks"],
    reads=["inflation", "metrics"],
    quantity="",
    threshold=0,
    only_with="time",
)
def look_ahead(m: Measurements, threshold: float) -> Outcomes:
    """An input is made from values of the target that were not yet known.

    What: A prediction that is made `horizon` steps ahead may use the target up to that many steps before. It is a
    `fail` when an input can be rebuilt, all but exactly, with later values, and not without them: a lag that is too
    recent, a lead, or a mean, sum, extreme, median, spread, difference or smoothing that reaches too far, of the
    row's own series or of others. With no `horizon`, only the present and the future count as unknown. An input that
    merely moves with the target, such as a planned price, is left alone. Given predictions fail too if they follow
    the steps just before their own, as those made fewer steps ahead do.

    Why: Such a column is there in the history, and so in the test. When a real forecast is made it does not
    exist yet, and the error is that of the model without it.

    Example: mean_7 is the mean of sales over steps −6 to 0, so it includes the day that is predicted.

    Remedy: Shift the target by the horizon, within each series, before you take any lag or window of it.
    """
    assert m.look_ahead is not None
    leaks = [leak for leak in m.leaks if leak.reach]
    if not leaks:
        unknown = "present or future" if m.look_ahead.horizon == 1 else "too recent"
        examined = words.count(m.look_ahead.columns, "column")
        return Outcome(
            "pass",
            f"In {examined} of numbers or flags, found none that is made from {unknown} values of {m.target}.",
        )
    refit = next((i for i in m.inflation if i.kind == "columns" and not i.is_alternative), None)
    harmless = f" {describe_harmless(m, refit)}" if refit and not inflates(m, refit) else ""
    inputs = columns_to_drop(leak for leak in leaks if leak.columns[0] not in m.settings.prediction_columns)
    horizon = words.count(m.look_ahead.horizon, "step")
    remedy = f"Make every input from {m.target} as it was {horizon} before, or earlier"
    remedy += f". Until then: {honest_flags(refit, words.flag('drop', *inputs))}." if inputs else "."
    names = columns_to_drop(leaks)
    gist = f"{words.listing(names)} {'uses' if len(names) == 1 else 'use'} values of {m.target} that were not yet known"
    known = f"Step 0 is the time that is predicted, and the last one known is {_step(-m.look_ahead.horizon)}.{harmless}"
    return [
        Outcome(
            "fail",
            _told(m, leak.columns[0], leak.reach),
            leak.columns,
            gist=gist,
            remedy=remedy,
            closing=known,
        )
        for leak in leaks
        if leak.reach
    ]


def _told(m: Measurements, name: str, reach: Reach) -> str:
    family = f"the series of its {reach.within}" if reach.within else "all series"
    whose = _ACROSS.get(
        reach.across or "",
        f"the {_NAMES.get(reach.across or '', reach.across)} of {{target}} over {{family}}",
    )
    what = whose.format(target=m.target, family=family) if reach.across else m.target
    verb = "is worked out from" if reach.is_transformed or reach.statistic in _UNNAMED else "is"
    unit = "day" if reach.is_in_days else "step"
    if reach.statistic == "trail":
        return f"{name} follows {what} at step {_step(reach.last)} far more closely than at its own or any known one."
    if reach.statistic.startswith("spell "):
        statistic = _NAMES.get(reach.statistic[6:], reach.statistic[6:])
        return f"{name} {verb} the {statistic} of {what} over the row's own spell of about {reach.last + 1} {unit}s."
    if reach.first == reach.last:
        return f"{name} {verb} {what} at {unit} {_step(reach.last)}."
    steps = f"{unit}s {'up' if reach.first is None else _step(reach.first)} to {_step(reach.last)}"
    steps += f", one in every {reach.stride}" * (reach.stride > 1)
    if reach.statistic in _UNNAMED:
        return f"{name} {verb} {what} at {steps}."
    statistic = _NAMES.get(reach.statistic, reach.statistic)
    if reach.across:
        return f"{name} {verb} the {statistic}, at {steps}, of {what}."
    return f"{name} {verb} the {statistic} of {what} at {steps}."


def _step(step: int) -> str:
    return f"{step:+}".replace("-", "−") if step else "0"
