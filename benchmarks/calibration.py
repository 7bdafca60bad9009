"""How often an audit raises a false alarm, and how often it names a planted fault.

python -m benchmarks.calibration [--runs 10] [--fault-runs 5] [--task TASK] [--only TEXT ...]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

import heldout
from benchmarks import class_fault_sizes, fault_sizes
from benchmarks.real_tables.figures import share
from benchmarks.stages import only_stages_of
from tests.simulated import audits, class_audits

LARGE = 0.2
SIZED_RUNS = 3
ONLY_NOTES = {"doubtful-labels"}  # It never raises an alarm, so its note names the fault.


class Suite(NamedTuple):
    cases: ModuleType
    size: Callable
    score: str


SUITES = {
    "regression": Suite(audits, fault_sizes.size, "RMSE"),
    "classification": Suite(class_audits, class_fault_sizes.size, "Brier score"),
}


def outcome(task, name, strength, seed):
    """Whether the fault is named, noted or missed. Only what its rule reads is measured."""
    cases = SUITES[task].cases
    rule, planted = cases.EVERY_FAULT[name].rule, cases.faulty(name, strength, seed)
    with only_stages_of(rule, also=("errors", "inflation")):
        report = heldout.audit(planted.table, target="y", repeats=5, **planted.settings)
    for found in report.findings:
        if found.rule == rule and not found.broken:
            if found.is_alarm and (not planted.columns or set(planted.columns) & set(found.columns)):
                return "named"
            if found.status == "note":
                return "named" if rule in ONLY_NOTES else "note"
    return "missed"


def size(task, name, strength, seed):
    suite = SUITES[task]
    return suite.size(suite.cases.EVERY_FAULT[name].rule, suite.cases.faulty(name, strength, seed))


def sound_table(task, wanted, seeds, pool):
    known = SUITES[task].cases

    def measured(cases):
        names = list(filter(wanted, cases))
        runs = iter(pool(delayed(known.false_alarms)(name, seed) for name in names for seed in seeds))
        return {name: [next(runs) for _ in seeds] for name in names}

    rows = measured(known.SOUND | known.LOOK_ALIKES)
    if rows:
        rows["**All of these**"] = [run for runs in rows.values() for run in runs]
    yield "| Sound case | Any alarm | `fail` | Rules |\n|---|--:|--:|---|"
    for name, runs in (rows | measured(known.DOUBTFUL)).items():
        rules = Counter(rule for run in runs for rule in run).most_common()
        alarms, fails = share([bool(run) for run in runs]), share(["fail" in run.values() for run in runs])
        yield f"| {name} | {alarms} | {fails} | {', '.join(f'{rule} {count}' for rule, count in rules)} |"


def fault_table(task, wanted, seeds, pool):
    faults, score = SUITES[task].cases.EVERY_FAULT, SUITES[task].score
    cases = [(name, strength) for name in filter(wanted, faults) for strength in faults[name].strengths]
    sizes = iter(pool(delayed(size)(task, *case, seed) for case in cases for seed in seeds[:SIZED_RUNS]))
    outcomes = iter(pool(delayed(outcome)(task, *case, seed) for case in cases for seed in seeds))
    large = []
    yield f"| Fault | Rule | Strength | {score} moves | Named | A `note` |\n|---|---|---|--:|--:|--:|"
    for name, strength in cases:
        fault, sized = faults[name], [next(sizes) for _ in seeds[:SIZED_RUNS]]
        moved, runs = None if None in sized else round(np.median(sized), 2), [next(outcomes) for _ in seeds]
        large += runs if moved and moved >= LARGE else []
        yield f"| {name} | `{fault.rule}` | {strength} ({fault.meaning}) | {_moved(moved)} | {_rates(runs)} |"
    yield f"| **All that move it by {LARGE:.0%} or more** | | | | {_rates(large)} |"


def _moved(size):
    if size is None:
        return ""
    return "over 10 times" if size > 9 else f"{size:z.0%}"


def _rates(runs):
    return " | ".join(share([run == kind for run in runs]) for kind in ("named", "note"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10, help="of each sound case")
    parser.add_argument("--fault-runs", type=int, default=5, help="of each strength of each fault")
    parser.add_argument("--task", choices=SUITES, help="by default both")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="only cases with such text in their name")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one for each core")
    options = parser.parse_args()

    def wanted(name):
        return any(text in name for text in options.only)

    with Parallel(options.jobs) as pool:
        for task in [options.task] if options.task else SUITES:
            for table, runs in ((sound_table, options.runs), (fault_table, options.fault_runs)):
                if seeds := range(options.first_seed, options.first_seed + runs):
                    print(*table(task, wanted, seeds, pool), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
