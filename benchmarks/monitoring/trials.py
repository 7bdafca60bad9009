"""One trial of each kind on a case. Each gives rows of results."""

import numpy as np
import pandas as pd

import heldout
from benchmarks.monitoring.tables import ERRORS, case_of, drawn, ranks

PERIODS = 12
_MOST_NEW_ROWS = 3600
_TILT = 5  # the last row of a column is e to this power times as likely to come as the first


def monitored(case, new):
    settings = {"time": "period"} if "period" in new else {}
    return heldout.monitor(
        case.reference, new.drop(columns="y"), target="y", prediction="p", task=case.task, **settings
    )


def alarms(report):
    return [finding.rule for finding in report.findings if finding.is_alarm or finding.broken]


def with_periods(rows):
    return rows.assign(period=np.arange(len(rows)) * PERIODS // len(rows))


def shifted_rows(case, random, count=4):
    """New rows that lean to one end of a random input, with none beyond the reference's range."""
    numbers = case.reference[case.inputs].select_dtypes("number")
    pool = case.pool[
        ~((case.pool[numbers.columns] < numbers.min()) | (case.pool[numbers.columns] > numbers.max())).any(
            axis=1
        )
    ]
    for name in random.choice(case.inputs, count):
        weights = np.exp(random.choice([-_TILT, _TILT]) * ranks(pool[name]))
        yield drawn(pool, weights, min(_MOST_NEW_ROWS, len(pool) // 3), random)


def errors_of(report, metric):
    """The estimated error, and the ends of its interval."""
    found = None if report.outlook.withheld else report.outlook.estimates.get(metric)
    if found is None:
        return {"value": np.nan, "low": np.nan, "high": np.nan}
    if metric in {"auc", "accuracy"}:
        return {"value": 1 - found.value, "low": 1 - found.high, "high": 1 - found.low}
    return dict(found)


def estimate_rows(case, new, report):
    for metric in case.metrics if new.y.nunique() > 1 else ():
        truth, before = (ERRORS[metric](rows.y, rows.p) for rows in (new, case.reference))
        yield {
            "metric": metric,
            "truth": truth,
            "before": before,
            "alarms": alarms(report),
            **errors_of(report, metric),
        }


def shifts(case, random):
    for at, new in enumerate(shifted_rows(case, random)):
        yield from ({"shift": at, **row} for row in estimate_rows(case, new, monitored(case, new)))


def no_shift(case, random):
    for _ in range(2):
        new = with_periods(case.pool.sample(min(_MOST_NEW_ROWS, len(case.pool)), random_state=random))
        yield {"alarms": alarms(monitored(case, new))}


def _weights_for_a_rise(case, random):
    """A lean along one input that raises the pool's error by a quarter, and leaves a quarter of its rows in play."""
    pool, error = case.pool, ERRORS[case.metrics[0]]
    for name in random.permutation(case.inputs):
        for sign in (1, -1):
            for tilt in np.arange(0.5, 8, 0.1):
                weights = np.exp(sign * tilt * ranks(pool[name]))
                if error(pool.y, pool.p, weights) >= 1.25 * error(pool.y, pool.p):
                    return weights if weights.sum() ** 2 / (weights @ weights) > len(pool) / 4 else None
    return None


def rises(case, random):
    """In all new rows, and in the last three periods of twelve. Rows are drawn with replacement."""
    if (weights := _weights_for_a_rise(case, random)) is None:
        return
    count = min(_MOST_NEW_ROWS, len(case.pool))
    harder = case.pool.sample(count, replace=True, weights=weights, random_state=random)
    late = pd.concat([case.pool.sample(count * 3 // 4, random_state=random), harder[: count // 4]])
    for where, new in (("all rows", harder), ("the last quarter", with_periods(late))):
        yield {"where": where, "alarms": alarms(monitored(case, new))}


def _faults(case, random):
    """Each kind with a column that it can befall, and what it does to it."""
    numbers = [
        name
        for name in case.inputs
        if case.reference[name].dtype.kind in "if" and case.reference[name].nunique() > 12
    ]
    levels = [name for name in case.inputs if case.reference[name].dtype.kind not in "ifb"]

    def some(column, share):
        return random.random(len(column)) < share

    faults = {
        "missing": (case.inputs, None),
        "emptied": (case.inputs, lambda x: x.mask(some(x, random.choice([0.5, 1])))),
        "type": (numbers, lambda x: x.map(lambda value: f"{value} units", na_action="ignore")),
        "unit": (numbers, lambda x: x * random.choice([1000, 0.01, 2.20462, 1 / 2.54])),
        "levels": (levels, lambda x: x.mask(some(x, 0.2), "other kind")),
        "stuck": (numbers, lambda x: x.dropna().iloc[0]),
        "placeholder": (numbers, lambda x: x.mask(some(x, 0.1), random.choice([-999, -1, 999_999]))),
    }
    return {kind: (random.choice(names), spoil) for kind, (names, spoil) in faults.items() if names}


def feeds(case, random):
    for kind, (name, spoil) in _faults(case, random).items():
        new = case.pool.sample(min(1000, len(case.pool)), random_state=random)
        new = new.assign(**{name: spoil(new[name])}) if spoil else new.drop(columns=name)
        finding = next(each for each in monitored(case, new).findings if each.rule == "changed-inputs")
        yield {"kind": kind, "column": name, "caught": finding.is_alarm and name in finding.columns}


TRIALS = {"shifts": shifts, "no shift": no_shift, "rises": rises, "feeds": feeds}


def trial(job):
    source, seed, name = job
    labels = {"trial": name, "table": source.table, "part": source.part, "seed": seed}
    return [labels | row for row in TRIALS[name](case_of(source, seed), np.random.default_rng(seed))]
