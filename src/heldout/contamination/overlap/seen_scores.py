"""Each model's score on the flagged items and on the clean ones."""

from collections.abc import Collection

import numpy as np
import polars as pl

from heldout._arrays import Floats
from heldout.contamination.overlap.record import Scores
from heldout.contamination.proportions import corrected_z, difference_margins
from heldout.schema.base import Estimate


def measure_scores(results: pl.DataFrame, flagged: Collection[int]) -> tuple[Scores, ...]:
    by_model = results.partition_by("model", maintain_order=True)
    scores = []
    for rows in by_model:
        correct, is_flagged = rows["correct"].to_numpy(), np.isin(rows["row"].to_numpy(), list(flagged))
        seen, clean = correct[is_flagged], correct[~is_flagged]
        scores.append(
            Scores(
                model=rows["model"][0],
                overall=_score(correct),
                flagged=_score(seen) if len(seen) else None,
                clean=_score(clean) if len(clean) else None,
                difference=_difference(seen, clean, len(by_model)) if len(seen) and len(clean) else None,
            )
        )
    return tuple(scores)


def _score(correct: Floats) -> Estimate:
    # Against a share that is known exactly, a difference has Wilson's interval.
    (down,), (up,) = difference_margins(
        *_share_and_size(correct), np.zeros(1), np.full(1, np.inf), corrected_z(1)
    )
    return Estimate(value=correct.mean(), low=max(0, correct.mean() - down), high=min(1, correct.mean() + up))


def _difference(seen: Floats, clean: Floats, models: int) -> Estimate:
    (down,), (up,) = difference_margins(*_share_and_size(seen), *_share_and_size(clean), corrected_z(models))
    value = seen.mean() - clean.mean()
    return Estimate(value=value, low=value - down, high=value + up)


def _share_and_size(correct: Floats) -> tuple[Floats, Floats]:
    return np.array([correct.mean()]), np.array([len(correct)], np.float64)
