"""What a script did, call by call. Only its own calls are here, not those that a library makes within them."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

from heldout._arrays import Ints

E = TypeVar("E", bound="Event")


class Line(NamedTuple):
    """The innermost line of the user's own code. In a notebook it counts within its cell, and cells from 1."""

    file: str
    number: int
    cell: int | None = None


class Figure(NamedTuple):
    """A number that the script printed."""

    turn: int  # of the call before it
    text: str
    is_called_test: bool


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An argument or a result as it was at the call. Equal content gives the same object, so `is` compares it."""

    data: Any  # a pandas or Polars frame or series, a NumPy array, or a SciPy sparse matrix
    rows: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Event:
    line: Line
    turn: int  # how many calls came before it, forgotten ones included
    name: str  # of the function, or of the estimator's class


@dataclass(frozen=True, eq=False, kw_only=True)
class Read(Event):
    """A table came from a file, a database or a library's collection of data."""

    table: Snapshot
    target: Snapshot | None = None  # where the source gives it apart, as `load_iris` does
    path: str | None = None
    number: int = 0  # as `Steering.read` counts


@dataclass(frozen=True, eq=False, kw_only=True)
class Split(Event):
    """By `train_test_split` or a splitter. Slices and masks make no call, so only the rows show them."""

    given: tuple[Snapshot, ...]
    folds: list[tuple[Ints, Ints]]  # training and test positions; a splitter's grow as they are drawn
    number: int = 0  # as `Steering.folds` counts
    # The same split of other inputs and targets. None with groups, or with folds that were ready-made.
    again: Callable[[Any, Any], list[tuple[Ints, Ints]]] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit(Event):
    """A `step` transforms, a `sampler` resamples, and a `search` is a model that chooses among candidates.

    A pipeline is one call, with the role of its last step.
    """

    role: Literal["model", "search", "step", "sampler"]
    estimator: Any  # as this call left it: if the script fits the object again, a copy takes its place here
    inputs: Snapshot
    target: Snapshot | None = None
    weights: Snapshot | None = None
    output: Snapshot | None = None  # of `fit_transform` or `fit_resample`
    output_target: Snapshot | None = None
    watched: tuple[
        tuple[Snapshot, Snapshot], ...
    ] = ()  # inputs and targets that a booster scored as it learned
    stops_early: bool = False  # the last of `watched` chose its number of rounds
    # Fits a fresh copy with the same settings on other inputs and targets, and gives it. None if that cannot be done.
    # One that stops early trains for the rounds that it kept, or stops by the rows in `watched=(inputs, target)`.
    # It raises `CannotMeasureError` if it had weights or groups, and cannot tell those of the other rows.
    again: Callable[..., Any] | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Use(Event):
    """A fitted estimator transformed or predicted. A function such as `sklearn.preprocessing.scale` is a `Fit`.

    Calls that take one row each, from one line and with no other kind of call between them, are one event.
    """

    fit: Fit | None  # None if it was fitted before the tracing began, or loaded
    estimator: Any
    method: str  # transform, predict, predict_proba, decision_function and the like
    inputs: Snapshot
    output: Snapshot


@dataclass(frozen=True, eq=False, kw_only=True)
class Score(Event):
    """A metric was worked out. `estimator.score` and a scorer give a `Use`, and then this."""

    function: Callable[[Any, Any], float]  # of actual and predicted values, with the script's other arguments
    actual: Snapshot
    predicted: Snapshot
    value: float


@dataclass(frozen=True, eq=False, kw_only=True)
class CrossValidation(Event):
    """One call that fits and tests on every fold, perhaps in other processes."""

    estimator: Any  # not fitted
    inputs: Snapshot
    target: Snapshot
    folds: list[tuple[Ints, Ints]]
    scoring: Any  # as scikit-learn takes it
    scores: Mapping[str, tuple[float, ...]]  # each fold's, by metric; empty for `cross_val_predict`
    output: Snapshot | None = None  # of `cross_val_predict`
    number: int = 0  # as `Steering.folds` counts, together with the splits
    again: Callable[[Any, Any], list[tuple[Ints, Ints]]] | None = None  # as for a `Split`


@dataclass
class Log:
    """A line that runs over and over, as in a search, keeps only some of its events, so that memory stays bounded.

    Those are its first, its last, and those behind its 40 best scores and its worst.
    """

    events: list[Event] = field(default_factory=list)
    calls: dict[tuple[Line, str], int] = field(
        default_factory=dict
    )  # by line and name, forgotten ones included
    scores: dict[tuple[Line, str], list[float]] = field(default_factory=dict)  # every value, likewise
    faults: list[str] = field(default_factory=list)  # what the hooks could not follow, as sentences
    opened: set[str] = field(default_factory=set)  # the user's files that it read, in any way
    printed: deque[Figure] = field(default_factory=lambda: deque(maxlen=5000))  # the last ones

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]
