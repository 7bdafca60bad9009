"""The built-in boosting and forest: scikit-learn's, over columns encoded from the training rows."""

import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from heldout._arrays import Floats, Ints
from heldout._rows import as_columns, as_series, centre, likeliest
from heldout.models.encoding import Levels, Standard, learn_levels
from heldout.models.model import Donors
from heldout.tables.table import Table

Encoders = Mapping[str, Callable[[Floats], Floats]]

_CHUNK_CELLS = 1 << 22
_ROWS_A_THREAD = 10_000
_CELLS_FOR_ONE_THREAD = 1_000_000
_SMALL_TABLE = 5_000  # up to here every tree of a forest draws as many rows as there are
_MOST_ROWS_A_TREE = 20_000
_ROWS_TO_STOP_EARLY = 2_000  # with fewer, the rows set aside are missed and the stopping point is noise
_FARTHEST = 1e30  # a forest reads float32
_PENALTY = 10.0
_MOST_TREES, _MOST_QUICK_TREES, _FEWEST_ROUNDS = 3000, 600, 10
_CLASSES_A_ROW = 20  # of a forest's smallest leaf: every node holds a number for each class


@dataclass(frozen=True)
class TreeFit:
    """`estimator` reads `matrix`, and predicts the target in standard deviations from its mean.

    Classes have no such scale. A forest of them is a regression on their indicators, whose squared error is Gini's
    impurity.
    """

    table: Table
    encoders: Encoders
    estimator: Any
    target: Standard
    shape: tuple[int, ...] = ()  # of one row's prediction

    def matrix(self, rows: Ints, donors: Donors) -> Floats:
        matrix = np.empty((len(rows), len(self.encoders)), order="F")
        for at, (name, encode) in enumerate(self.encoders.items()):
            matrix[:, at] = encode(self.table.numbers(name)[donors.get(name, rows)])
        return matrix

    def predict(self, rows: Ints, donors: Donors) -> Floats:
        scores = np.empty((len(rows), *self.shape))
        step = max(1, _CHUNK_CELLS // len(self.encoders))
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            matrix = self.matrix(rows[part], {name: given[part] for name, given in donors.items()})
            scores[part] = self._scores(matrix)
        return self.target.mean + self.target.spread * scores

    def _scores(self, matrix: Floats) -> Any:
        if trees := getattr(self.estimator, "estimators_", None):
            return _mean_of_trees(trees, matrix)
        with _threads_for(matrix):
            if not hasattr(self.estimator, "classes_"):
                return self.estimator.predict(np.ascontiguousarray(matrix))
            shares = np.zeros((len(matrix), *(self.shape or (2,))))
            shares[:, self.estimator.classes_] = self.estimator.predict_proba(np.ascontiguousarray(matrix))
            return shares if self.shape else shares[:, 1]


def fit_trees(
    kind: str,
    table: Table,
    columns: list[str],
    rows: Ints,
    target: Floats,
    weights: Floats | None,
    *,
    seed: int,
    quick: bool,
    classifies: bool = False,
    quantile: float | None = None,
) -> TreeFit | None:
    """None if there is nothing to learn: the target, or else every column, is constant."""
    classes = likeliest(target) if classifies else None
    if not (standard := Standard.learn(target if classes is None else classes.astype(np.float64), weights)):
        return None
    standard, scores = (standard, standard(target)) if classes is None else (Standard(0, 1), target)
    levels = learn_levels(table, [name for name in columns if table.types[name] == "category"], rows, weights)
    if kind == "boosting":
        looks = {name: np.append(np.arange(each.count), np.nan) for name, each in levels.items()}
    else:
        series = as_series(scores - centre(scores, weights)) if classifies and levels else scores
        looks = {
            name: _level_means(each, table.numbers(name)[rows], series, weights)
            for name, each in levels.items()
        }
    encoders: dict[str, Callable[[Floats], Floats]] = {}
    for name in columns:
        if name in levels:
            encoders[name] = partial(_look_up, levels[name], looks[name])
        elif table.types[name] == "number" and (number := Standard.learn(table.numbers(name)[rows], weights)):
            encoders[name] = np.asarray if kind == "boosting" else partial(_bounded, number)
    if not encoders:
        return None
    sizes = None if classes is None else np.unique(classes, return_counts=True)[1]
    if kind == "boosting":
        estimator = _boosting(len(rows), [name in levels for name in encoders], seed, quick, sizes)
        if quantile:
            estimator.set_params(loss="quantile", quantile=quantile)
    else:
        estimator = _forest(len(rows), len(encoders), seed, quick, sizes)
    fit = TreeFit(table, encoders, estimator, standard, target.shape[1:])
    with _threads_for(matrix := fit.matrix(rows, {})):
        if kind == "boosting":
            estimator.fit(matrix, scores if classes is None else classes, sample_weight=weights)
        elif weights is None:
            # Its threads each swap the warning filters, and can leave them empty.
            with warnings.catch_warnings():
                estimator.fit(matrix, scores)
        else:
            _grow_by_weight(estimator, matrix, scores, weights)
    return fit


def _threads_for(matrix: Floats) -> Any:
    """OpenMP's threads wait for each other by spinning. On small jobs they gain nothing, and on a busy
    machine they take a hundred times as long as one.
    """
    return _libraries().limit(limits=1 if matrix.size <= _CELLS_FOR_ONE_THREAD else None, user_api="openmp")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _boosting(rows: int, is_category: list[bool], seed: int, quick: bool, sizes: Ints | None) -> Any:
    """`sizes` are those of the classes, if it is to predict any."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    estimator = (HistGradientBoostingRegressor if sizes is None else HistGradientBoostingClassifier)(
        categorical_features=is_category if any(is_category) else None,
        min_samples_leaf=min(20, max(2, rows // 10)),
        random_state=seed,
    )
    if quick:
        estimator.set_params(
            max_iter=40,
            learning_rate=0.2,
            max_leaf_nodes=31 if rows >= _ROWS_TO_STOP_EARLY else 8,
            max_bins=255 if any(is_category) else 127,  # each level needs a bin
            early_stopping=rows >= _ROWS_TO_STOP_EARLY,
            n_iter_no_change=4,
        )
    return (
        estimator
        if sizes is None
        else _tempered(estimator, sizes, _MOST_QUICK_TREES if quick else _MOST_TREES)
    )


def _tempered(estimator: Any, sizes: Ints, most_trees: int) -> Any:
    """Left alone, boosting grows sure of every training row. And each round has a tree for each class."""
    rows_a_class = sizes.mean()
    rounds = min(estimator.max_iter, max(_FEWEST_ROUNDS, most_trees // len(sizes)))
    return estimator.set_params(
        l2_regularization=min(_PENALTY, rows_a_class / 10),
        max_leaf_nodes=31 if 2 * rows_a_class >= _ROWS_TO_STOP_EARLY else 8,
        max_iter=rounds,
        learning_rate=estimator.learning_rate * np.sqrt(estimator.max_iter / rounds),
        # The rows that it stops on are a share of every class.
        early_stopping=estimator.early_stopping if sizes.min() > 1 else False,
    )


def _forest(rows: int, columns: int, seed: int, quick: bool, sizes: Ints | None) -> Any:
    from sklearn.ensemble import RandomForestRegressor

    most_rows = _SMALL_TABLE if quick else min(_MOST_ROWS_A_TREE, max(_SMALL_TABLE, rows // 2))
    leaf = 1 if quick or sizes is None else len(sizes) // _CLASSES_A_ROW
    return RandomForestRegressor(
        n_estimators=20 if quick else 50,
        max_features=min(columns, max(20, columns // 3)) if sizes is None else max(1, columns // 3),
        max_samples=most_rows if rows > most_rows else None,
        min_samples_leaf=max(leaf, 3 if rows > _MOST_ROWS_A_TREE else 1),
        n_jobs=-1,
        random_state=seed,
    )


def _grow_by_weight(forest: Any, matrix: Floats, scores: Floats, weights: Floats) -> None:
    """Each tree draws rows in proportion to their weights, exactly as in scikit-learn 1.9.

    Version 1.6 draws them evenly, so a light row often has a leaf to itself and its weight is lost.
    """
    import joblib
    from sklearn.tree import DecisionTreeRegressor

    single, shares, rows = matrix.astype(np.float32), weights / weights.sum(), len(scores)
    settings = {name: getattr(forest, name) for name in ("max_features", "min_samples_leaf")}

    def grow(seed: int) -> Any:
        drawn = np.random.RandomState(seed).choice(rows, forest.max_samples or rows, p=shares)
        tree = DecisionTreeRegressor(random_state=seed, **settings)
        return tree.fit(single, scores, sample_weight=np.bincount(drawn, minlength=rows))

    seeds = np.random.RandomState(forest.random_state).randint(2**31 - 1, size=forest.n_estimators)
    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        forest.estimators_ = list(pool.map(grow, seeds.tolist()))
    forest.n_features_in_, forest.n_outputs_ = matrix.shape[1], as_columns(scores).shape[1]


def _mean_of_trees(trees: list[Any], matrix: Floats) -> Floats:
    """The forest's own threads add trees in the order that they finish, which moves the last bits."""
    import joblib

    def total(part: Any) -> Any:
        return sum(tree.predict(part, check_input=False) for tree in trees)

    threads = min(joblib.cpu_count(), 1 + len(matrix) // _ROWS_A_THREAD)
    parts = np.array_split(np.ascontiguousarray(matrix, np.float32), threads)
    with ThreadPoolExecutor(threads) as pool:
        totals: Floats = np.concatenate(list(pool.map(total, parts)))
    return totals / len(trees)


def _level_means(levels: Levels, codes: Floats, scores: Floats, weights: Floats | None) -> Floats:
    """A forest splits only on order, so a level stands at its mean target, an unseen one at the mean."""
    slots = levels(codes)
    totals = np.bincount(slots, scores if weights is None else scores * weights)
    return np.append(totals / np.bincount(slots, weights), 0)


def _look_up(levels: Levels, values: Floats, codes: Floats) -> Floats:
    """`values` has one for each level, then one for unseen levels."""
    return values[levels(codes)]


def _bounded(standard: Standard, values: Floats) -> Floats:
    return standard(values).clip(-_FARTHEST, _FARTHEST)
