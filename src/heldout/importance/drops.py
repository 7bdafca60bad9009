"""The drop in any scikit-learn score when sets of an array's or frame's columns are shuffled."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import joblib
import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from heldout._arrays import Floats, Ints
from heldout.importance.class_drops import class_drops
from heldout.importance.paths import Job, Sets, agree, is_faithful, probe_rows, read_shortcut
from heldout.importance.scoring import ArgumentError, Scores, Scoring
from heldout.importance.shortcuts import Path, Shortcut, rises, shares_of
from heldout.importance.shuffles import Shuffles
from heldout.importance.swaps import Workbench, copy_of, rows_of, take
from heldout.models.batches import rows_a_call, slices

# Enough to hide the fixed cost of a call. Far more would push a model's work out of the processor's cache.
_ROWS_A_BATCH = 1 << 13
_CELLS_OF_PREDICTIONS = 1 << 23


def score_drops(
    estimator: Any,
    data: Any,
    scoring: Scoring,
    sets: Sets,
    repeats: int,
    random: np.random.RandomState,
    n_jobs: int | None,
) -> tuple[Scores, Path]:
    """For each metric, the drops as sets by repeats. `random` is a `shuffler`."""
    shuffles = Shuffles(len(data), repeats, random)
    classes = len(getattr(estimator, "classes_", ()))
    threads = joblib.effective_n_jobs(n_jobs or -1)
    job = Job(
        len(data) * len(sets) * repeats, threads, is_repeatable=False, outputs=classes if classes > 2 else 1
    )
    if classes > 1 and (found := class_drops(estimator, data, scoring, sets, shuffles, job)):
        return found
    plain = None if scoring.needs_model else _row_by_row(estimator, data)
    if plain is not None and not scoring.is_content_with(plain, estimator, data):
        plain = None
    if plain is not None:
        shortcut = read_shortcut(estimator, data, plain, sets, job)
        if shortcut and is_faithful(shortcut, plain, sets, partial(_predict_rows, estimator, data)):
            return _by_shortcut(shortcut, scoring, len(sets), shuffles), shortcut.path

    before = scoring.of_model(estimator, copy_of(data)) if plain is None else scoring.of_predictions(plain)
    parts = slices(len(sets), -(-len(sets) // joblib.effective_n_jobs(n_jobs)))
    tables = Parallel(n_jobs)(
        delayed(_by_asking)(estimator, data, scoring, sets[part], shuffles, plain is not None)
        for part in parts
    )
    return _drops(before, [scores for table in tables for scores in table]), "general"


def _drops(before: Scores, after: Sequence[Sequence[Scores]]) -> Scores:
    return {
        name: score - np.array([[each[name] for each in row] for row in after])
        for name, score in before.items()
    }


def _by_shortcut(shortcut: Shortcut, scoring: Scoring, width: int, shuffles: Shuffles) -> Scores:
    if scoring.needs_only_squares:
        shares = shares_of(scoring.weights, shuffles.count)
        # Not a dot product, after which BLAS keeps a core spinning.
        loss = np.sum(shares * (shortcut.plain - scoring.actual) ** 2)
        rise = np.hstack([rises(shortcut, orders, scoring.actual, shares) for _, orders in shuffles.blocks()])
        after = scoring.of_squares(loss + rise)
        return {name: score - after[name] for name, score in scoring.of_squares(loss).items()}
    table: list[list[Scores]] = [[] for _ in range(width)]
    most = min(shuffles.repeats, max(1, _CELLS_OF_PREDICTIONS // (width * shuffles.count)))
    whole = np.empty((width, most, shuffles.count))
    for _, orders in shuffles.blocks(most):
        for part, predictions in shortcut.shuffled(orders):
            whole[:, : len(orders), part] = predictions
        for scores, block in zip(table, whole, strict=True):
            scores.extend(map(scoring.of_predictions, block[: len(orders)]))
    return _drops(scoring.of_predictions(shortcut.plain), table)


def _by_asking(
    estimator: Any, data: Any, scoring: Scoring, sets: Sets, shuffles: Shuffles, is_row_by_row: bool
) -> list[list[Scores]]:
    """The general path. Where the model predicts row by row, short tables are stacked to save calls."""
    count = shuffles.count
    room = min(_ROWS_A_BATCH, rows_a_call(data.shape[1])) if is_row_by_row else 0
    stack = max(1, min(shuffles.repeats, room // count))
    bench = Workbench(
        copy_of(data) if stack == 1 else take(data, np.tile(np.arange(count), stack), {}),
        partial(_predict if is_row_by_row else scoring.of_model, estimator),
    )
    table: list[list[Scores]] = [[] for _ in sets]
    for _, orders in shuffles.blocks():
        batches = [orders[part].ravel() for part in slices(len(orders), stack)]
        for scores, columns in zip(table, sets, strict=True):
            for answer in bench.answers(columns, batches):
                scores += (
                    map(scoring.of_predictions, answer.reshape(-1, count)) if is_row_by_row else [answer]
                )
    return table


def _row_by_row(estimator: Any, data: Any) -> Floats | None:
    """Its predictions, if each is one number that does not depend on the other rows in the call."""
    rows = probe_rows(len(data), min(len(data) // 2 + 1, 64))
    try:
        plain = _predict(estimator, data, guard=True)
        return plain if agree(_predict_rows(estimator, data, rows, {}), plain[rows], plain) else None
    except Exception:  # If the fault is the model's, the scorer meets it too and raises it.
        return None


def _predict(estimator: Any, data: Any, *, guard: bool = False) -> Floats:
    """`guard` keeps `data` from a model that writes into what it is given."""
    predictions = np.empty(len(data))
    for part in slices(len(data), rows_a_call(data.shape[1])):
        given = rows_of(data, part)
        output = np.asarray(estimator.predict(copy_of(given) if guard else given))
        np.copyto(predictions[part], output.reshape(len(given)))
    if not np.isfinite(predictions).all():
        raise ArgumentError(
            "The model predicted a missing or infinite value. It must give a number for each row."
        )
    return predictions


def _predict_rows(estimator: Any, data: Any, rows: Ints, donors: Mapping[int, Ints]) -> Floats:
    return _predict(estimator, take(data, rows, donors))
