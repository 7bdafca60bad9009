"""Logs of made-up scripts in which the number of every row is known, to hold `Lineage` against."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

from heldout.scripts.rows import Lineage
from heldout.tracing.log import Fit, Line, Log, Read, Snapshot, Split, Use


def snap(data):
    return data if isinstance(data, Snapshot) else Snapshot(data, data.shape[0])


@dataclass
class Script:
    log: Log = field(default_factory=Log)

    def _add(self, kind, **known):
        turn = len(self.log.events)
        self.log.events.append(kind(line=Line("train.py", turn + 1), turn=turn, name=kind.__name__, **known))
        return self.log.events[-1]

    def read(self, table, target=None):
        return self._add(Read, table=snap(table), target=None if target is None else snap(target))

    def split(self, given, *folds):
        return self._add(Split, given=tuple(map(snap, given)), folds=list(folds))

    def fit(self, inputs, target=None):
        target = None if target is None else snap(target)
        return self._add(Fit, role="model", estimator=None, inputs=snap(inputs), target=target)

    def step(self, estimator, inputs, target=None):
        output = estimator.fit_transform(snap(inputs).data, target)
        return self._add(Fit, role="step", estimator=estimator, inputs=snap(inputs), output=snap(output))

    def transform(self, fit, inputs):
        output = snap(fit.estimator.transform(snap(inputs).data))
        known = {"estimator": fit.estimator, "inputs": snap(inputs), "output": output}
        return self._add(Use, fit=fit, method="transform", **known)

    def resample(self, sampler, inputs, target):
        output, output_target = map(snap, sampler.fit_resample(inputs, target))
        known = {
            "inputs": snap(inputs),
            "target": snap(target),
            "output": output,
            "output_target": output_target,
        }
        return self._add(Fit, role="sampler", estimator=sampler, **known)

    def lineage(self, target=None):
        return Lineage(self.log, target)


def _coded(x):
    text = x.select_dtypes(exclude="number").columns
    return x.assign(**{name: x[name].astype("category").cat.codes for name in text}).astype(float)


def _mapped(x):
    text = x.select_dtypes(exclude="number").columns
    return x.assign(
        **{name: x[name].map({v: 3 * i for i, v in enumerate(x[name].unique())}) for name in text}
    )


def _scaled(x):
    return (x - x.mean()) / (x.std() + 1e-9)


def _added(x):
    return x.assign(total=x.select_dtypes("number").sum(axis=1), first=x.iloc[:, 0].astype(str).str.len())


def _to_polars(x):
    return pl.from_pandas(x.reset_index(drop=True))


# What is done to all the inputs before they are split, and what to each side after.
CHANGES = {
    "pandas": (lambda x: x, lambda x: x),
    "reset": (_added, lambda x: x.reset_index(drop=True)),
    "polars": (lambda x: x[x.columns[::-1]], _to_polars),
    "objects": (lambda x: x, lambda x: x.to_numpy()),
    "float32": (_coded, lambda x: x.to_numpy(np.float32)),
    "reordered": (lambda x: _coded(x).iloc[:, ::-1], lambda x: x.to_numpy()),
    "dummies": (lambda x: pd.get_dummies(x, drop_first=True), lambda x: x.to_numpy(float)),
    "sparse": (lambda x: pd.get_dummies(x).fillna(0), lambda x: sparse.csr_matrix(x.to_numpy(float))),
    "mapped": (_mapped, lambda x: x.reset_index(drop=True)),
    "scaled": (lambda x: _scaled(_coded(x)), lambda x: x.to_numpy(np.float32)),
    "scaled apart": (_coded, lambda x: _scaled(x.fillna(x.median())).to_numpy()),
    "logged": (lambda x: np.log1p(_coded(x).clip(lower=0)), lambda x: x.fillna(x.mean()).to_numpy()),
}


def planted_sides(plan, y, rng):
    """The table that is split, as rows of the one that was read, and then each side as rows of that."""
    table = np.arange(len(y))
    rare = np.flatnonzero(y == y.value_counts().index[-1] if y.nunique() < 10 else y > y.quantile(0.7))
    if plan == "copied":
        table = np.append(table, rng.choice(rare, len(y) // 2))
    order, cut = rng.permutation(len(table)), len(table) * 3 // 4
    train, test = order[:cut], order[cut:]
    return table, *{
        "honest": (train, test),
        "copied": (train, test),
        "slices": (table[:cut], table[cut:]),
        "sorted": np.split(np.argsort(y.to_numpy(), kind="stable"), [cut]),
        "fewer": (train[: cut // 2], test[:30]),
        "oversampled": (np.append(train, rng.choice(np.intersect1d(rare, train), cut // 2)), test),
        "bootstrapped": (rng.choice(train, cut), test),
        "all": (table, test),
        "all shuffled": (rng.permutation(table), test),
        "two seeds": (rng.permutation(table)[:cut], test),
        "overlapping": (table[:cut], table[cut - len(test) // 2 :]),
    }[plan]


HONEST = ("honest", "slices", "sorted", "fewer", "oversampled", "bootstrapped")


@dataclass
class Planted:
    lineage: Lineage
    snapshots: tuple  # training inputs, test inputs, and their targets
    train_rows: np.ndarray  # in the table that was read
    test_rows: np.ndarray
    shared: np.ndarray
    copies: np.ndarray


def plant(frame, inputs, target, plan, change, *, is_read=True, is_split=False, seed=0):
    script, (before, after) = Script(), CHANGES[change]
    if is_read:
        script.read(frame)
    table, train, test = planted_sides(plan, frame[target], np.random.default_rng(seed))
    x, y = before(frame[inputs].iloc[table]), frame[target].iloc[table].to_numpy()
    if change != "pandas" and y.dtype.kind in "if":
        y = np.log1p(y)
    if is_split:
        given = (snap(after(x)), snap(y))
        rest = np.setdiff1d(np.arange(len(table)), test)
        script.split(given, (train if plan in ("honest", "copied") else rest, test))
        if plan == "two seeds":
            script.split(given, (train, np.setdiff1d(table, train)))
    snapshots = tuple(map(snap, (after(x.iloc[train]), after(x.iloc[test]), y[train], y[test])))
    script.fit(snapshots[0], snapshots[2])
    shared = np.isin(test, train)
    copies = np.isin(table[test], table[train]) & ~shared
    return Planted(script.lineage(), snapshots, table[train], table[test], shared, copies)
