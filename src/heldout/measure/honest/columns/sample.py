"""The rows on which leaks are looked for."""

from dataclasses import dataclass

import numpy as np

from heldout._arrays import Bools, Floats, Ints
from heldout.measure.honest.ids import id_columns
from heldout.measure.study import Study
from heldout.stats import dependence
from heldout.tables.table import numbered

ROWS = 2_000
FEWEST_ROWS = 16
FEWEST_FOR_A_SHAPE = 25  # a few rows fall into order by chance more easily than onto a line


@dataclass(frozen=True)
class Sample:
    """Distinct rows in random order. Each half is predicted from the other."""

    rows: Ints
    y: Floats
    y_ranks: Floats
    half: Bools


def draw_sample(study: Study) -> Sample:
    random, purpose = study.sampler.random("order of the search for leaks"), "the search for leaks"
    rows = random.permutation(study.sampler.draw(np.arange(len(study.table)), 10 * ROWS, purpose))
    # A target that is mostly one value would let any column be right in nearly every row.
    values, counts = np.unique(study.actual[rows], return_counts=True)
    usual = study.actual[rows] == values[counts.argmax()]
    rows = rows[~usual | (np.cumsum(usual) <= np.count_nonzero(~usual))][:ROWS]
    if len(rows) == ROWS < len(study.table) or len(study.table) > 10 * ROWS:
        study.sampler.note(purpose, len(rows), len(study.table))
    rows = without_copies(study, rows)
    y = study.actual[rows]
    return Sample(rows, y, dependence.ranks(y), halves(study, rows))


def halves(study: Study, rows: Ints) -> Bools:
    """Every second row, or every second group."""
    units = np.arange(len(rows))
    if study.groups is not None:
        units = np.unique(study.groups[rows], return_inverse=True)[1]
    return np.asarray(units % 2 == 0)


def without_copies(study: Study, rows: Ints) -> Ints:
    """A copy in the other half makes any column look like the answer. Rows of few values repeat by nature."""
    ids = id_columns(study)
    inputs = [name for name in study.inputs if name not in ids]
    frame = numbered(study.table.frame, [study.target, *inputs])[rows]
    first = frame.hash_rows().is_first_distinct().to_numpy()
    varied = any(column.n_unique() >= FEWEST_FOR_A_SHAPE for column in frame.get_columns()[1:])
    return rows[first] if varied else rows
