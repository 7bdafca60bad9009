"""Scores that belong together: the folds of one loop."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heldout.scripts.scoring.scored import Scored
from heldout.tracing.log import Line


@dataclass(frozen=True, eq=False)
class Round:
    """One model's test, or its folds."""

    folds: tuple[Scored, ...]

    @property
    def last(self) -> Scored:
        return self.folds[-1]

    @property
    def place(self) -> tuple[Line, str]:
        return self.last.line, self.last.metric

    @property
    def value(self) -> float:
        return float(np.mean([fold.value for fold in self.folds]))

    @property
    def merit(self) -> float:
        """Higher is better."""
        return self.value if self.last.ideal[1] else -self.value

    @property
    def has_folds(self) -> bool:
        return len(self.folds) > 1 or self.last.is_pooled

    def has_rows_of(self, other: "Round") -> bool:
        """Candidates may have other columns, so it is their true targets that tell."""
        return len(self.folds) == len(other.folds) and all(map(have_same_rows, self.folds, other.folds))


def have_same_rows(first: Scored, second: Scored) -> bool:
    from heldout.scripts.values import are_equal, array_of

    if first.actual is second.actual or first.test is second.test:
        return True
    return first.actual.rows == second.actual.rows and are_equal(
        array_of(first.actual.data), array_of(second.actual.data)
    )


def rounds_of(scores: Sequence[Scored]) -> list[Round]:
    """In the order in which they ended."""
    rounds: list[list[Scored]] = []
    for scored in scores:
        # Where the loop over models is the inner one, several rounds are open at once.
        if (joins := next((each for each in rounds if _continues(each, scored)), None)) is not None:
            joins.append(scored)
        else:
            rounds.append([scored])
    return sorted((Round(tuple(each)) for each in rounds), key=lambda each: each.last.turn)


def _continues(folds: Sequence[Scored], scored: Scored) -> bool:
    """A further fold is the same code, fitted on other rows and tested on other rows."""
    last = folds[-1]
    if not (last.fit and scored.fit) or scored.is_pooled:
        return False
    return (
        (last.line, last.metric, last.use.line) == (scored.line, scored.metric, scored.use.line)
        and (last.fit.line, last.fit.name) == (scored.fit.line, scored.fit.name)
        and (last.test is last.fit.inputs) == (scored.test is scored.fit.inputs)
        and last.fit.inputs is not scored.fit.inputs
        and not any(_is_retest(fold, scored) for fold in folds)
    )


def _is_retest(first: Scored, second: Scored) -> bool:
    """Stratified folds of sorted rows have equal targets, so there the inputs must agree too."""
    if not have_same_rows(first, second):
        return False
    actual = np.asarray(first.actual.data).ravel()
    is_sorted = (actual[1:] != actual[:-1]).sum() < len(set(actual.tolist()))
    return first.test is second.test or not is_sorted
