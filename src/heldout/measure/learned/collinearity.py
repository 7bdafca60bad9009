"""Number inputs that carry the same information."""

from typing import NamedTuple

import numpy as np

from heldout._arrays import Floats
from heldout.match.groups import joined
from heldout.measure.once import once
from heldout.measure.split_table import SplitTable
from heldout.schema.columns import CollinearGroup
from heldout.schema.exceptions import CannotMeasureError

_ROWS = 10_000
_ROWS_A_COLUMN = 3  # with fewer, any columns overlap by chance
_EXACT = 1e-10
_RELATED_VIF = 5
_MOST_GROUPS = 10
_MOST_PARTNERS = 3


class Overlap(NamedTuple):
    vif: float | None  # None where other columns give this one exactly
    partners: tuple[str, ...]
    identity: str | None = None


def measure_collinearity(study: SplitTable) -> tuple[CollinearGroup, ...]:
    found = overlaps(study)
    if not found and len(study.inputs_of("number")) > 1:
        raise CannotMeasureError(
            "There are too few rows, or too few columns that vary, to relate the columns."
        )
    return tuple(
        CollinearGroup(
            columns=group,
            vif=found[group[0]].vif,
            identities=tuple(filter(None, (found[name].identity for name in group)))[:_MOST_PARTNERS],
        )
        for group in related_columns(study)
    )


@once
def related_columns(study: SplitTable) -> list[tuple[str, ...]]:
    """Groups of columns that stand in for each other, the most redundant first."""
    found = overlaps(study)
    names = sorted(found, key=lambda name: -(found[name].vif or np.inf))
    position = {name: index for index, name in enumerate(names)}
    redundant = [name for name in names if (found[name].vif or np.inf) >= _RELATED_VIF]
    links = [(position[name], position[partner]) for name in redundant for partner in found[name].partners]
    if not links:
        return []
    group = joined(np.arange(len(names)), *np.array(links).T)
    members = [tuple(names[index] for index in np.flatnonzero(group == first)) for first in np.unique(group)]
    return [columns for columns in members if len(columns) > 1][:_MOST_GROUPS]


@once
def overlaps(study: SplitTable) -> dict[str, Overlap]:
    """Each number input's variance inflation factor on the training rows, and what it overlaps with."""
    rows = study.split.train if len(study.split.train) else study.split.test
    names = study.inputs_of("number")
    x = study.table.matrix(names, study.sampler.draw(rows, _ROWS, "relating the columns"))
    varies = np.fmax.reduce(x, axis=0) > np.fmin.reduce(x, axis=0)
    names, x = [name for name, keep in zip(names, varies, strict=True) if keep], x[:, varies]
    if len(names) < 2 or len(x) < min(_ROWS_A_COLUMN * len(names), _ROWS):
        return {}
    means = np.nanmean(x, axis=0)
    x = np.nan_to_num(x - means)
    spread = x.std(axis=0)
    correlation = (x / spread).T @ (x / spread) / len(x)

    basis = _independent(correlation)
    precision = np.linalg.inv(correlation[np.ix_(basis, basis)])
    vif = np.diag(precision)
    partial = np.abs(precision) / np.sqrt(np.outer(vif, vif)) - np.eye(len(basis))
    found = {
        names[column]: Overlap(
            float(vif[at]), tuple(names[basis[other]] for other in _strongest(partial[at]))
        )
        for at, column in enumerate(basis)
    }
    for column in sorted(set(range(len(names))) - set(basis)):
        slopes = precision @ correlation[basis, column]
        terms = {
            other: slope * spread[column] / spread[other]
            for other, slope in zip(basis, slopes, strict=True)
            if abs(slope) > 1e-4
        }
        constant = means[column] - sum(slope * means[other] for other, slope in terms.items())
        formula = _sum({names[other]: slope for other, slope in terms.items()}, constant, spread[column])
        partners = tuple(names[other] for other in terms)
        found[names[column]] = Overlap(None, partners, f"{names[column]} = {formula}")
        for name in partners:
            found[name] = Overlap(None, (names[column], *found[name].partners)[:_MOST_PARTNERS])
    return found


def _independent(correlation: Floats) -> list[int]:
    """The columns, in order, that those before them do not give exactly: a Cholesky factor with gaps."""
    factor, basis = np.zeros_like(correlation), list[int]()
    for column in range(len(correlation)):
        left = correlation[:, column] - factor[:, : len(basis)] @ factor[column, : len(basis)]
        if left[column] > _EXACT:
            factor[:, len(basis)] = left / np.sqrt(left[column])
            basis.append(column)
    return basis


def _strongest(partial_correlations: Floats) -> list[int]:
    order = np.argsort(-partial_correlations)[:2]
    best = partial_correlations[order[0]]
    return [int(at) for at in order if partial_correlations[at] >= max(0.5 * best, 0.1)]


def _sum(terms: dict[str, float], constant: float, scale: float) -> str:
    parts = [
        (slope, name if f"{abs(slope):.4g}" == "1" else f"{abs(slope):.4g} × {name}")
        for name, slope in terms.items()
    ]
    if abs(constant) > 1e-4 * scale:
        parts.append((constant, f"{abs(constant):.4g}"))
    parts.sort(key=lambda part: part[0] < 0)
    text = " ".join(f"{'-' if value < 0 else '+'} {part}" for value, part in parts[:8])
    return text.removeprefix("+ ") + (" …" if len(parts) > 8 else "")
