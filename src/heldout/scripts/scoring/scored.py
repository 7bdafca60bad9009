"""Every score of a script, each with the predictions behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from heldout.scripts.evaluation import Trial
from heldout.scripts.scoring.links import Link, links_of
from heldout.scripts.scoring.metrics import Function, ideal, on_rows, quietly
from heldout.scripts.values import Array, array_of, rows_of
from heldout.tracing.log import Fit, Line, Log, Score, Snapshot, Split, Use

_PREDICTING = ("predict", "decision_function", "staged_", "inplace_predict")


@dataclass(frozen=True, eq=False)
class Scored:
    """One figure: of one model's test, or of several folds' gathered predictions."""

    line: Line
    turn: int
    metric: str
    function: Function
    value: float
    actual: Snapshot
    predicted: Array
    links: tuple[Link, ...]
    is_own_metric: bool = True

    @property
    def use(self) -> Use:
        return self.links[-1].uses[-1]

    @property
    def fit(self) -> Fit | None:
        return self.use.fit

    @property
    def is_pooled(self) -> bool:
        return len(self.links) > 1

    @property
    def is_plain(self) -> bool:
        """Whether it is of one model's whole output, changed in a way that is known."""
        link = self.links[0]
        return not self.is_pooled and len(link.uses) == 1 and link.rows is None and link.blend is not None

    def as_for(self, use: Use) -> "Scored":
        """A plain score, taken of another prediction for the same rows."""
        link = replace(self.links[0], uses=(use,))
        assert link.blend is not None
        predicted = link.blend([array_of(use.output.data)])
        with quietly():
            value = on_rows(self.function, array_of(self.actual.data), predicted, np.arange(len(predicted)))
        return replace(self, line=use.line, turn=use.turn, value=value, predicted=predicted, links=(link,))

    @cached_property
    def test(self) -> Snapshot:
        """With folds, the last one's."""
        return _test(self.links[-1])

    @cached_property
    def ideal(self) -> tuple[float, bool]:
        """The perfect value, and whether higher is better."""
        return ideal(self.function, array_of(self.actual.data), self.predicted)

    def trials(self) -> tuple[Trial, ...]:
        return tuple(map(self._trial, self.links))

    def _trial(self, link: Link) -> Trial:
        use, part = link.uses[-1], link.part
        assert use.fit is not None
        assert use.fit.target is not None
        return Trial(
            train=use.fit.inputs,
            train_target=use.fit.target,
            test=_test(link),
            actual=self.actual if part is None else rows_of(self.actual, part),
            predicted=self.predicted if part is None else self.predicted[part],
            model=use.fit.estimator,
            again=Repeat(link) if _can_repeat(link) else None,
            source=use.fit,
            is_partial=link.rows is not None,
        )


@dataclass(frozen=True)
class Repeat:
    """Fits the link's models anew, and treats their predictions as the script did."""

    link: Link

    def __call__(self, inputs: Any, target: Any, test: Any, **how: Any) -> Array:
        models = [use.fit.again(inputs, target, **how) for use in self.link.uses if use.fit and use.fit.again]
        return self.predict(models, test)

    def predict(self, models: Sequence[Any], test: Any) -> Array:
        assert self.link.blend is not None
        pairs = zip(models, self.link.uses, strict=True)
        return self.link.blend([array_of(_predict(model, use.method, test)) for model, use in pairs])


def _predict(model: Any, method: str, test: Any) -> Any:
    if type(model).__module__.startswith("xgboost") and type(model).__name__ == "Booster":
        return model.inplace_predict(test)  # Its `predict` takes only a DMatrix.
    return getattr(model, method)(test)


def _can_repeat(link: Link) -> bool:
    """Models that are blended must have learned from the same rows, since they are given the same ones."""
    last = link.uses[-1]
    return link.blend is not None and all(
        use.fit
        and last.fit
        and use.fit.again
        and use.inputs is last.inputs
        and use.fit.inputs is last.fit.inputs
        and use.fit.target is last.fit.target
        for use in link.uses
    )


def _test(link: Link) -> Snapshot:
    inputs = link.uses[-1].inputs
    return inputs if link.rows is None else rows_of(inputs, link.rows)


def predictions(log: Log) -> list[Use]:
    """A search's `best_estimator_` was fitted by the search."""
    searches = {id(getattr(f.estimator, "best_estimator_", f)): f for f in log.of(Fit) if f.role == "search"}
    return [
        replace(use, fit=searches[id(use.estimator)])
        if not use.fit and id(use.estimator) in searches
        else use
        for use in log.of(Use)
        if use.method.startswith(_PREDICTING) and (use.fit is None or use.fit.target is not None)
    ]


def scored_in(log: Log) -> tuple[list[Scored], list[Score]]:
    """The scores of a model's predictions, and the others."""
    uses, splits = predictions(log), log.of(Split)
    linked, others = [], []
    for score in log.of(Score):
        earlier = [use for use in uses if use.turn < score.turn]
        drawn = [split for split in splits if split.turn < score.turn]
        for way in (score, swapped(score)):
            if links := links_of(way.predicted.data, earlier, drawn):
                linked.append(scored_by(way, links))
                break
        else:
            others.append(score)
    used = {use.turn for each in linked for link in each.links for use in link.uses}
    rest = []
    for score in others:
        if (loose := _loosely_linked(score, uses)) and loose.use.turn not in used:
            linked.append(loose)
            used.add(loose.use.turn)
        else:
            rest.append(score)
    return sorted(linked, key=lambda each: each.turn), rest


def _loosely_linked(score: Score, uses: Sequence[Use]) -> Scored | None:
    """The last prediction of as many rows, changed in a way that cannot be learned, as by adding a trend back."""
    earlier = [use for use in uses if use.turn < score.turn and use.output.rows == score.predicted.rows]
    is_baseline = len(np.unique(array_of(score.predicted.data))) < 2
    return scored_by(score, [Link((earlier[-1],), None)]) if earlier and not is_baseline else None


def scored_by(score: Score, links: Sequence[Link]) -> Scored:
    predicted = array_of(score.predicted.data)
    return Scored(
        score.line, score.turn, score.name, score.function, score.value, score.actual, predicted, tuple(links)
    )


def swapped(score: Score) -> Score:
    """As if the script had given the predictions first."""
    return replace(
        score,
        actual=score.predicted,
        predicted=score.actual,
        function=lambda actual, predicted: score.function(predicted, actual),
    )
