"""Series that nobody declared, in a table that has a `time`."""

from itertools import combinations

import numpy as np

from heldout.measure.once import once
from heldout.measure.past import Past
from heldout.measure.study import Study
from heldout.schema.forecast import Panel
from heldout.split.steps import Step
from heldout.split.timeline import Timeline, series_codes, timeline_of
from heldout.tables.table import numbered

_ROWS_GLANCED_AT = 5000
_FEWEST_STEPS = 4  # of an average series
_DISTINCT = 0.99
_LEAST_FILLED = 0.2  # of all pairs of a series and a time
_MOST_PAIRED = 8


@once
def measure_panel(study: Study) -> Panel | None:
    """The fewest columns that, with the time, tell the rows apart."""
    time, table = study.settings.time, study.table
    if not time or study.whole or study.settings.series or study.strata is not None:
        return None
    times = table.numbers(time)
    moments = len(np.unique(times))
    if moments < _FEWEST_STEPS or moments >= _DISTINCT * len(table):
        return None
    latest = np.flatnonzero(times >= np.sort(times)[-min(len(times), _ROWS_GLANCED_AT)])
    names = [name for name in study.descriptive if name != time and table.types[name] != "time"]
    levels = {name: table.column(name).gather(latest).n_unique() for name in names}
    names = sorted(
        (name for name in names if 1 < levels[name] <= len(table) / _FEWEST_STEPS),
        key=lambda name: (name not in study.settings.same, table.types[name] == "number", levels[name]),
    )
    labels = [name for name in names if _is_label(study, name)]
    for columns in (*((name,) for name in labels), *combinations(labels[:_MOST_PAIRED], 2)):
        cells = numbered(table.frame, [time, *columns])
        if cells[latest].n_unique() >= _DISTINCT * len(latest) and cells.n_unique() >= _DISTINCT * len(table):
            count = int(series_codes(table, columns).max()) + 1
            if max(_FEWEST_STEPS, _LEAST_FILLED * moments) * count <= len(table):
                return Panel(columns=columns, series=count)
    return None


def _is_label(study: Study, name: str) -> bool:
    return study.table.types[name] != "number" or not np.any(
        study.table.numbers(name)[:_ROWS_GLANCED_AT] % 1 > 0
    )


@once
def likely_past(study: Study) -> Past | None:
    """That of a declared forecast, or else of the series that were found, or else of all rows in the order of time."""
    if study.past or not study.settings.time or study.whole or study.strata is not None:
        return study.past
    table, times = study.table, study.table.numbers(study.settings.time)
    if (panel := measure_panel(study)) or len(np.unique(times)) >= _DISTINCT * len(times):
        line = timeline_of(
            table, study.settings.model_copy(update={"series": panel.columns if panel else ()})
        )
    else:
        steps = np.argsort(np.argsort(times, kind="stable"))
        line = Timeline(0 * steps, steps, 0 * steps + 1, Step(1, None, np.asarray, ()))
    return Past(line, study.actual, study.planned)
