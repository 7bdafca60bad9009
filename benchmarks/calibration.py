"""How often an audit raises a false alarm, and how often it names a planted fault.

python -m benchmarks.calibration [--runs 10] [--fault-runs 5] [--only TEXT ...]
"""

import argparse
from collections import Counter

import numpy as np
from joblib import Parallel, delayed

import heldout
from benchmarks import fault_sizes
from benchmarks.real_tables.figures import share
from benchmarks.stages import only_stages_of
from tests.simulated.audits import DOUBTFUL, EVERY_FAULT, LOOK_ALIKES, SOUND, false_alarms, faulty

LARGE = 0.2
SIZED_RUNS = 3


def outcome(name, strength, seed):
    """Whether the fault is named, noted or missed. Only what its rule reads is measured."""
    rule, planted = EVERY_FAULT[name].rule, faulty(name, strength, seed)
    with only_stages_of(rule, also=("errors", "inflation")):
        report = heldout.audit(planted.table, target="y", repeats=5, **planted.settings)
    for found in report.findings:
        if found.rule == rule and not found.broken:
            if found.is_alarm and (not planted.columns or set(planted.columns) & set(found.columns)):
                return "named"
            if found.status == "note":
                return "note"
    return "missed"


def size(name, strength, seed):
    return fault_sizes.size(EVERY_FAULT[name].rule, faulty(name, strength, seed))


def sound_table(wanted, seeds, pool):
    def measured(cases):
        names = list(filter(wanted, cases))
        runs = iter(pool(delayed(false_alarms)(name, seed) for name in names for seed in seeds))
        return {name: [next(runs) for _ in seeds] for name in names}

    rows = measured(SOUND | LOOK_ALIKES)
    if rows:
        rows["**All of these**"] = [run for runs in rows.values() for run in runs]
    yield "| Sound case | Any alarm | `fail` | Rules |\n|---|--:|--:|---|"
    for name, runs in (rows | measured(DOUBTFUL)).items():
        rules = Counter(rule for run in runs for rule in run).most_common()
        alarms, fails = share([bool(run) for run in runs]), share(["fail" in run.values() for run in runs])
        yield f"| {name} | {alarms} | {fails} | {', '.join(f'{rule} {count}' for rule, count in rules)} |"


def fault_table(wanted, seeds, pool):
    cases = [
        (name, strength) for name in filter(wanted, EVERY_FAULT) for strength in EVERY_FAULT[name].strengths
    ]
    sizes = iter(pool(delayed(size)(*case, seed) for case in cases for seed in seeds[:SIZED_RUNS]))
    outcomes = iter(pool(delayed(outcome)(*case, seed) for case in cases for seed in seeds))
    large = []
    yield "| Fault | Rule | Strength | RMSE moves | Named | A `note` |\n|---|---|---|--:|--:|--:|"
    for name, strength in cases:
        fault, sized = EVERY_FAULT[name], [next(sizes) for _ in seeds[:SIZED_RUNS]]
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
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="only cases with such text in their name")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one for each core")
    options = parser.parse_args()

    def wanted(name):
        return any(text in name for text in options.only)

    with Parallel(options.jobs) as pool:
        for table, runs in ((sound_table, options.runs), (fault_table, options.fault_runs)):
            if seeds := range(options.first_seed, options.first_seed + runs):
                print(*table(wanted, seeds, pool), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
