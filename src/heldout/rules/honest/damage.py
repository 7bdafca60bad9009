"""Whether a leak harms the score. Every rule about a leak asks this."""

from collections.abc import Sequence

from heldout.rules.evidence import surely_above
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.honesty import Inflation, Refitted
from heldout.schema.splitting import ROW_ORDER

MATTERS = 0.05
# Nearly every model does a little worse far from its training rows, and most are never used there.
MATTERS_FOR_AREAS = 0.18
# Chance seldom hides this much of the error, so the 95% interval is evidence enough.
_GLARING = 0.2
_HARDER = 0.15  # periods always differ a little
# Of the error of guessing. Classes can be told almost without fail, and twice next to nothing is no harm.
_AT_STAKE = 0.04


def find_inflation(m: Measurements, kind: str, columns: Sequence[str]) -> Inflation | None:
    return next((i for i in m.inflation if i.kind == kind and set(i.columns) == set(columns)), None)


def inflates(m: Measurements, inflation: Inflation | None) -> bool:
    if inflation is None or _later_rows_are_easier(m, inflation) or _is_poor_anyway(m, inflation):
        return False
    return sways(m, inflation)


def sways(m: Measurements, inflation: Inflation | None) -> bool:
    """Whether it can change which of two models looks better, even if the score itself holds."""
    if inflation is None or inflation.kind == "category":
        return False
    return leaks_through(m, inflation) or _later_rows_are_harder(m, inflation)


def worst_first(m: Measurements, leaks: Sequence[Inflation]) -> list[Inflation]:
    """Each refit may still hold the other leaks, so the worst honest figure is the one to plan with.

    That for unseen areas holds only for those who will go there, so it comes after the others that do harm.
    """
    sign = 1 if m.metric.higher_is_better else -1
    return sorted(leaks, key=lambda leak: (not inflates(m, leak), leak.kind == "space", sign * leak.honest))


def leaks_through(m: Measurements, inflation: Inflation) -> bool:
    """Whether the same test rows score clearly better with the leak."""
    if inflation.hidden.value < (threshold := _what_matters(m, inflation)):
        return False
    if _is_next_to_nothing(inflation, inflation.hidden.value):
        return False
    typical = inflation.typical
    if inflation.kind == "space" and typical.value < threshold:
        return False  # One odd area can make the gap, under one seed and not under the next.
    # A few wrong rows make a large share of a classifier's error, so there the whole interval must matter.
    least = 0 if inflation.remaining is None else MATTERS
    is_glaring = typical.value >= _GLARING and typical.low is not None and typical.low > least
    return is_glaring or (surely_above(typical, 0) and typical.value >= threshold / 2)


def seems_to_matter(m: Measurements, inflation: Inflation) -> bool:
    """By the estimate alone, however unsure that is."""
    share = inflation.typical.value
    return share >= _what_matters(m, inflation) and not _is_next_to_nothing(inflation, share)


def _is_next_to_nothing(inflation: Inflation, share: float) -> bool:
    return inflation.remaining is not None and share * inflation.remaining < _AT_STAKE


def _later_rows_are_harder(m: Measurements, inflation: Inflation) -> bool:
    if inflation.harder is None or _later_rows_are_easier(m, inflation):
        return False
    if _is_next_to_nothing(inflation, inflation.harder.value):
        return False
    is_large = inflation.harder.value >= max(_HARDER, _what_matters(m, inflation))
    return is_large and surely_above(inflation.harder, 0)


def _later_rows_are_easier(m: Measurements, inflation: Inflation) -> bool:
    """Even without the leak, they score no worse than all periods do with it."""
    return (
        inflation.overall is not None and (inflation.honest > inflation.overall) == m.metric.higher_is_better
    )


def _is_poor_anyway(m: Measurements, inflation: Inflation) -> bool:
    """A key that was only guessed is no cause for alarm where the model loses to a constant even with its help."""
    score = m.metric
    if inflation.kind != "key" or inflation.without or score.value is None or score.baseline is None:
        return False
    return not (
        score.is_worse(score.baseline, score.value) or score.is_worse(inflation.baseline, inflation.reported)
    )


def _what_matters(m: Measurements, inflation: Inflation) -> float:
    if inflation.kind == "space":
        return m.settings.threshold_of("neighbours-across-split", MATTERS_FOR_AREAS)
    return m.settings.threshold_of("inflated-score", MATTERS)


def present_scheme(inflation: Inflation) -> str:
    """Refits use fewer rows than the headline score does, so their figure is not called by its name."""
    return {
        "columns": "with every column",
        "time": "on the latest rows when training is drawn from all periods",
        "space": "with neighbours in training",
        "category": "on known ones",
    }.get(inflation.kind, "with twins in training")


def honest_scheme(inflation: Inflation) -> str:
    """The honest test, as it ends the phrase "RMSE is 12.8 ..."."""
    columns = words.listing(inflation.columns)
    return {
        "columns": f"without {columns}",
        "time": f"when it is only from earlier {_rows_in_time(inflation)}",
        "space": "in unseen areas",
        "copies": "without them",
        "near": "without those that were found",
    }.get(inflation.kind, f"on a new {columns}" if inflation.is_named else f"on new values of {columns}")


def _rows_in_time(inflation: Inflation) -> str:
    return "rows" if inflation.columns == (ROW_ORDER,) else f"rows by {words.listing(inflation.columns)}"


def honest_test(inflation: Inflation) -> str:
    """The same, where it stands alone."""
    return {
        "time": f"on later {_rows_in_time(inflation)}",
        "copies": "without the copied rows",
        "near": "without the near copies",
    }.get(inflation.kind, honest_scheme(inflation))


def whole_honest_test(inflation: Inflation) -> str:
    """With the columns that were left out too."""
    test = honest_test(inflation)
    return f"{test} and without {words.listing(inflation.without)}" if inflation.without else test


def damage_sentence(m: Measurements, kind: str, columns: Sequence[str]) -> str:
    """That a leak does no harm. If it does, inflated-score tells how much."""
    inflation = find_inflation(m, kind, columns)
    return "" if inflation is None or inflates(m, inflation) else describe_harmless(m, inflation)


def refitted(inflation: Inflation) -> str:
    """With the reason why its figure is not the headline's."""
    how = f"With {inflation.stand_in} standing in" if inflation.stand_in else "Refitted"
    without = f" without {words.listing(inflation.without)}" if inflation.without else ""
    return f"{how}{without}{'' if inflation.is_as_split else ' on other draws of the rows'}"


def describe_harmless(m: Measurements, inflation: Inflation) -> str:
    hidden, typical = inflation.hidden, inflation.typical
    if _is_poor_anyway(m, inflation) and sways(m, inflation):
        verdict = "a real gap, but it does not beat the baseline either way"
    elif inflation.overall is not None and sways(m, inflation):
        verdict = (
            f"a real gap, but no worse than the {m.score(inflation.overall)} of random folds on all periods"
        )
    elif hidden.value >= _what_matters(m, inflation) and _is_next_to_nothing(inflation, hidden.value):
        verdict = "too little inflation to matter"
    elif hidden.value >= _what_matters(m, inflation):
        verdict = "a gap that could be chance"
    elif hidden.value >= MATTERS / 5 and surely_above(typical, 0):
        verdict = "too little inflation to matter"
    else:
        verdict = "no measurable inflation"
    return (
        f"{refitted(inflation)}, {m.metric_name} is {m.score(inflation.reported)} {present_scheme(inflation)} and "
        f"{m.score(inflation.honest)} {honest_scheme(inflation)}{both_aucs(m, inflation)}: {verdict}."
    )


def both_aucs(m: Measurements, inflation: Inflation) -> str:
    """To follow a classifier's scores with the leak and without it."""
    if (auc := _auc_beside(m, inflation)) is None:
        return ""
    return f" (AUC {words.number(auc.reported)} and {words.number(auc.honest)})"


def auc_sentence(m: Measurements, inflation: Inflation, reported: float | None = None) -> str:
    """The same as a sentence that follows another."""
    if (auc := _auc_beside(m, inflation)) is None:
        return ""
    return f" AUC goes from {words.number(reported or auc.reported)} to {words.number(auc.honest)}."


def _auc_beside(m: Measurements, inflation: Inflation) -> Refitted | None:
    return None if m.settings.metric == "auc" else inflation.auc


def honest_flags(inflation: Inflation | None, flags: str) -> str:
    """The flags of an honest split, with those that make its score the honest figure."""
    if inflation and inflation.without:
        flags = f"{flags} {words.flag('drop', *inflation.without)}"
    return f"{flags} --folds {inflation.folds}" if inflation and inflation.folds else flags


def leak_columns(inflation: Inflation) -> tuple[str, ...]:
    """Those by which a finding of it can be accepted."""
    return () if inflation.kind in {"copies", "near"} else inflation.columns
