"""Columns that come near to the class, before they are set against the other inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout._arrays import Bools
from heldout.measure.study import Study
from heldout.schema.leaks import ClassClue, Leak, Relation
from heldout.stats.class_cells import Cells
from heldout.tasks.classification.measure.leaks.sample import class_names

BEYOND_CHANCE = 10  # the log of the Bayes factor, after paying for the search
# The most that a suspect leaves unexplained. A code that is wrong in one row of ten leaves 0.36.
NEAR, NEAR_IF_MADE = 0.15, 0.4


@dataclass(frozen=True, eq=False)
class Suspect:
    leak: Leak
    looks_made: bool  # as a code, a gap or a cut does, and a measurement does not
    among: Bools | None = None  # the classes that it tells from the rest; None if it tells them all
    marked: Bools | None = None  # if it speaks only of some rows of the table, those

    @property
    def is_near(self) -> bool:
        limit = NEAR_IF_MADE if self.looks_made else NEAR
        return not self.leak.innocent and (self.marked is not None or self.leak.unexplained <= limit)


def leak_of(
    study: Study, columns: tuple[str, ...], kind: Relation, cells: Cells, among: Bools | None, **clue: Any
) -> Leak:
    return Leak(
        columns=columns,
        kind=kind,
        unexplained=cells.unexplained,
        exact_share=cells.right,
        clue=ClassClue(classes=class_names(study, among), **clue),
    )


def with_clue(leak: Leak, **changes: Any) -> Leak:
    assert leak.clue is not None
    return leak.model_copy(update={"clue": leak.clue.model_copy(update=changes)})


def search_cost(study: Study, columns: int = 1) -> float:
    return columns * float(np.log(max(1, len(study.inputs))))
