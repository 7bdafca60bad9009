"""The steps before a model, done again so that some of them learn from the training rows alone."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from heldout.scripts.leaks.columns import Patch, columns_at, patched, rows_at, width
from heldout.scripts.leaks.estimators import chosen, fresh, learns
from heldout.scripts.leaks.flow import Flow, Link
from heldout.scripts.leaks.refits import CannotRedoError, Tables
from heldout.tracing.log import Fit, Use


class _Redone(NamedTuple):
    data: Any
    target: Any = None  # only after a sampler, which makes other rows


def redo(train: Flow, target: Any, test: Flow, mended: Collection[Fit]) -> Tables | None:
    """None if no mended step feeds the model."""
    steps = _Steps(mended, counterparts(train, test))
    new_train, new_test = steps.learn(train, target), steps.apply(test)
    if steps.applied != set(steps.refitted):
        raise CannotRedoError  # The model would be tested on columns of another meaning.
    if new_train is None and new_test is None:
        return None
    data, new_target = new_train or _Redone(train.data)
    return Tables(
        data, target if new_target is None else new_target, test.data if new_test is None else new_test
    )


def counterparts(train: Flow, test: Flow) -> dict[Fit, Fit]:
    """For each fit that only the test rows went through, the one that took its place for the training rows."""
    train_fits, test_fits = train.fits, test.fits
    spare, pairs = [fit for fit in train_fits if fit not in test_fits], {}
    for fit in test_fits:
        alike = [other for other in spare if _kind(other) == _kind(fit)]
        if alike and fit not in train_fits:
            pairs[fit] = alike[0]
            spare.remove(alike[0])
    return pairs


def _kind(fit: Fit) -> tuple[str, int]:
    return fit.name, width(fit.inputs.data)


def refit(fit: Fit, inputs: Any, target: Any) -> tuple[Any, Any]:
    """A step fitted anew, and what it makes of those inputs. A target encoder does not make that by `transform`."""
    step = fresh(fit.estimator)
    return step, step.fit_transform(*_arguments(fit, inputs, target))


def _arguments(fit: Fit, inputs: Any, target: Any) -> list[Any]:
    return [inputs] if fit.target is None else [inputs, target]


def resample(sampler: Fit, inputs: Any, target: Any) -> tuple[Any, Any]:
    if not hasattr(sampler.estimator, "fit_resample"):
        raise CannotRedoError
    inputs, target = fresh(sampler.estimator).fit_resample(inputs, target)
    return inputs, target


class _Steps:
    """Each method gives None for a table that stays as it was."""

    def __init__(self, mended: Collection[Fit], counterparts: dict[Fit, Fit]) -> None:
        self.mended, self.counterparts = mended, counterparts
        self.refitted: dict[Fit, Any] = {}
        self.applied: set[Fit] = set()

    def learn(self, flow: Flow, target: Any) -> _Redone | None:
        patches, new_target = [], None
        for link, inputs in flow.parts:
            fit = link.fit
            own_target = (
                rows_at(fit.target.data, inputs.rows) if fit.target and fit.inputs is inputs.table else target
            )
            new = self.learn(inputs, own_target)
            if new is None and fit not in self.mended:
                continue
            data, new_target = new or _Redone(inputs.data)
            own_target = own_target if new_target is None else new_target
            if fit.role == "sampler":
                if not np.array_equal(flow.rows, np.arange(flow.table.rows)):
                    raise CannotRedoError
                return _Redone(*resample(fit, data, own_target))
            if fit not in self.mended and learns(fit) and fit.inputs.rows != len(inputs.rows):
                raise CannotRedoError  # It learned from rows of its own, which these cannot stand in for.
            patches.append(_patch(link, self._fit(link, data, own_target)))
        if not patches:
            return None
        if new_target is None:
            return _Redone(patched(flow.data, patches))
        if len(patches[0].places) < width(flow.table.data):
            raise CannotRedoError
        return _Redone(patched(rows_at(flow.table.data, np.zeros(len(new_target), int)), patches), new_target)

    def apply(self, flow: Flow) -> Any:
        patches = []
        for link, inputs in flow.parts:
            fit, data = self.counterparts.get(link.fit, link.fit), self.apply(inputs)
            if data is None and fit not in self.refitted and link.fit not in self.mended:
                continue
            if link.fit.role == "sampler" or (fit is link.fit and fit not in self.refitted):
                raise CannotRedoError
            if fit in self.refitted:
                self.applied.add(fit)
            step = self.refitted.get(fit, fit.estimator)
            patches.append(_patch(link, _use(link, step, inputs.data if data is None else data)))
        return patched(flow.data, patches) if patches else None

    def _fit(self, link: Link, inputs: Any, target: Any) -> Any:
        fit = link.fit
        if fit not in self.refitted:
            if link.call is fit and not link.is_choice:
                self.refitted[fit], output = refit(fit, inputs, target)
                return output
            if fit.role != "step" and fit.again:
                self.refitted[fit] = fit.again(inputs, target)
            else:
                self.refitted[fit] = fresh(fit.estimator).fit(*_arguments(fit, inputs, target))
        return _use(link, self.refitted[fit], inputs)


def _use(link: Link, step: Any, inputs: Any) -> Any:
    if not link.is_choice:
        return getattr(step, link.call.method if isinstance(link.call, Use) else "transform")(inputs)
    best = chosen(step, link.count)
    assert best is not None
    return columns_at(inputs, best.tolist())


def _patch(link: Link, output: Any) -> Patch:
    if not link.is_exact:
        raise CannotRedoError
    if link.taken is None:
        return Patch(link.places, output)
    if link.call.output is None or width(output) != width(link.call.output.data):
        raise CannotRedoError
    return Patch(link.places, columns_at(output, link.taken))
