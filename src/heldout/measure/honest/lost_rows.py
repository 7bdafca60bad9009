"""What became of every row, and which kinds of test row have no prediction."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy.special import bdtrc

from heldout._arrays import Bools
from heldout.measure.once import settled
from heldout.measure.study import Study
from heldout.measure.summed import Summary, Summed
from heldout.measure.wrong.at_worst import (
    Penalty,
    finish_at_worst,
    penalty_in,
    scored_and_lost,
    summarise_at_worst,
)
from heldout.measure.wrong.conditions import commonest, meets, roundest
from heldout.measure.wrong.named_slices import named_selections
from heldout.measure.wrong.slice_figures import Selection, meeting
from heldout.schema.exceptions import CannotMeasureError
from heldout.schema.ledger import Ledger, LostSlice
from heldout.schema.slices import Condition

_ALL = Selection("", ())
_CHANCE = 0.001
_LEVELS_TRIED = 5  # of each column: those with most lost rows
_FEW_VALUES = 24
_LEAST_SHARE = 0.1  # of a slice's rows
_SLICES_KEPT = 3


def _summarise(study: Study) -> Summary:
    if study.failure:
        raise CannotMeasureError(study.failure)
    summary = summarise_at_worst(study, _ALL, _penalty(study))
    slices = {
        at: dict(zip(("scored", "lost"), map(len, scored_and_lost(study, selection)), strict=True))
        for at, selection in enumerate(_suspects(study))
    }
    if (weights := study.weights(study.planned.test)) is not None:
        summary |= {
            "weight": weights.sum(),
            "lost weight": weights[np.isin(study.planned.test, study.lost)].sum(),
        }
    return summary | {"scored": len(study.split.test), "infinite": study.infinite, "slices": slices}


def _finish(study: Study, sums: Summary) -> Ledger:
    whole, tested = study.whole, sums["scored"] + sums["lost"]
    rows, dropped = (whole.rows, whole.dropped) if whole else (len(study.table), study.dropped)
    training = whole.train_rows if whole else _only_trained_on(study)
    slices = (
        LostSlice(**each.fields, rows=own["scored"] + own["lost"], lost=own["lost"])
        for each, own in zip(_suspects(study), sums["slices"].values(), strict=True)
    )
    return Ledger(
        read=rows + sum(dropped.values()),
        dropped=dict(dropped),
        dropped_with_target=sum(dropped.values()) - dropped.get(f"no {study.target}", 0),
        unused=rows - training - tested,
        training=training,
        scored=sums["scored"],
        lost=sums["lost"],
        infinite=sums["infinite"],
        lost_weight=sums["lost weight"] / sums["weight"] if sums.get("weight") else None,
        slices=tuple(slices),
        split_column=_split_column(study),
        at_worst=finish_at_worst(study, sums),
    )


measure_ledger = Summed(_summarise, _finish, counts_lost_rows=True)


def _only_trained_on(study: Study) -> int:
    is_training = np.zeros(len(study.table), dtype=np.bool_)
    for train, _ in (*study.planned.folds, *study.planned.retests.values()):
        is_training[train] = True
    is_training[study.planned.test] = False
    return int(is_training.sum())


@settled
def _penalty(study: Study) -> Penalty | None:
    return penalty_in(study, _ALL)


@settled
def _suspects(study: Study) -> list[Selection]:
    """The user's slices that are lost whole, and then the clearest others, each with lost rows of its own."""
    if not len(study.lost):
        return []
    rows = np.concatenate([study.split.test, study.lost])
    is_lost = np.arange(len(rows)) >= len(study.split.test)
    tried = [each for name in study.descriptive for each in _conditions(study, name)]
    found = []
    for selection in named_selections(study):
        scored, lost = scored_and_lost(study, selection)
        if len(lost) and not len(scored):
            found.append((-1.0, selection, np.isin(np.arange(len(rows)), lost)))
    for condition in tried:
        inside = meets([condition], study.table, rows)
        if (chance := _chance(is_lost, inside)) < _CHANCE / len(tried):
            found.append((chance, meeting(study, [condition]), inside))
    kept, explained = [], np.zeros_like(is_lost)
    for _, selection, inside in sorted(found, key=lambda each: (not is_lost[each[2]].all(), each[0])):
        if 2 * (inside & is_lost & ~explained).sum() > (inside & is_lost).sum():
            kept.append(selection)
            explained |= inside
    return kept[:_SLICES_KEPT]


def _chance(is_lost: Bools, inside: Bools) -> float:
    """That of so many lost rows among these, were rows lost at random. 1 if they are too few to matter."""
    rows, lost = int(inside.sum()), int((is_lost & inside).sum())
    return float(bdtrc(lost - 1, rows, is_lost.mean())) if lost and lost >= _LEAST_SHARE * rows else 1.0


def _conditions(study: Study, name: str) -> Iterator[Condition]:
    table, kind = study.table, study.table.types[name]
    lost = table.column(name).gather(study.lost)
    if lost.has_nulls():
        yield Condition(column=name, kind="missing")
    if kind == "category" or (kind == "number" and table.column(name).n_unique() <= _FEW_VALUES):
        yield from (
            Condition(column=name, kind="is", value=level) for level, _ in commonest(lost, _LEVELS_TRIED)
        )
    elif kind != "text":
        scored, values = table.numbers(name)[study.split.test], table.numbers(name)[study.lost]
        lowest, highest = float(np.fmin.reduce(scored)), float(np.fmax.reduce(scored))
        if (values > highest).any():
            yield Condition(
                column=name, kind="range", low=roundest(highest, float(values[values > highest].min()))
            )
        if (values < lowest).any():
            yield Condition(
                column=name, kind="range", high=roundest(float(values[values < lowest].max()), lowest)
            )


def _split_column(study: Study) -> str | None:
    for name in study.descriptive if len(study.lost) else ():
        if study.table.types[name] == "category":
            sides = study.table.column(name).str.strip_chars().str.to_lowercase()
            if _are_all(sides.gather(study.lost), "train") and _are_all(
                sides.gather(study.split.test), "test"
            ):
                return name
    return None


def _are_all(values: pl.Series, word: str) -> bool:
    return bool(values.eq_missing(word).all())
