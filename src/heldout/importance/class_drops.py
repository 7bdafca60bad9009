"""The drops in a classifier's scores, by a shortcut."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.importance.class_scores import ClassScores, breaks_ties_by_rounding
from heldout.importance.links import Link
from heldout.importance.paths import Job, Sets, donors_for, is_faithful, read_shortcut
from heldout.importance.scoring import Scores, Scoring, is_of_calls
from heldout.importance.shortcuts import LinkedShortcut, Path, Shortcut, shares_of
from heldout.importance.shuffles import Shuffles
from heldout.importance.swaps import copy_of, rows_of, take
from heldout.models.batches import rows_a_call, slices

_OF_ORDER = ("roc_auc", "roc_auc_ovr")
_OF_PROBABILITIES = {
    "neg_log_loss": ClassScores.log_likelihoods,
    "neg_brier_score": ClassScores.negative_squares,
}
_BYTES_KEPT = 1 << 27  # of predictions, for the scores that are no mean over the rows
_AGREEMENT = {np.float64: 1e-12, np.float32: 1e-5}  # of a score with scikit-learn's


def class_drops(
    estimator: Any, data: Any, scoring: Scoring, sets: Sets, shuffles: Shuffles, job: Job
) -> tuple[Scores, Path] | None:
    """None unless a shortcut gives the model's own probabilities, and scikit-learn's own scores of them."""
    metrics = list(scoring.metrics.values())
    if not all(m in (*_OF_ORDER, *_OF_PROBABILITIES) or is_of_calls(m) for m in metrics):
        return None
    shortcut = read_shortcut(estimator, data, None, sets, job)
    if not isinstance(shortcut, LinkedShortcut) or not isinstance(link := shortcut.link, Link):
        return None
    classes = np.asarray(estimator.classes_)
    if not hasattr(estimator, "predict_proba") or (actual := _positions(scoring.target, classes)) is None:
        return None
    # Calls follow from the probabilities. Other scores also hang on ties, and on what scikit-learn accepts.
    expected = {} if all(map(is_of_calls, metrics)) else scoring.of_model(estimator, copy_of(data))
    plain = _probabilities(estimator, data)
    if not np.isfinite(list(expected.values())).all():  # such as the AUC of one class
        return None
    sums = shortcut.sums.plain if link.is_log_odds else plain
    if any(m in _OF_ORDER for m in metrics) and breaks_ties_by_rounding(sums):
        return None
    if not is_faithful(shortcut, plain, sets, lambda *rows: _probabilities(estimator, take(data, *rows))):
        return None

    def ask(rows: Ints, donors: Mapping[int, Ints]) -> Any:
        return _positions(estimator.predict(take(data, rows, donors)), classes)

    scores = ClassScores(link, actual, scoring.weights, len(classes))
    scorer = _Scorer(shortcut.sums, scores, scoring, classes, sets, ask, job.threads)
    before = scorer.plain()
    if any(abs(before[name].item() - score) > _AGREEMENT[link.precision] for name, score in expected.items()):
        return None
    after = [scorer.shuffled(orders) for _, orders in shuffles.blocks(scorer.most_repeats)]
    return {
        name: score - np.hstack([each[name] for each in after]) for name, score in before.items()
    }, shortcut.path


@dataclass(frozen=True)
class _Scorer:
    sums: Shortcut
    scores: ClassScores
    scoring: Scoring
    classes: Any
    sets: Sets
    ask: Callable[[Ints, Mapping[int, Ints]], Ints]  # the model, for its calls
    threads: int

    @property
    def most_repeats(self) -> int | None:
        are_means = all(m in ("accuracy", *_OF_PROBABILITIES) for m in self.scoring.metrics.values())
        return None if are_means else max(1, _BYTES_KEPT // (len(self.sets) * self.sums.plain.nbytes))

    def plain(self) -> Scores:
        unmoved = np.arange(len(self.sums.plain))[None]
        return self._score([(slice(0, unmoved.size), self.sums.plain[None, None])], unmoved, 1)

    def shuffled(self, orders: Ints) -> Scores:
        """For each metric, as sets by repeats."""
        return self._score(self.sums.shuffled(orders), orders, len(self.sets))

    def _score(self, chunks: Iterable[tuple[slice, Floats]], orders: Ints, width: int) -> Scores:
        metrics, shares = self.scoring.metrics, shares_of(self.scores.weights, orders.shape[1])
        found = {name: np.zeros((width, len(orders))) for name in metrics}
        kept: dict[str | None, Any] = {}
        for part, sums in chunks:
            calls = cache(partial(self.scores.calls, sums, partial(self._settle, orders, part)))
            for name, metric in metrics.items():
                if metric == "accuracy":
                    found[name] += np.einsum("srn,n->sr", calls() == self.scores.actual[part], shares[part])
                elif of_rows := _OF_PROBABILITIES.get(metric):
                    found[name] += np.einsum("srn,n->sr", of_rows(self.scores, sums, part), shares[part])
                else:
                    values = sums if metric in _OF_ORDER else calls()
                    if name not in kept:
                        kept[name] = np.empty((width, *orders.shape, *values.shape[3:]), values.dtype)
                    kept[name][:, :, part] = values
        for name, whole in kept.items():
            each = whole.reshape(-1, *whole.shape[2:])
            if metrics[name] in _OF_ORDER:
                with ThreadPoolExecutor(self.threads) as pool:
                    flat = list(pool.map(self.scores.auc, each))
            else:
                flat = [self.scoring.one_of_predictions(name, self.classes[calls]) for calls in each]
            found[name] = np.reshape(flat, whole.shape[:2])
        return found

    def _settle(self, orders: Ints, part: slice, is_close: Bools) -> Ints:
        which, repeat, own = np.nonzero(is_close)
        own += part.start
        given = orders[repeat, own]
        steps = slices(len(own), rows_a_call(len(self.sets)))
        return np.concatenate(
            [self.ask(own[at], donors_for(self.sets, which[at], own[at], given[at])) for at in steps]
        )


def _positions(labels: Any, classes: Any) -> Ints | None:
    """Among the model's classes, if all are there."""
    labels, position = np.asarray(labels), {label: at for at, label in enumerate(classes.tolist())}
    if labels.ndim != 1:
        return None
    found = np.array([position.get(label, -1) for label in labels.tolist()], np.int64)
    return found if found.min() >= 0 else None


def _probabilities(estimator: Any, data: Any) -> Floats:
    parts = slices(len(data), rows_a_call(data.shape[1]))
    shares = np.concatenate([estimator.predict_proba(copy_of(rows_of(data, part))) for part in parts])
    return np.asarray(shares if shares.shape[1] > 2 else shares[:, -1], np.float64)
