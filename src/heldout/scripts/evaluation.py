"""The score that a script reports, with the fits and the rows behind it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.scripts.values import array_of, joined
from heldout.tracing.log import CrossValidation, Fit, Line, Snapshot


@dataclass(frozen=True, eq=False)
class Trial:
    """One fit and its test: the only one, or a fold. Inputs are as the model got them."""

    train: Snapshot
    train_target: Snapshot
    test: Snapshot
    actual: Snapshot  # as the metric got them, which may be on another scale than `train_target`
    predicted: Any  # likewise
    model: Any  # fitted
    # Fits a fresh copy on other inputs and targets, and predicts other test inputs as the metric takes them.
    again: Callable[[Any, Any, Any], Any] | None
    source: Fit | CrossValidation | None  # None if the model was fitted before the tracing began
    is_partial: bool = False  # more rows were predicted than were scored


@dataclass(frozen=True, eq=False)
class Evaluation:
    line: Line  # where the score was worked out
    metric: str  # the function's name, such as mean_squared_error
    function: Callable[[Any, Any], float]
    higher_is_better: bool
    perfect: float  # what flawless predictions would score
    reported: float  # with folds, their mean
    trials: tuple[Trial, ...]
    is_classification: bool
    is_own_metric: bool = True  # False where the script called no metric, and heldout chose one
    last_turn: int = 0  # of the last call that the score needs
    is_pooled: bool = False  # the folds' predictions were gathered and scored once

    def score(self, predicted: Sequence[Any]) -> float:
        """What the script would report, given these predictions for each trial."""
        actual = [trial.actual.data for trial in self.trials]
        if self.is_pooled:
            return float(self.function(joined(actual), joined(predicted)))
        pairs = zip(actual, predicted, strict=True)
        return float(np.mean([self.function(array_of(a), array_of(p)) for a, p in pairs]))
