"""Run: python -m benchmarks.monitoring [--seeds N] [--peer PYTHON], where that Python has NannyML."""

import argparse
import json
import subprocess
import tempfile
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.monitoring import peer
from benchmarks.monitoring.later import later_cases
from benchmarks.monitoring.tables import SOURCES, case_of
from benchmarks.monitoring.trials import TRIALS, estimate_rows, monitored, shifted_rows, trial


def _of_peer(python, cases):
    """Its figures for each key of `cases`, which holds a case and its new rows."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {key: Path(folder, f"{case.task}-{at}") for at, (key, (case, _)) in enumerate(cases.items())}
        for key, (case, new) in cases.items():
            case.reference.to_csv(paths[key].with_suffix(".reference"), index=False)
            new.to_csv(paths[key].with_suffix(".new"), index=False)
        subprocess.run(
            [python, "-W", "ignore", "-P", peer.__file__, folder], check=True, stdout=subprocess.DEVNULL
        )
        return {key: json.loads(path.with_suffix(".json").read_text()) for key, path in paths.items()}


def accuracy(rows):
    """An estimate that is withheld counts as a miss in both figures."""
    miss = (rows.value / rows.truth - 1).abs().fillna(np.inf)
    return f"{miss.median():.1%} | {((rows.low <= rows.truth) & (rows.truth <= rows.high)).mean():.0%}"


def _shifts(rows, theirs):
    print("| Metric | Tables | Runs | Median miss | Covered | NannyML: miss | Covered | No estimate: miss |")
    for (metric, part), own in rows.groupby(["metric", "part"], sort=False):
        found = [
            theirs.get(key, {}).get(metric) for key in zip(own.table, own.seed, own["shift"], strict=True)
        ]
        peers = accuracy(pd.DataFrame(found).assign(truth=own.truth.to_numpy())) if all(found) else " | "
        unchanged = (own.before / own.truth - 1).abs().median()
        print(f"| {metric} | {part} | {len(own)} | {accuracy(own)} | {peers} | {unchanged:.1%} |")


def _later(python):
    cases = {name: (case, case.pool) for name, case in later_cases()}
    theirs = _of_peer(python, cases) if python else {}
    for name, (case, new) in cases.items():
        for row in estimate_rows(case, new, monitored(case, new)):
            figures = "{metric}: {before:.4g} before, {truth:.4g} true, {value:.4g} ({low:.4g} to {high:.4g}); {alarms}"
            print(
                name,
                figures.format(**row),
                "NannyML:",
                theirs.get(name, {}).get(row["metric"], {}).get("value"),
            )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--peer")
    options = parser.parse_args()
    runs = [(source, seed) for source in SOURCES for seed in range(options.seeds)]
    with get_context("spawn").Pool() as pool:
        found = pool.map(trial, [(*run, name) for run in runs for name in TRIALS], 1)
    rows = pd.DataFrame([row for trial in found for row in trial])
    trials = dict(iter(rows.groupby("trial")))
    for name, by in (("no shift", ["part"]), ("rises", ["where", "part"])):
        print(
            name,
            trials[name].assign(alarm=trials[name].alarms.map(bool)).groupby(by).alarm.agg(["sum", "size"]),
            sep="\n",
        )
    print(trials["feeds"].groupby(["kind", "part"]).caught.agg(["sum", "size"]))
    print(trials["feeds"].query("caught == False")[["table", "seed", "kind", "column"]])
    first = trials["shifts"].query("metric in ('rmse', 'brier')")
    print(
        "Broken feeds claimed under mere shifts:",
        first.alarms.map(lambda each: "changed-inputs" in each).sum(),
        "of",
        len(first),
    )
    cases = {}
    for source, seed in runs if options.peer else ():
        case = case_of(source, seed)
        shifted = enumerate(shifted_rows(case, np.random.default_rng(seed)))
        cases |= {(source.table, seed, at): (case, new) for at, new in shifted if new.y.nunique() > 1}
    _shifts(trials["shifts"], _of_peer(options.peer, cases) if cases else {})
    _later(options.peer)


if __name__ == "__main__":
    main()
