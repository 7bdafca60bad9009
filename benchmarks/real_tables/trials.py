"""One audit of one table, held against the truth."""

from contextlib import nullcontext
from dataclasses import dataclass, replace

import pandas as pd

import heldout
from benchmarks.real_tables.borne_out import is_borne_out
from benchmarks.real_tables.cases import Case, load
from benchmarks.real_tables.refits import CACHE, Refits, pipeline
from benchmarks.stages import only_stages_of

LEAK_RULES = (
    "twins-across-split",
    "neighbours-across-split",
    "future-in-train",
    "target-leak",
    "inflated-score",
)
AUDITED_WHOLE = ("plain", "small")
CLOSE = 0.2


@dataclass(frozen=True)
class Alarm:
    rule: str
    status: str  # warn, fail or broken
    columns: tuple[str, ...]  # by their true names
    is_borne_out: bool = False

    @property
    def accuses(self):
        return self.rule in LEAK_RULES and self.status != "broken"

    def __str__(self):
        return f"{self.status} {self.rule}" + (f" ({', '.join(self.columns)})" if self.columns else "")


@dataclass(frozen=True)
class Trial:
    case: Case
    model: str
    hidden: bool
    seed: int
    alarms: tuple[Alarm, ...]
    # The rest is for a table in which something leaks or recurs.
    inflation: float | None = None  # how far the honest refit's error is above that under random folds
    honest: float | None = None  # the audit's figure for the right column
    refit: float | None = None  # scikit-learn's figure for the same thing

    @property
    def is_named(self):
        return any(alarm.accuses and _is_right(self.case, alarm) for alarm in self.alarms)

    @property
    def is_close(self):
        return self.is_named and self.honest is not None and abs(self.honest / self.refit - 1) <= CLOSE

    @property
    def accuses(self):
        return any(alarm.accuses for alarm in self.alarms)

    @property
    def fails_for_a_leak(self):
        return any(alarm.accuses and alarm.status == "fail" for alarm in self.alarms)

    @property
    def unfounded(self):
        doubted = [alarm for alarm in self.alarms if not alarm.is_borne_out]
        return [alarm for alarm in doubted if not (alarm.accuses and _is_right(self.case, alarm))]


def run(case, model, hidden, seed, cache=CACHE):
    table, refits = load(case, hidden=hidden), Refits(load(case), model, cache)
    is_whole = case.truth in AUDITED_WHOLE
    try:
        with nullcontext() if is_whole else only_stages_of(*LEAK_RULES):
            spec = pipeline(case.task) if model == "pipeline" else model
            report = heldout.audit(
                table.frame, target=table.target, task=case.task, model=spec, seed=seed, repeats=3
            )
    except Exception as error:  # a miss like any other, and no reason to lose the other audits
        trial = Trial(case, model, hidden, seed, (Alarm(type(error).__name__, "broken", ()),))
        return trial if is_whole else _with_figures(trial, (), refits, table.names)
    alarms = tuple(
        Alarm(
            finding.rule,
            "broken" if finding.broken else finding.status,
            _true(finding.columns, table.names),
            is_whole and is_borne_out(finding, report, refits, table.names),
        )
        for finding in report.findings
        if (finding.is_alarm or finding.broken) and (is_whole or finding.rule in LEAK_RULES)
    )
    trial = Trial(case, model, hidden, seed, alarms)
    return trial if is_whole else _with_figures(trial, report.inflation, refits, table.names)


def _with_figures(trial, entries, refits, names):
    case = trial.case
    truth = refits.score(_honest_errors(case, refits, case.columns))
    trial = replace(trial, inflation=truth / refits.score(refits.random()) - 1, refit=truth)
    for entry in entries:
        columns = _true(entry.columns, names)
        if _fits_kind(case, entry.kind) and (case.truth == "copies" or _holds(case, columns)):
            if case.truth == "leak":
                columns = tuple(sorted({*columns, *_true(entry.without, names)}))
            return replace(
                trial, honest=entry.honest, refit=refits.score(_honest_errors(case, refits, columns))
            )
    return trial


def _honest_errors(case, refits, columns):
    """Without these columns, on new values of them, or on later rows."""
    if case.truth == "leak":
        return refits.random(without=columns)
    if case.truth == "time":
        return refits.later()
    if set(case.columns) <= set(columns):
        return refits.grouped(refits.table.key)
    other = next(name for name in columns if name in case.also)
    return refits.grouped(pd.factorize(refits.table.frame[other])[0])


def _fits_kind(case, route):
    things = ["entity", "harmless"]
    truths = {"time": ["time"], "columns": ["leak"], "copies": ["copies", *things]}
    return case.truth in truths.get(route, things)


def _is_right(case, alarm):
    if case.columns:
        return _holds(case, alarm.columns)
    # Copies and the order of the rows have no name, so only the rule tells that they were found.
    return (case.truth, alarm.rule) in {("time", "future-in-train"), ("copies", "twins-across-split")}


def _holds(case, columns):
    enough = any if case.truth == "leak" else all
    return enough(name in columns for name in case.columns) or any(name in columns for name in case.also)


def _true(columns, names):
    return tuple(names.get(name, name) for name in columns)
