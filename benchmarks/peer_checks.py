"""Which planted faults heldout, skore, deepchecks and Evidently name, and what they say of a sound model.

python -m benchmarks.peer_checks [--peers FOLDER] [--seeds N] [--tools NAME ...]

Each peer is installed by uv into an environment of its own, and there runs this same module. So nothing but NumPy,
pandas and scikit-learn is imported at the top. docs/peers.md gives the method and the result.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline

# deepchecks and Evidently do not work with the newest releases of their own dependencies.
INSTALL = {
    "skore": ["skore==0.28.0", "pandas"],
    "deepchecks": [
        "deepchecks==0.19.1",
        *("scikit-learn<1.4", "numpy<2", "pandas<2.3", "setuptools<81", "category-encoders<2.7", "plotly<6"),
    ],
    "evidently": ["evidently==0.7.23", "pandas<3"],
}
QUIET = {
    "DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY": "True",
    "DISABLE_LATEST_VERSION_CHECK": "True",
    "DO_NOT_TRACK": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
TABLES = ("cars", "churn", "simulated")
CASES = {
    "column": "A column gives the answer away",
    "copies": "Test rows are copied into training",
    "customers": "The same customers are on both sides",
    "customers-untold": "The same, and the tool is not told which column is the customer",
    "customers-later": "The same, told, with every test row later than training",
    "future": "Training rows come after test rows",
    "exposed": "The model was fitted on the test rows too",
    "shift": "An input has shifted in the test rows (no leak)",
}
SOUND = ("sound", "sound-untold")
UNDATED = ("sound-untold", "customers", "customers-untold")

# The checks that name each fault. Any alarm from one of them counts, whichever column it is about.
# A tool is not run on a fault that it has no check for.
NAMES = {
    "heldout": {
        "column": {"target-leak"},
        "copies": {"twins-across-split"},
        "customers": {"twins-across-split"},
        "future": {"future-in-train"},
        "exposed": {"trained-on-test"},
        "shift": {"drift", "extrapolation"},
    },
    "skore": {"column": {"Golden feature"}, "future": {"Train-test overlap in time series"}},
    "deepchecks": {
        "column": {"FeatureLabelCorrelation"},
        "copies": {"TrainTestSamplesMix"},
        "customers": {
            "IndexTrainTestLeakage",
            "TrainTestSamplesMix",
            "IdentifierLabelCorrelation",
            "FeatureLabelCorrelation",
        },
        "future": {"DateTrainTestLeakageOverlap", "DateTrainTestLeakageDuplicates"},
        "shift": {"FeatureDrift", "MultivariateDrift"},
    },
    "evidently": {"shift": {"ValueDrift", "DriftedColumnsCount"}},
}


def base_table(name, random):
    """Up to 800 rows of numbers in random order, with the target in `y`."""
    import heldout

    if name == "simulated":
        x = random.normal(size=(5, 800))
        y = x[0] + x[1] + np.sin(2 * x[2]) + 0.5 * x[3] * x[4] + random.normal(0, 0.7, 800)
        return pd.DataFrame({**{f"x{at}": column for at, column in enumerate(x)}, "y": y})
    if name == "cars":
        table = heldout.datasets.cars().drop("car name", "model year").rename({"mpg": "y"}).to_pandas()
    else:
        table = heldout.datasets.churn().rename({"churn": "y"}).to_pandas()
        table = table.apply(lambda it: it if pd.api.types.is_numeric_dtype(it) else (it == "yes").astype(int))
    return table.iloc[random.permutation(len(table))[:800]].reset_index(drop=True)


def plant(name, case, seed):
    """The table with its fault. The last quarter of the rows is the test."""
    random = np.random.default_rng([seed, *case.encode()])
    table = base_table(name, random)
    rows, cut = len(table), len(table) * 3 // 4
    measures = [column for column in table if table[column].nunique() > 20]
    customers, days = random.permutation(rows), np.arange(rows)
    if case == "column":
        table["z"] = table["y"] + random.normal(0, 0.05 * table["y"].std(), rows)
    elif case == "copies":
        copied = (rows - cut) // 2
        table.iloc[random.choice(cut, copied, replace=False)] = table.iloc[-copied:].to_numpy()
    elif case.startswith("customers"):
        customers = customers // 4
        table = table.iloc[customers].reset_index(drop=True)
        table[measures] += random.normal(0, 0.1 * table[measures].std(), (rows, len(measures)))
    elif case == "future":
        days = random.permutation(rows)
    elif case == "shift":
        inputs = table[measures].drop(columns="y", errors="ignore")
        strongest = inputs[inputs.corrwith(table["y"]).abs().idxmax()]
        order = np.argsort((strongest + random.normal(0, strongest.std(), rows)).to_numpy())
        table = table.iloc[[*random.permutation(order[:cut]), *random.permutation(order[cut:])]]
    table = table.assign(customer=[f"c{number:04}" for number in customers])
    return table if case in UNDATED else table.assign(date=np.datetime64("2022-01-01") + days)


def fault_of(case):
    return case.partition("-")[0]


class Trial:
    """What every tool is given: both sides of the split, the fitted model, and what the columns are."""

    def __init__(self, path):
        name, case, seed = path.stem.split("_")
        self.fault = fault_of(case)
        self.date = None if case in UNDATED else "date"
        table = pd.read_csv(path, parse_dates=[self.date] if self.date else None)
        cut = len(table) * 3 // 4
        self.train, self.test = table[:cut], table[cut:]
        self.inputs = [column for column in table if column not in ("y", "customer", "date")]
        self.customer = None if case.endswith("untold") else "customer"
        self.has_classes = name == "churn"
        forest = RandomForestClassifier if self.has_classes else RandomForestRegressor
        columns = make_column_transformer(("passthrough", self.inputs), verbose_feature_names_out=False)
        self.model = make_pipeline(columns, forest(20, min_samples_leaf=3, random_state=int(seed)))
        seen = table if case == "exposed" else self.train
        self.model.fit(seen.drop(columns="y"), seen["y"])


# Each of these gives the checks that raised an alarm, and those that broke.


def ask_heldout(trial):
    import heldout

    roles = {"target": "y", "time": trial.date, "same": [trial.customer] if trial.customer else []}
    report = heldout.audit(trial.train, test=trial.test, model=trial.model, **roles)
    return [it.rule for it in report.findings if it.status in ("warn", "fail")], list(report.broken)


def ask_skore(trial):
    import skore

    report = skore.EstimatorReport(
        clone(trial.model),  # It takes training rows only with an unfitted model.
        X_train=trial.train.drop(columns="y"),
        y_train=trial.train["y"],
        X_test=trial.test.drop(columns="y"),
        y_test=trial.test["y"],
        pos_label=1 if trial.has_classes else None,
    )
    checks = report.checks.summarize().frame()
    # Its check for a leaking column is only ever a tip. Its other tips are advice, like heldout's notes.
    alarms = (checks.section == "issue") | ((checks.section == "tip") & (checks.title == "Golden feature"))
    return list(checks.title[alarms]), []


def ask_deepchecks(trial):
    from deepchecks.core import CheckFailure
    from deepchecks.core.errors import DeepchecksBaseError
    from deepchecks.tabular import Dataset, Suite
    from deepchecks.tabular.suites import full_suite

    roles = {"label": "y", "datetime_name": trial.date, "index_name": trial.customer}
    roles["label_type"] = "binary" if trial.has_classes else "regression"
    train = Dataset(trial.train, **roles)
    test = Dataset(trial.test, cat_features=train.cat_features, **roles)
    # The whole suite is slow, and its checks are independent. So a fault gets only those that would count.
    suite, wanted = full_suite(), NAMES["deepchecks"].get(trial.fault)
    if wanted:
        suite = Suite("Part", *(it for it in suite.checks.values() if type(it).__name__ in wanted))
    result = suite.run(train, test, trial.model)
    # It raises an error of its own for a check that does not apply.
    failures = (it for it in result.results if isinstance(it, CheckFailure))
    broken = [it for it in failures if not isinstance(it.exception, DeepchecksBaseError)]
    return [[type(it.check).__name__ for it in some] for some in (result.get_not_passed_checks(), broken)]


def ask_evidently(trial):
    from evidently import BinaryClassification, DataDefinition, Dataset, Regression, Report, presets

    if trial.has_classes:
        task = {"classification": [BinaryClassification(target="y", prediction_probas="predicted")]}
        quality, predict = presets.ClassificationPreset(), lambda x: trial.model.predict_proba(x)[:, 1]
    else:
        task = {"regression": [Regression(target="y", prediction="predicted")]}
        quality, predict = presets.RegressionPreset(), trial.model.predict
    roles = DataDefinition(id_column=trial.customer, timestamp=trial.date, **task)
    test, train = (
        Dataset.from_pandas(side.assign(predicted=predict(side)), data_definition=roles)
        for side in (trial.test, trial.train)
    )
    report = Report([presets.DataSummaryPreset(), presets.DataDriftPreset(), quality], include_tests=True)
    tests = report.run(test, train).dict()["tests"]
    kinds = [(it["metric_config"]["params"]["type"].rpartition(":")[2], it["status"]) for it in tests]
    return [[kind for kind, status in kinds if status in some] for some in (("FAIL", "WARNING"), ("ERROR",))]


ASK = {"heldout": ask_heldout, "skore": ask_skore, "deepchecks": ask_deepchecks, "evidently": ask_evidently}


def work(tool, folder):
    faults = {"sound", *NAMES[tool]}
    paths = (path for path in sorted(folder.glob("*.csv")) if fault_of(path.stem.split("_")[1]) in faults)
    found = {path.stem: ASK[tool](Trial(path)) for path in paths}
    (folder / f"{tool}.json").write_text(json.dumps({"version": version(tool), "trials": found}))


def python_of(tool, peers):
    if tool == "heldout":
        return sys.executable
    python, uv = peers.absolute() / tool / "bin" / "python", [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, peers / tool], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, *INSTALL[tool]], check=True)
    return python


def result_of(tool, peers, folder):
    command = [python_of(tool, peers), "-m", __spec__.name, "--work", tool, folder]
    done = subprocess.run(command, env=os.environ | QUIET, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return json.loads((folder / f"{tool}.json").read_text())


def alarms_in(result, *cases):
    return [set(alarms) for name, (alarms, _) in result["trials"].items() if name.split("_")[1] in cases]


def count(runs, checks=None):
    return f"{sum(bool(run if checks is None else run & checks) for run in runs)} of {len(runs)}"


def column_of(tool, result):
    names, sound = NAMES[tool], alarms_in(result, *SOUND)
    leaks = set().union(*(checks for case, checks in names.items() if case != "shift"))
    cells = {}
    for case, label in CASES.items():
        checks = names.get(fault_of(case))
        cells[label] = count(alarms_in(result, case), checks) if checks else "no check"
    return cells | {
        "Sound: accused of a leak": count(sound, leaks) if leaks else "no check",
        "Sound: said to have shifted": count(sound, names["shift"]) if "shift" in names else "no check",
        "Sound: any alarm": count(sound),
    }


def show(results):
    columns = [column_of(tool, result) for tool, result in results.items()]
    print("| Case |", " | ".join(f"{tool} {result['version']}" for tool, result in results.items()), "|")
    print("|---|" + "--:|" * len(results))
    for label in columns[0]:
        print(f"| {label} |", " | ".join(column[label] for column in columns), "|")
    for tool, result in results.items():
        sound = Counter(check for run in alarms_in(result, *SOUND) for check in run)
        broken = Counter(check for _, checks in result["trials"].values() for check in set(checks))
        print(f"\n{tool}, alarms on sound runs: {dict(sound.most_common())}; broken checks: {dict(broken)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path(".venv-peer-checks"), help="the environments")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--tools", nargs="+", choices=ASK, default=list(ASK))
    parser.add_argument("--keep", type=Path, help="an empty folder for the tables and each run's alarms")
    parser.add_argument("--work", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.work:
        return work(options.work[0], Path(options.work[1]))
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for name in TABLES:
            for case in (*SOUND, *CASES):
                for seed in range(options.seeds):
                    plant(name, case, seed).to_csv(folder / f"{name}_{case}_{seed}.csv", index=False)
        with ThreadPoolExecutor(2) as pool:
            results = pool.map(lambda tool: result_of(tool, options.peers, folder), options.tools)
            return show(dict(zip(options.tools, results, strict=True)))


if __name__ == "__main__":
    main()
