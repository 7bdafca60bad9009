"""How often an audit raises a false alarm, and how often it names a planted fault.

python -m benchmarks.calibration [--runs 100] [--only TEXT ...]
"""

import argparse
from collections import Counter
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed

import heldout
from benchmarks import exposure
from heldout.api.kinds import every_rule
from heldout.tasks.regression import stages as job
from tests.simulated.audits import FAULTS, SOUND, false_alarms, faulty

RULES = every_rule()


def detection(name, strength, seed):
    """The right rule's status, and the honest RMSE over the reported one. Only what the rule reads is measured."""
    rule = FAULTS[name].rule
    table, settings = faulty(name, strength, seed)
    stages = [
        stage
        for stage in job.STAGES
        if stage.field
        in {*RULES[rule].needs, *RULES[rule].reads, "metrics", "baselines", "errors", "inflation"}
    ]
    with patch.object(job, "STAGES", stages):
        report = heldout.audit(table, target="y", repeats=5, **settings)
    (finding,) = (finding for finding in report.findings if finding.rule == rule)
    if RULES[rule].question == "honest":
        return finding.status, next((found.honest / found.reported for found in report.inflation), np.nan)
    if rule in ("contradicts-expectation", "no-better-than-baseline"):  # not faults of the score's size
        return finding.status, np.nan
    # The planted noise of 1 is what the RMSE would be without the fault.
    return finding.status, report.metrics["rmse"].value


def main(seeds, wanted, pool):
    print("| Sound case | Any alarm | `fail` | Rules |\n|---|--:|--:|---|")
    every = []
    for name in filter(wanted, SOUND):
        runs = pool(delayed(false_alarms)(name, seed) for seed in seeds)
        rules = ", ".join(
            f"{rule} {count}" for rule, count in Counter(r for run in runs for r in run).most_common()
        )
        print(f"| {name} | {_rates(runs)} | {rules} |", flush=True)
        every += runs
    print(f"| **All** | {_rates(every, 1)} | |\n" if every else "")
    print("| Fault | Rule | Strength | RMSE moves | Named | A `note` |\n|---|---|---|--:|--:|--:|")
    for name in filter(wanted, FAULTS):
        rule, meaning, strengths, _ = FAULTS[name]
        for strength in strengths:
            statuses, ratios = zip(
                *pool(delayed(detection)(name, strength, seed) for seed in seeds), strict=True
            )
            known = [ratio for ratio in ratios if not np.isnan(ratio)]
            moved = (
                "" if not known else "over 100%" if np.median(known) > 2 else f"{np.median(known) - 1:z.0%}"
            )
            named, noted = (np.isin(statuses, kinds).mean() for kinds in (["warn", "fail"], ["note"]))
            print(
                f"| {name} | `{rule}` | {strength} ({meaning}) | {moved} | {named:.0%} | {noted:.0%} |",
                flush=True,
            )


def _rates(runs, decimals=0):
    shares = np.mean([(bool(run), "fail" in run.values()) for run in runs], axis=0)
    return " | ".join(f"{share:.{decimals}%}" for share in shares)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", default=[""], help="only cases with such text in their name")
    options = parser.parse_args()
    with Parallel(n_jobs=-1) as parallel:
        seeds = range(options.first_seed, options.first_seed + options.runs)
        if options.only != ["trained-on-test"]:
            main(seeds, lambda name: any(text in name for text in options.only), parallel)
        if options.only in ([""], ["trained-on-test"]):
            exposure.main(parallel, seeds[:3])
