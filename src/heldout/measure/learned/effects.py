"""Which way, and how far, each column moves the prediction."""

from typing import Any, NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns
from heldout.measure.learned.collinearity import overlaps
from heldout.measure.learned.importance import shuffled_rows
from heldout.measure.learned.local_effects import LocalEffect, local_effects
from heldout.measure.study import Study
from heldout.schema.learning import Effect, EffectPoint, Shape

_POINTS = 12
_CURVES = 12
_FEWEST_PRIVATE_ROWS = 10
_LABEL_CHARACTERS = 60
_WILD = 0.01
_FLAT = 0.01  # the effect's spread, as a share of its `yardstick`
_MIXED = 0.3  # the longest move against the main direction, as a share of the longest move with it


class _Points(NamedTuple):
    values: Floats
    effects: Floats
    rows: Ints


class _Target(NamedTuple):
    """What an effect is on: the target, or the indicator of one class."""

    of_class: str | None
    values: Floats  # in training, centred
    sd: float
    errors: Floats  # on the test rows, centred


def measure_effects(study: Study) -> dict[str, Effect]:
    by_class, related = local_effects(study), overlaps(study)
    # Of many classes, a column's effect is told for the one that it moves most.
    moved = {name: int(np.argmax([_rms(local.effects) for local in each])) for name, each in by_class.items()}
    found = {name: by_class[name][at] for name, at in moved.items()}
    # Without training rows, the test rows are the only yardstick.
    train = np.sort(study.split.train if len(study.split.train) else study.split.test)
    spreads = {name: _rms(local.effects) for name, local in found.items()}
    charted = {*sorted(spreads, key=lambda name: -spreads[name])[:_CURVES], *study.settings.expect}
    targets = {at: _target(study, train, at) for at in set(moved.values())}
    effects = {}
    for name, local in found.items():
        target = targets[moved[name]]
        fields: dict[str, Any] = {"per_sd": spreads[name], "spread": spreads[name]}
        if local.is_ordered:
            fields |= _along(study, name, local, train, target)
        effect = Effect(
            of_class=target.of_class,
            is_ordered=local.is_ordered,
            target_sd=target.sd,
            vif=related[name].vif if name in related else None,
            partners=related[name].partners if name in related else (),
            curve=_curve(study, name, local) if name in charted else (),
            **fields,
        )
        is_flat = effect.spread <= _FLAT * effect.yardstick
        effects[name] = effect if is_flat else effect.model_copy(update={"shape": _shape(local)})
    return effects


def _target(study: Study, train: Ints, at: int) -> _Target:
    actual, errors = as_columns(study.actual), as_columns(shuffled_rows(study).errors)[:, at]
    # A few far-off test rows say little about training, so the wildest errors are reined in. Those of a class
    # are bounded, and a rare one's largest are all that it has.
    if not (classes := study.task.classes):
        errors = errors.clip(*np.quantile(errors, [_WILD, 1 - _WILD]))
    of_class = classes.by_column[at - actual.shape[1]] if classes else None
    values = actual[train, at]
    return _Target(of_class, values - values.mean(), _sd(values), errors - float(errors.mean()))


def _along(study: Study, name: str, local: LocalEffect, train: Ints, of: _Target) -> dict[str, Any]:
    """The fields that only a column with an order has."""
    column, test = study.table.numbers(name), shuffled_rows(study)
    values, target = column[train], of.values
    if (missing := np.isnan(values)).any():
        values, target = values[~missing], target[~missing]
    if not (sd := _sd(values)):
        return {"per_sd": 0.0, "spread": 0.0, "coefficient": local.coefficient}
    fields: dict[str, Any] = {"coefficient": local.coefficient, "correlation": _correlation(values, target)}
    if local.coefficient is None:
        scores = _scores(local.values)
        slope = scores @ local.effects / (scores @ scores) / _sd(local.values) if scores.any() else 0.0
        fields["per_sd"] = slope * sd
    else:
        fields |= {"per_sd": local.coefficient * sd, "spread": abs(local.coefficient) * sd}

    tested = column[test.rows]
    known = ~np.isnan(tested)
    if known.sum() > 1:
        fields["spread_ratio"] = _sd(tested[known]) / sd
    # What a slope fitted to nothing but errors like these would come to, on as many rows as training had.
    errors, scores = of.errors, np.zeros(len(tested))
    scores[known] = _scores(tested[known])
    in_units = test.resampler.standard_error(errors * scores) * len(tested) / max(1, known.sum()) ** 0.5
    fields["chance"] = max(in_units, _sd(errors)) / len(values) ** 0.5
    return fields


def _rms(values: Floats) -> float:
    return float(np.sqrt(values @ values / max(1, len(values))))


def _sd(values: Floats) -> float:
    if len(values) < 2:
        return 0.0
    # Measured from one of the values, so that a constant comes out as exactly zero.
    centred = values - values[0]
    centred -= centred.mean()
    return float(np.sqrt(centred @ centred / (len(values) - 1)))


def _scores(values: Floats) -> Floats:
    return (values - values.mean()) / sd if (sd := _sd(values)) else np.zeros(len(values))


def _correlation(values: Floats, target: Floats) -> float | None:
    values, target = values - values.mean(), target - target.mean()
    scale = _rms(values) * _rms(target) * len(values)
    return float(np.clip(values @ target / scale, -1, 1)) if scale else None


def _points(local: LocalEffect, most: int) -> _Points:
    """Groups of about equal size, which keep equal values together. Levels are never merged."""
    distinct, groups, counts = np.unique(local.values, return_inverse=True, return_counts=True)
    if local.is_ordered and len(distinct) > most:
        middles = np.cumsum(counts) - counts / 2
        groups = np.unique((middles * most // len(groups))[groups], return_inverse=True)[1]
    rows = np.bincount(groups)
    return _Points(np.bincount(groups, local.values) / rows, np.bincount(groups, local.effects) / rows, rows)


def _shape(local: LocalEffect) -> Shape:
    if local.coefficient is not None:
        return "up" if local.coefficient > 0 else "down"
    if not local.is_ordered:
        return "mixed"
    _, effects, rows = _points(local, _POINTS)
    # A stray row or two at a value of their own do not bend the curve.
    if (common := rows >= 0.02 * rows.sum()).sum() > 1:
        effects = effects[common]
    rise = (effects - np.minimum.accumulate(effects)).max()
    fall = (np.maximum.accumulate(effects) - effects).max()
    if min(rise, fall) >= _MIXED * max(rise, fall):
        return "mixed"
    return "up" if rise > fall else "down"


def _curve(study: Study, name: str, local: LocalEffect) -> tuple[EffectPoint, ...]:
    fewest = 1 if study.settings.examples else _FEWEST_PRIVATE_ROWS
    values, effects, rows = _points(local, int(np.clip(len(local.values) // (2 * fewest), 1, _POINTS)))
    shown = np.sort([at for at in np.argsort(-rows, kind="stable")[:_POINTS] if rows[at] >= fewest])
    labels: list[str | None] = [None] * len(shown)
    if not local.is_ordered:
        levels = [*study.table.levels(name), "(missing)"]
        labels = [levels[round(float(values[at]))][:_LABEL_CHARACTERS] for at in shown]
    elif study.table.types[name] == "time":
        labels = [str(np.datetime64(int(values[at] // 1), "D")) for at in shown]
    return tuple(
        EffectPoint(
            value=values[at] if local.is_ordered else None,
            label=label,
            effect=effects[at],
            share=rows[at] / rows.sum(),
        )
        for at, label in zip(shown, labels, strict=True)
    )
