"""Which predictions a metric was given."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._arrays import Ints
from heldout.scripts.scoring.changes import Change, change, selection
from heldout.scripts.values import Array, are_equal, array_of, is_numeric
from heldout.tracing.log import Split, Use

Blend = Callable[[Sequence[Array]], Array]

_MOST_TRIED = 30  # of the latest predictions
_MOST_BLENDED = 12
_NO_WEIGHT = 1e-5


@dataclass(frozen=True, eq=False)
class Link:
    """The outputs of `uses`, put through `blend`, are what was scored. The last use counts most."""

    uses: tuple[Use, ...]
    blend: Blend | None  # None where it could not be learned
    rows: Ints | None = None  # of the outputs, where only some were scored
    part: Ints | None = None  # of the scored rows, where other folds gave the rest


def output_of(use: Use) -> Array:
    return array_of(use.output.data)


def alone(use: Use, how: Change, **where: Any) -> Link:
    return Link((use,), lambda outputs: how(outputs[0]), **where)


def links_of(scored: Any, uses: Sequence[Use], splits: Sequence[Split]) -> list[Link]:
    """One link, or one for each fold, or none. `uses` are the predictions so far."""
    values = array_of(scored)
    whole = [use for use in uses if use.output.rows == len(values)][-_MOST_TRIED:]
    # The very last prediction comes first, since on easy data an earlier model gives the same labels.
    for tried, learn in ((whole[-1:], selection), (whole[-1:], change), (whole, selection), (whole, change)):
        for use in reversed(tried):
            if how := learn(output_of(use), values):
                return [alone(use, how)]
    found = _blended(values, whole[-_MOST_BLENDED:]) or _in_part(scored, uses[-_MOST_TRIED:])
    return [found] if found else _gathered(scored, uses, splits)


def _blended(values: Array, uses: Sequence[Use]) -> Link | None:
    uses = [use for use in uses if is_numeric(output_of(use))]
    uses = [use for use in uses if output_of(use).shape == output_of(uses[-1]).shape]
    outputs = [output_of(use).astype(float) for use in uses]
    for count in range(2, len(uses) + 1):
        if (link := _weighted(values, uses[-count:], outputs[-count:])) is not None:
            return link
        if how := change(np.mean(outputs[-count:], axis=0), values):
            return Link(tuple(uses[-count:]), lambda each: how(np.mean(each, axis=0)))
    return None


def _weighted(values: Array, uses: Sequence[Use], outputs: Sequence[Array]) -> Link | None:
    """A weighted sum, on the models' own scale or after their logarithms were undone."""
    if not is_numeric(values) or len(values) <= 2 * len(uses):
        return None

    def same(output: Array) -> Array:
        return output[:, -1] if output.ndim > values.ndim else output

    for before, after, back in (
        (same, np.positive, np.positive),
        (same, np.expm1, np.log1p),
        (same, np.exp, np.log),
        (lambda output: np.expm1(same(output)), np.positive, np.positive),
        (lambda output: np.exp(same(output)), np.positive, np.positive),
    ):
        with np.errstate(all="ignore"):
            terms, total = np.stack([before(each) for each in outputs], axis=-1), back(values.astype(float))
            if terms.shape[:-1] != total.shape or not np.isfinite(terms.sum() + total.sum()):
                continue
            weights = np.linalg.lstsq(terms.reshape(-1, len(uses)), total.ravel())[0]
            if not are_equal(after(terms @ weights), values):
                continue
        kept = [at for at in np.argsort(weights.round(4), kind="stable") if abs(weights[at]) > _NO_WEIGHT]
        if kept:
            return Link(
                tuple(uses[at] for at in kept),
                lambda each: after(np.stack([before(one) for one in each], axis=-1) @ weights[kept]),  # noqa: B023
            )
    return None


def _in_part(scored: Any, uses: Sequence[Use]) -> Link | None:
    """All rows were predicted, and some of them scored."""
    values = array_of(scored)
    for use in reversed(uses):
        if use.output.rows > len(values):
            for rows in _places(scored, use):
                if how := change(output_of(use)[rows], values):
                    return alone(use, how, rows=rows)
    return None


def _places(scored: Any, use: Use) -> Iterator[Ints]:
    values, output = array_of(scored), output_of(use)
    if hasattr(scored, "iloc") and hasattr(use.inputs.data, "iloc") and use.inputs.data.index.is_unique:
        rows = use.inputs.data.index.get_indexer(scored.index)
        if (rows >= 0).all():
            yield rows
    yield np.arange(len(output) - len(values), len(output))
    if (rows := _by_value(values, output)) is not None:
        yield rows


def _by_value(values: Array, among: Array) -> Ints | None:
    """Only numbers that seldom repeat tell where they stand."""
    values, among = (each[:, -1] if each.ndim == 2 else each for each in (values, among))
    if not (is_numeric(values) and is_numeric(among)) or len(np.unique(among)) < 0.9 * len(among):
        return None
    order = np.argsort(among)
    rows: Ints = order[np.searchsorted(among[order], values).clip(max=len(among) - 1)]
    return rows if are_equal(among[rows], values) else None


def _gathered(scored: Any, uses: Sequence[Use], splits: Sequence[Split]) -> list[Link]:
    """The predictions of each fold, or of each group's own model, were put into one array."""
    values = array_of(scored)
    for line, method in dict.fromkeys((use.line, use.method) for use in reversed(uses[-_MOST_TRIED:])):
        on_line = [use for use in uses if (use.line, use.method) == (line, method)]
        for parts in _layouts(scored, on_line, splits):
            folds = on_line[-len(parts) :]
            if len(parts) > 1 and [len(part) for part in parts] == [use.output.rows for use in folds]:
                outputs = np.concatenate([output_of(use) for use in folds])
                if how := change(outputs, values[np.concatenate(parts)]):
                    return [alone(use, how, part=part) for use, part in zip(folds, parts, strict=True)]
    return []


def _layouts(scored: Any, uses: Sequence[Use], splits: Sequence[Split]) -> Iterator[list[Ints]]:
    """Where the last folds' predictions may stand: as a splitter drew them, end to end, by their values or labels."""
    values = array_of(scored)
    for split in reversed(splits):
        if all(test.max(initial=0) < len(values) for _, test in split.folds):
            yield [test for _, test in split.folds][-len(uses) :]
    sizes = np.array([use.output.rows for use in uses])
    count = int((np.cumsum(sizes[::-1]) <= len(values)).sum())
    if count < 2:
        return
    starts = len(values) - np.cumsum(sizes[::-1])[:count][::-1]
    yield np.split(np.arange(len(values)), starts)[1:]
    found = [_by_value(output_of(use), values) for use in uses[-count:]]
    if all(rows is not None for rows in found):
        yield [rows for rows in found if rows is not None]
    if all(hasattr(use.inputs.data, "iloc") for use in uses[-count:]):
        labels = [np.asarray(use.inputs.data.index) for use in uses[-count:]]
        if hasattr(scored, "iloc") and scored.index.is_unique:
            labels = [scored.index.get_indexer(each) for each in labels]
        if all(each.dtype.kind == "i" and 0 <= each.min() <= each.max() < len(values) for each in labels):
            yield labels
