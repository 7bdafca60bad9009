"""Which fit made each estimator what it is, and copies for when the script fits it again."""

import copy
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, WeakValueDictionary

from heldout.tracing.log import Event, Fit, Use


class Fitted:
    """A fit holds its estimator, so an id stays good for as long as the fit is remembered."""

    def __init__(self) -> None:
        self._fits: WeakValueDictionary[int, Fit] = WeakValueDictionary()
        self._wholes: WeakValueDictionary[int, Fit] = WeakValueDictionary()  # by the id of each part
        self._uses: WeakKeyDictionary[Fit, WeakSet[Use]] = WeakKeyDictionary()
        self._originals: WeakKeyDictionary[Fit, Any] = WeakKeyDictionary()  # whose place a copy has taken
        self.copies: WeakKeyDictionary[Fit, Any] = WeakKeyDictionary()  # made as each fit ended

    def fit_of(self, estimator: Any) -> Fit | None:
        return self._fits.get(id(estimator))

    def is_used(self, fit: Fit) -> bool:
        return fit in self._uses

    def note(self, event: Event) -> None:
        if isinstance(event, Use) and event.fit is not None:
            self._uses.setdefault(event.fit, WeakSet()).add(event)
        elif isinstance(event, Fit):
            for each in (event.estimator, getattr(event.estimator, "best_estimator_", None)):
                if each is not None:
                    self._fits[id(each)] = event
            for part in parts(event.estimator):
                self._wholes[id(part)] = event

    def set_aside(self, estimator: Any, *, goes_on: bool) -> None:
        """Call it before a fit. One that `goes_on` from the last changes the learned arrays in place."""
        for fit in {self._wholes.pop(id(part), None) for part in parts(estimator)}:
            if fit is None or (kept := self.copies.pop(fit, None)) is None:
                continue
            # A copy after each batch of a stream would cost as much as the learning.
            if any(map(_learns_in_place, parts(kept))) or (goes_on and self.is_used(fit)):
                kept = copy.deepcopy(kept)
            live = fit.estimator
            for event in (fit, *self._uses.get(fit, ())):
                if event.estimator is live:
                    object.__setattr__(event, "estimator", kept)
            self._originals[fit] = live
        self._fits.pop(id(estimator), None)


def parts(estimator: Any) -> Iterator[Any]:
    """It, and the steps that it fits in place."""
    yield estimator
    settings = getattr(estimator, "__dict__", {})
    steps = settings.get("steps") or settings.get("transformer_list")
    for step in steps if isinstance(steps, list) else ():
        if isinstance(step, tuple) and hasattr(step[-1], "fit"):
            yield from parts(step[-1])


def last_step(estimator: Any) -> Any:
    steps = getattr(estimator, "steps", None)
    return (
        last_step(steps[-1][-1])
        if isinstance(steps, list) and hasattr(estimator, "named_steps")
        else estimator
    )


def light_copy(value: Any) -> Any:
    """It shares what was learned, which a new fit replaces but does not change."""
    if type(value) in (list, tuple) and len(value) < 100:
        return type(value)(map(light_copy, value))
    if type(value) is dict:
        return dict(value)
    if not hasattr(type(value), "get_params") or not hasattr(value, "__dict__"):
        return value
    twin = object.__new__(type(value))
    vars(twin).update(
        {name: each if name[-1] == "_" else light_copy(each) for name, each in vars(value).items()}
    )
    return twin


def _learns_in_place(estimator: Any) -> bool:
    return hasattr(type(estimator), "tree_count_") or bool(getattr(estimator, "warm_start", False))
