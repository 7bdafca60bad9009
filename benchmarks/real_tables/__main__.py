"""How often an audit is right on real tables: python -m benchmarks.real_tables [--part all] [--task classification]

The tables are listed in tables.tsv and classes.tsv. docs/calibration.md explains the method.
"""

import argparse
from itertools import product

from joblib import Parallel, delayed

from benchmarks.real_tables import figures, trials
from benchmarks.real_tables.cases import CASES, LISTS
from benchmarks.real_tables.refits import CACHE, MODELS

NAMES = {"shown": [False], "hidden": [True], "both": [False, True]}
SEEDS = {"regression": 3, "classification": 1}


def parse():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_tables", description=__doc__)
    parser.add_argument("--task", choices=LISTS, help="only its tables")
    parser.add_argument("--seeds", type=int, help="audits of each table: 3 for regression, 1 for classes")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--part", choices=["tried", "set-aside", "all"], default="tried")
    parser.add_argument("--names", choices=NAMES, default="both", help="hidden ones are c0, c1, ...")
    parser.add_argument("--only", nargs="+", default=[""], help="only tables with such text in their name")
    parser.add_argument("--kinds", nargs="+", choices=sorted({case.truth for case in CASES}))
    parser.add_argument("--model", choices=MODELS, default="pipeline", help="plain tables get linear too")
    parser.add_argument("--jobs", type=int, default=-1, help="processes; by default one for each core")
    parser.add_argument("--cache", default=CACHE, help="the folder that keeps scikit-learn's refits")
    parser.add_argument("--verbose", action="store_true", help="print a line for each audit")
    return parser.parse_args()


def planned(options):
    for case in CASES:
        seeds = range(options.first_seed, options.first_seed + (options.seeds or SEEDS[case.task]))
        is_wanted = case.truth in (options.kinds or [case.truth]) and options.part in (case.part, "all")
        if (
            is_wanted
            and options.task in (None, case.task)
            and any(text in case.table for text in options.only)
        ):
            models = ["linear", options.model] if case.truth in trials.AUDITED_WHOLE else [options.model]
            yield from product([case], dict.fromkeys(models), NAMES[options.names], seeds)


def main():
    options, done = parse(), []
    audits = [delayed(trials.run)(*audit, options.cache) for audit in planned(options)]
    if not audits:
        raise SystemExit("No table fits these options. Those set aside need --part.")
    for trial in Parallel(options.jobs, return_as="generator")(audits):
        done.append(trial)
        if options.verbose:
            print(figures.line(trial), flush=True)
    for task in LISTS:
        if some := [trial for trial in done if trial.case.task == task]:
            print(f"\n## {task.capitalize()}\n\n{figures.markdown(some)}")


if __name__ == "__main__":
    main()
