"""The error over time."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from heldout._arrays import Ints
from heldout._rows import squares
from heldout.measure.description import describe_period
from heldout.measure.honest.discovery import time_column
from heldout.measure.study import Study
from heldout.measure.wrong.calls import face_errors
from heldout.schema.data import Period
from heldout.schema.errors import PeriodError
from heldout.schema.exceptions import CannotMeasureError
from heldout.stats import weighted
from heldout.stats.bands import equal_bands
from heldout.stats.scores import UndefinedError

_MOST_PERIODS = 16
_ROWS_A_PERIOD = 10


def measure_periods(study: Study) -> tuple[PeriodError, ...]:
    scored, found = study.scored, []
    for period, at in periods_of_test(study):
        errors, weights = face_errors(study)[at], study.weights(scored.rows[at])
        rmse = weighted.mean(squares(errors), weights) ** 0.5
        bias = weighted.mean(errors, weights) if errors.ndim == 1 else None
        score = None
        with suppress(UndefinedError):
            score = study.metric.on(scored.rows[at]).value(scored.actual[at], scored.predicted[at], weights)
        found.append(
            PeriodError(first=period.first, last=period.last, rows=len(at), rmse=rmse, bias=bias, score=score)
        )
    return tuple(found)


def periods_of_test(study: Study) -> Iterator[tuple[Period, Ints]]:
    """The test rows in periods of about equal size, each with its positions among them."""
    column, rows = time_column(study), study.scored.rows
    if column is None:
        raise CannotMeasureError("No column looks like a time; if one is, set `time`.")
    times = study.table.numbers(column)[rows]
    known = np.flatnonzero(~np.isnan(times))
    if not len(known):
        return
    band = equal_bands(times[known], int(np.clip(len(known) // _ROWS_A_PERIOD, 1, _MOST_PERIODS)))
    for index in range(band.max() + 1):
        at = known[band == index]
        yield describe_period(study, column, rows[at]), at
