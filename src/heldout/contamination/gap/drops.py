"""How far each language model drops from the public questions to the fresh ones."""

import re
from typing import Any

import numpy as np
import polars as pl

from heldout.contamination import proportions
from heldout.contamination.gap.record import Correlation, Family, ModelGap
from heldout.schema.base import Estimate

_FEWEST_FOR_COMMON = 3
_FEWEST_TO_CORRELATE = 5


def measure_gaps(results: pl.DataFrame) -> dict[str, Any]:
    """The record's measured fields, from one row for each model."""
    rows, smallest = results.to_dicts(), None
    if "public" in results.columns:
        smallest = _add_drops(results, rows)
    models = [
        ModelGap.model_validate({**row, "family": str(row.get("family") or _family(row["model"]))})
        for row in rows
    ]
    models.sort(key=lambda model: -model.drop)
    drops = [model.drop for model in models]
    return {
        "models": models,
        "families": _families(models),
        "common_drop": np.median(drops) if len(drops) >= _FEWEST_FOR_COMMON else None,
        "smallest_drop": smallest,
        "correlation": _correlation(models),
    }


def _add_drops(results: pl.DataFrame, rows: list[dict[str, Any]]) -> float:
    """Add each row's drop with its intervals, and return the smallest drop that could be shown."""
    public, public_size, fresh, fresh_size = (
        results[name].to_numpy().astype(np.float64)
        for name in ("public", "public_size", "fresh", "fresh_size")
    )
    z, drops = proportions.corrected_z(len(rows)), public - fresh
    down, up = proportions.difference_margins(public, public_size, fresh, fresh_size, z)
    excess = drops - proportions.common_drops(public, public_size, fresh, fresh_size)
    # The common drop is a median of uncertain drops, and so uncertain itself.
    doubt = np.median(down + up) / 2 * np.sqrt(np.pi / 2 / len(rows))
    for at, row in enumerate(rows):
        row |= {
            "drop": drops[at],
            "low": drops[at] - down[at],
            "high": drops[at] + up[at],
            "flagged": bool(drops[at] > down[at]),
        }
        if len(rows) >= _FEWEST_FOR_COMMON:
            low, high = excess[at] - np.hypot(down[at], doubt), excess[at] + np.hypot(up[at], doubt)
            row["excess"] = Estimate(value=excess[at], low=low, high=high)
    return proportions.smallest_difference((public + fresh) / 2, public_size, fresh_size, z)


def _family(model: str) -> str:
    """The first word of the name, after any publisher: meta-llama/Llama-2-7b is llama."""
    word = re.search(r"[^\W\d_]+", model.rpartition("/")[2])
    return word[0].lower() if word else model


def _families(models: list[ModelGap]) -> list[Family]:
    drops: dict[str, list[float]] = {}
    for model in models:
        drops.setdefault(model.family, []).append(model.drop)
    families = [Family(family=name, models=len(found), drop=np.mean(found)) for name, found in drops.items()]
    return sorted(families, key=lambda family: -family.drop)


def _correlation(models: list[ModelGap]) -> Correlation | None:
    pairs = np.array(
        [(model.loglikelihood, model.drop) for model in models if model.loglikelihood is not None]
    )
    if len(pairs) < _FEWEST_TO_CORRELATE or not np.ptp(pairs, axis=0).all():
        return None
    from scipy.stats import spearmanr

    rho, p_value = map(float, spearmanr(pairs[:, 0], pairs[:, 1]))
    # Fisher's interval, with the variance of Bonett and Wright (2000).
    reach = 1.96 * np.sqrt((1 + rho**2 / 2) / (len(pairs) - 3))
    low, high = np.tanh(np.arctanh(np.clip(rho, -0.999999, 0.999999)) + np.array([-reach, reach]))
    return Correlation(
        models=len(pairs), spearman=rho, low=min(low, rho), high=max(high, rho), p_value=p_value
    )
