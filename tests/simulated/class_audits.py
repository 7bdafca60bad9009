"""Tables of classes with a planted truth. Each case gives a table and the settings to audit its column y with."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.ensemble import ExtraTreesClassifier

from .audits import ROWS, Fault, alarms_in, days, drifting, hills, seeded, towns

SLOPES = np.array([1.4, -1.0, 0.8, 0.5, -0.3])


def inputs(x):
    return {f"x{at}": column for at, column in enumerate(x)}


def signal(x):
    """Log odds with a standard deviation of about 2, from the first few columns."""
    return SLOPES[: len(x)] @ x[: len(SLOPES)]


def labels(is_yes):
    return np.where(is_yes, "yes", "no")


def drawn(random, odds):
    """Yes or no, by these log odds."""
    return labels(random.random(len(odds)) < expit(odds))


def drawn_among(random, shares):
    codes = (random.random((len(shares), 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return np.char.add("class ", codes.astype(str))


def logistic(random, rows, columns=6, strength=1.0, plus=0.0, x=None):
    """`plus` is added to the log odds."""
    x = random.normal(size=(columns, rows)) if x is None else x
    return inputs(x) | {"y": drawn(random, strength * signal(x) + plus)}


def many(random, rows, classes, strength=1.0):
    x = random.normal(size=(6, rows))
    shares = softmax(strength * x[:4].T @ random.normal(size=(4, classes)), axis=1)
    return inputs(x) | {"y": drawn_among(random, shares)}, shares


def curved(random, rows):
    x = random.uniform(size=(8, rows))
    odds = 4 * np.sin(np.pi * x[0] * x[1]) + 8 * (x[2] - 0.5) ** 2 + 4 * x[3] + 2 * x[4] - 5.7
    return inputs(x) | {"y": drawn(random, odds)}


def ring(random):
    """Two measurements whose plane has a sharp edge, and is no map."""
    x = random.normal(size=(4, 2000))
    return inputs(x) | {"y": drawn(random, 3 * (x[0] ** 2 + x[1] ** 2 - 1.4))}, {"model": "boosting"}


def categories(random, columns, levels, numbers):
    codes = random.integers(levels, size=(columns, 2000))
    effects = sum(0.8 * random.normal(size=levels)[column] for column in codes)
    kinds = {f"kind{at}": np.char.add("k", column.astype(str)) for at, column in enumerate(codes)}
    return kinds | logistic(random, 2000, numbers, plus=effects), {}


def missing_cells(random):
    x = random.normal(size=(6, 1000))
    return logistic(random, 1000, x=x) | inputs(np.where(random.random(x.shape) < 0.08, np.nan, x)), {}


def grouped(random, groups, size):
    thing = np.arange(groups).repeat(size)
    table = logistic(random, len(thing), plus=0.7 * random.normal(size=groups)[thing])
    return table | {"thing": [f"t{code}" for code in thing]}, {"same": "thing", "drop": "thing"}


def stationary(random, rows, rho):
    table = logistic(
        random, rows, x=drifting(random, (5, rows), rho), plus=0.5 * drifting(random, (rows,), rho / 2)
    )
    return table | {"day": days(rows)}, {"time": "day"}


def true_probabilities(random, rows, plus=0.0):
    x = random.normal(size=(6, rows))
    return logistic(random, rows, x=x, plus=plus) | {"p": expit(signal(x) + plus)}, {"prediction": "p"}


def true_shares(random):
    table, shares = many(random, 2000, 4)
    columns = {f"class {at}": f"p{at}" for at in range(4)}
    return table | dict(zip(columns.values(), shares.T, strict=True)), {"probability": columns}


def told_less(random, tell):
    """`tell` turns the true log odds into scores or labels."""
    x = random.normal(size=(6, 1000))
    return logistic(random, 1000, x=x) | {"p": tell(signal(x))}, {"prediction": "p"}


SOUND = {
    "logistic, 400 × 3": lambda r: (logistic(r, 400, 3), {}),
    "logistic, 2,000 × 6": lambda r: (logistic(r, 2000), {}),
    "logistic, 50,000 × 6": lambda r: (logistic(r, 50_000), {}),
    "logistic, 3,000 × 40": lambda r: (logistic(r, 3000, 40), {}),
    "weak signal (AUC 0.72), 3,000 rows": lambda r: (logistic(r, 3000, strength=0.45), {}),
    "easy (AUC 0.99), 1,000 rows": lambda r: (logistic(r, 1000, strength=5), {}),
    "a class of 5%, 10,000 rows": lambda r: (logistic(r, 10_000, plus=-4.4), {}),
    "3 classes": lambda r: (many(r, 1000, 3)[0], {}),
    "10 classes": lambda r: (many(r, 4000, 10)[0], {}),
    "categories and numbers": lambda r: categories(r, 2, 12, 3),
    "categories only": lambda r: categories(r, 6, 4, 0),
    "missing cells": missing_cells,
    "curved, boosting, 3,000 rows": lambda r: (curved(r, 3000), {"model": "boosting"}),
    "curved, forest, 1,000 rows": lambda r: (curved(r, 1000), {"model": "forest"}),
    "40 groups, split by group": lambda r: grouped(r, 40, 25),
    "400 groups, split by group": lambda r: grouped(r, 400, 4),
    "stationary, 2,000 days, split by time": lambda r: stationary(r, 2000, 0.7),
    "own test table, with expectations": lambda r: (
        logistic(r, 1500),
        {"test": logistic(r, 500), "expect": {"x0": "up", "x1": "down", "x5": "irrelevant"}},
    ),
    "true probabilities": lambda r: true_probabilities(r, 1000),
    "true probabilities of a class of 5%": lambda r: true_probabilities(r, 4000, -4.4),
    "true probabilities of 4 classes": true_shares,
    "scores only": lambda r: told_less(r, lambda odds: odds),
    "labels only": lambda r: told_less(r, lambda odds: labels(odds > 0)),
}


def sorted_by(table, column):
    order = np.argsort(table[column], kind="stable")
    return {name: values[order] for name, values in table.items()}, {}


def strong_column(random):
    table = logistic(random, 1000, plus=4 * (strong := random.normal(size=1000)))
    return table | {"x6": strong}, {}


# Sound cases that resemble a leak.
LOOK_ALIKES = {
    "sorted by class": lambda r: sorted_by(logistic(r, 1000), "y"),
    "sorted by class, of 5": lambda r: sorted_by(many(r, 1500, 5)[0], "y"),
    "sorted by an input": lambda r: sorted_by(logistic(r, 1000), "x0"),
    "flags that repeat by chance": lambda r: (logistic(r, 2000, x=r.choice([-1, 1], (7, 2000))), {}),
    "a ring in two measurements": ring,
    "an honest column that outweighs the rest": strong_column,
}
DOUBTFUL = {}


class Planted(NamedTuple):
    table: dict
    settings: dict
    columns: tuple[str, ...] = ()  # of which an alarm must name one
    key: np.ndarray | None = None  # each row's entity, area or moment
    sound: float | None = None  # the Brier score without the fault, where that is known


def recaller():
    """It recalls rows as a forest does, at less cost."""
    return ExtraTreesClassifier(15, random_state=0)


def taken(table, rows):
    return {name: values[rows] for name, values in table.items()}


def repeated(random, share, jitter=0.0):
    source, copies = np.arange(2000), int(share * 2000)
    source[:copies] = random.choice(np.arange(copies, 2000), copies)
    source = random.permutation(source)
    table = taken(logistic(random, 2000), source)
    blurred = {name: table[name] + jitter * random.normal(size=2000) for name in table if name != "y"}
    return Planted(table | blurred, {"model": recaller()}, key=source)


def oversampled(random, times):
    """The rarer class was copied before the split."""
    table = logistic(random, 1500, plus=-3)
    source = random.permutation(np.arange(1500).repeat(np.where(table["y"] == "yes", times, 1)))
    return Planted(taken(table, source), {"model": recaller()}, key=source)


def patients(random, blur, naming):
    """60 patients with one diagnosis each, the healthy first, and 10 blurred measurements of each."""
    traits = random.normal(size=(6, 60))
    diagnosis = drawn(random, signal(traits))
    order, (patient, visit) = np.argsort(diagnosis), np.divmod(np.arange(600), 10)
    table = inputs(traits[:, order[patient]] + blur * random.normal(size=(6, 600)))
    table |= {"x6": naming(patient, visit), "y": diagnosis[order[patient]]}
    return Planted(table, {"model": recaller(), "drop": "x6"}, ("x6",), patient)


def _named(patient, visit):
    return np.char.add("P", patient.astype(str))


def _in_an_id(patient, visit):
    return [f"rec_{code:02}_{at}" for code, at in zip(patient, visit, strict=True)]


def hidden_entity(random, effect):
    thing = random.integers(150, size=3000)
    table = logistic(random, 3000, 3, plus=effect * random.normal(size=150)[thing])
    table |= {f"trait{at}": random.normal(size=150)[thing] for at in range(2)}
    return Planted(table, {"model": "boosting"}, key=thing)


def speakers(random, accent):
    """x5 numbers 16 speakers, each of whom says each of 6 words 8 times."""
    speaker, word = np.arange(768) // 48, np.arange(768) % 6
    x = random.normal(size=(5, 6))[:, word] + accent * random.normal(size=(5, 16))[:, speaker]
    table = inputs(x + 0.6 * random.normal(size=x.shape)) | {
        "x5": speaker,
        "y": np.char.add("w", word.astype(str)),
    }
    return Planted(table, {"model": recaller()}, ("x5",), speaker)


def runs(random, effect, *, is_dated):
    """The inputs wander, and so does a cause of the class that none of them records."""
    table = logistic(
        random, 2000, x=drifting(random, (5, 2000), 0.98), plus=effect * drifting(random, (2000,), 0.98)
    )
    dates = {"day": days(2000)} if is_dated else {}
    return Planted(table | dates, {"model": recaller()}, tuple(dates), np.arange(2000))


def trend(random, rise):
    table = logistic(random, 3000, plus=rise * np.linspace(-0.5, 0.5, 3000) ** 3 * 4)
    return Planted(table | {"day": days(3000)}, {}, ("day",), np.arange(3000))


def places(random, effect):
    coordinates, square, area = towns(random, 1500)
    table = logistic(random, 1500, 3, plus=effect * hills(random, square)) | coordinates
    return Planted(table, {"model": recaller()}, tuple(coordinates), area)


def one_column_leak(random, blur):
    table = logistic(random, 2000)
    return Planted(table | {"x6": (table["y"] == "yes") + blur * random.normal(size=2000)}, {}, ("x6",))


def filled_afterwards(random, share):
    """x6 is known only for that share of one class."""
    table = logistic(random, 2000)
    is_filled = (table["y"] == "yes") & (random.random(2000) < share)
    desks = random.choice(["north", "south", "west"], 2000)
    return Planted(table | {"x6": np.where(is_filled, desks, None).tolist()}, {}, ("x6",))


def recoded(random, wrong):
    """x6 is a finer code for one of five classes."""
    table = many(random, 2000, 5)[0]
    told = np.where(random.random(2000) < wrong, random.permutation(table["y"]), table["y"])
    return Planted(table | {"x6": np.char.add(told, random.choice(list("abc"), 2000))}, {}, ("x6",))


def lookup(random, columns):
    """Some columns of codes settle the class together, and none does alone."""
    table, levels = logistic(random, 3000), 4
    answers = random.permutation(levels**columns) % 2 == 0
    is_yes = table["y"] == "yes"
    cell = np.where(is_yes, *(random.choice(np.flatnonzero(side), 3000) for side in (answers, ~answers)))
    codes = np.unravel_index(cell, (levels,) * columns)
    added = {f"x{6 + at}": np.char.add("k", code.astype(str)) for at, code in enumerate(codes)}
    return Planted(table | added, {"model": "boosting"}, tuple(added))


def brier(y, predicted):
    return float(np.mean(((np.asarray(y) == "yes") - predicted) ** 2))


def trained_on_test(random, leaf):
    rows = pd.DataFrame(logistic(random, 2000))
    model = recaller().set_params(min_samples_leaf=leaf).fit(rows.drop(columns="y"), rows["y"])
    return Planted(rows[:1500], {"test": rows[1500:], "model": model})


def with_predictions(random, told=lambda odds, x: odds, true=lambda odds, x: odds):
    """`told` gives the predicted log odds and `true` the real ones, from the sound ones and the inputs."""
    x = random.normal(size=(6, ROWS))
    odds = signal(x)
    table = inputs(x) | {"y": drawn(random, true(odds, x)), "p": expit(told(odds, x))}
    sound = float(np.mean(expit(odds) * expit(-odds)))
    return Planted(table, {"prediction": "p", "split": "random"}, sound=sound)


def flipped(random, share, *, is_fitted_on_them):
    """An easy problem, in which that share of the labels is wrong."""
    x = random.normal(size=(6, 3000))
    table, odds = logistic(random, 3000, x=x, strength=5), 5 * signal(x)
    table["y"] = labels((table["y"] == "yes") ^ (random.random(3000) < share))
    sound = float(np.mean(expit(odds) * expit(-odds)))
    if is_fitted_on_them:
        return Planted(table, {}, sound=sound)
    return Planted(table | {"p": expit(odds)}, {"prediction": "p"}, sound=sound)


def changed_shares(random, share):
    """The test rows are drawn so that this share is positive, where 15% were in training."""
    x = random.normal(size=(6, 30_000))
    table, odds = logistic(random, 30_000, x=x, plus=-2.8), signal(x) - 2.8
    later, positives = np.arange(4000, 30_000), int(1000 * share)
    is_yes = table["y"][later] == "yes"
    test = random.permutation([*later[is_yes][:positives], *later[~is_yes][: 1000 - positives]])
    return Planted(
        taken(table, np.arange(4000)), {"test": taken(table, test)}, sound=brier(table["y"], expit(odds))
    )


def changed_relation(random, change):
    x = random.normal(size=(6, 1000))
    test = logistic(random, 1000, x=x, plus=-change * x[0])
    return Planted(
        logistic(random, 4000), {"test": test}, sound=float(np.mean(expit(signal(x)) * expit(-signal(x))))
    )


def wrong_sign(random, slope):
    x = random.normal(size=(6, ROWS))
    return Planted(logistic(random, ROWS, x=x, plus=slope * x[5]), {"expect": {"x5": "down"}})


TWINS, TIME, LEAK = "twins-across-split", "future-in-train", "target-leak"
EVERY_FAULT = {
    "copied rows": Fault(TWINS, "share of rows", (0.6, 0.25, 0.1), repeated),
    "jittered rows": Fault(TWINS, "share of rows", (0.4, 0.2), lambda r, s: repeated(r, s, 0.003)),
    "oversampled class": Fault(TWINS, "times each row", (6, 2), oversampled),
    "patients": Fault(TWINS, "blur, in SDs of a trait", (0.2, 0.6, 1.2), lambda r, s: patients(r, s, _named)),
    "numbered patients": Fault(
        TWINS, "blur, in SDs of a trait", (0.2, 0.6), lambda r, s: patients(r, s, lambda patient, _: patient)
    ),
    "patients in a part of an id": Fault(
        TWINS, "blur, in SDs of a trait", (0.2, 0.6), lambda r, s: patients(r, s, _in_an_id)
    ),
    "hidden entity": Fault(TWINS, "its effect, in log odds", (3, 1.5), hidden_entity),
    "speakers": Fault(TWINS, "accent, in SDs of a word", (1, 0.4), speakers),
    "runs in time": Fault(TIME, "their effect, in log odds", (5, 2), lambda r, s: runs(r, s, is_dated=True)),
    "runs in row order": Fault(
        TIME, "their effect, in log odds", (5, 2), lambda r, s: runs(r, s, is_dated=False)
    ),
    "random split of a trend": Fault(TIME, "rise, in log odds", (12, 6), trend),
    "places": Fault("neighbours-across-split", "their effect, in log odds", (4, 2), places),
    "one-column leak": Fault(LEAK, "blur, in gaps between the classes", (0, 0.15, 0.25), one_column_leak),
    "filled in afterwards": Fault(LEAK, "share of the class", (1, 0.8, 0.5), filled_afterwards),
    "recoded class": Fault(LEAK, "share of wrong codes", (0, 0.03), recoded),
    "lookup": Fault(LEAK, "columns", (2, 3), lookup),
    "trained on the test rows": Fault("trained-on-test", "rows in a leaf", (1, 3), trained_on_test),
    "overconfident": Fault(
        "miscalibrated",
        "times the log odds",
        (10, 3, 1.5),
        lambda r, s: with_predictions(r, lambda o, x: s * o),
    ),
    "underconfident": Fault(
        "miscalibrated",
        "times the log odds",
        (0.25, 0.5),
        lambda r, s: with_predictions(r, lambda o, x: s * o),
    ),
    "too high": Fault(
        "miscalibrated", "in log odds", (2, 1.3, 0.5), lambda r, s: with_predictions(r, lambda o, x: o + s)
    ),
    "reversed slice": Fault(
        "weak-slice",
        "share of rows",
        (0.15, 0.08, 0.03),
        lambda r, s: with_predictions(r, true=lambda o, x: np.where(x[5] > np.quantile(x[5], 1 - s), -o, o)),
    ),
    "slice with no signal": Fault(
        "weak-slice",
        "share of rows",
        (0.3, 0.18),
        lambda r, s: with_predictions(r, true=lambda o, x: o * (x[5] < np.quantile(x[5], 1 - s))),
    ),
    "wrong labels in the test": Fault(
        "doubtful-labels", "share of rows", (0.1, 0.03), lambda r, s: flipped(r, s, is_fitted_on_them=False)
    ),
    "wrong labels in all rows": Fault(
        "doubtful-labels", "share of rows", (0.1, 0.03), lambda r, s: flipped(r, s, is_fitted_on_them=True)
    ),
    "changed share of classes": Fault(
        "drift", "positive in the test, from 15%", (0.45, 0.25, 0.18), changed_shares
    ),
    "relation drift": Fault("drift", "change of a slope", (2.8, 1.4, 0.7), changed_relation),
    "wrong sign": Fault("contradicts-expectation", "slope, in log odds", (0.8, 0.3), wrong_sign),
    "no skill": Fault(
        "no-better-than-baseline",
        "times the usual signal",
        (0, 0.05),
        lambda r, s: Planted(logistic(r, ROWS, strength=s), {}),
    ),
    "few positives": Fault(
        "rare-class", "rows, with 1% positive", (1500,), lambda r, s: Planted(logistic(r, s, plus=-6.4), {})
    ),
}


def faulty(name, strength, seed):
    return EVERY_FAULT[name].case(seeded(name, seed), strength)


def false_alarms(name, seed):
    return alarms_in(*(SOUND | LOOK_ALIKES | DOUBTFUL)[name](seeded(name, seed)))
