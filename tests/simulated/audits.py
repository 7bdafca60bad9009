"""Tables with a planted truth. Each case gives a table and the settings to audit its column y with."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import heldout

ROWS = 5000  # of a faulty case, unless it says otherwise


def linear(random, rows, columns=6, noise=1.0, inputs=None, errors=None):
    """The first few columns matter, with a signal of standard deviation 2."""
    x = random.normal(size=(columns, rows)) if inputs is None else inputs
    slopes = np.array([1.4, -1.0, 0.8, 0.5, -0.3])[: len(x)]
    signal = slopes @ x[: len(slopes)]
    errors = random.normal(size=rows) if errors is None else errors
    return {**{f"x{at}": column for at, column in enumerate(x)}, "y": 10 + signal + noise * errors}


def friedman(random, rows):
    x = random.uniform(size=(8, rows))
    signal = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
    return {**{f"x{at}": column for at, column in enumerate(x)}, "y": signal + 2 * random.normal(size=rows)}


def drifting(random, shape, rho):
    """Stationary series with a variance of 1."""
    *lead, rows = shape
    return lfilter([(1 - rho**2) ** 0.5], [1, -rho], random.normal(size=(*lead, rows + 100)))[..., 100:]


def days(rows):
    return np.datetime64("2010-01-01") + np.arange(rows)


def correlated(random):
    x = 0.9 * random.normal(size=1000) + 0.44 * random.normal(size=(10, 1000))
    return linear(random, 1000, inputs=x), {}


def skewed(random):
    x = random.lognormal(0, 0.8, size=(6, 1000))
    return linear(random, 1000, inputs=x, errors=random.exponential(size=1000)), {}


def whole_numbers(random):
    table = linear(random, 1000, inputs=random.poisson(2, size=(4, 1000)))
    return table | {"y": table["y"].round()}, {}


def categories(random):
    table = linear(random, 1500, 3)
    for name, levels in (("kind", 4), ("place", 30)):
        codes = random.choice(levels, 1500, p=random.dirichlet(np.full(levels, 2.0)))
        table |= {
            name: [f"{name} {code}" for code in codes],
            "y": table["y"] + random.normal(size=levels)[codes],
        }
    return table, {}


def missing_cells(random):
    table = linear(random, 1000)
    return {
        n: v if n == "y" else np.where(random.random(1000) < 0.08, np.nan, v) for n, v in table.items()
    }, {}


def grouped(random, groups, size):
    thing = np.arange(groups).repeat(size)
    x = np.vstack([random.normal(size=(3, groups * size)), random.normal(size=(2, groups))[:, thing]])
    errors = 0.5 * random.normal(size=groups)[thing] + 0.87 * random.normal(size=groups * size)
    table = linear(random, groups * size, inputs=x, errors=errors)
    return table | {"thing": [f"t{code}" for code in thing]}, {"same": "thing", "drop": "thing"}


def stationary(random, rows, rho):
    table = linear(
        random, rows, inputs=drifting(random, (5, rows), rho), errors=drifting(random, (rows,), rho / 2)
    )
    return table | {"day": days(rows)}, {"time": "day"}


def counts(random):
    x = random.normal(size=(5, 3000))
    table = {f"x{at}": column for at, column in enumerate(x)}
    return table | {"y": random.poisson(np.exp(1 + 0.5 * x[0] - 0.3 * x[1]))}, {"model": "boosting"}


def prices(random):
    """Errors in proportion to a skewed target, and a model of its logarithm."""
    table = linear(random, 2000)
    model = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp)
    return table | {"y": np.exp(table["y"] / 4)}, {"model": model}


def seasonal(random):
    angle = 2 * np.pi * np.arange(1825) / 365
    table = linear(random, 1825, 3) | {"sine": np.sin(angle), "cosine": np.cos(angle), "day": days(1825)}
    return table | {"y": table["y"] + 2 * table["sine"]}, {"time": "day"}


def predictions_only(random):
    errors = random.normal(size=1000)
    table = linear(random, 1000, errors=errors)
    return table | {"p": table["y"] - errors}, {"prediction": "p"}


SOUND = {
    "linear, 300 × 3": lambda r: (linear(r, 300, 3), {}),
    "linear, 100,000 × 6": lambda r: (linear(r, 100_000), {}),
    "linear, 2,000 × 100": lambda r: (linear(r, 2000, 100), {}),
    "linear, 300 × 30": lambda r: (linear(r, 300, 30), {}),
    "low signal (R² 0.2), 1,000 rows": lambda r: (linear(r, 1000, noise=4), {}),
    "high signal (R² 0.99), 500 × 3": lambda r: (linear(r, 500, 3, noise=0.2), {}),
    "heavy-tailed errors, t(3)": lambda r: (linear(r, 1000, errors=r.standard_t(3, 1000)), {}),
    "heavy-tailed inputs, t(3)": lambda r: (linear(r, 1000, inputs=r.standard_t(3, (6, 1000))), {}),
    "skewed inputs and errors": skewed,
    "skewed target, log model": prices,
    "counts, boosting": counts,
    "whole numbers": whole_numbers,
    "categories": categories,
    "missing cells": missing_cells,
    "correlated inputs": correlated,
    "nonlinear, boosting, 2,000 rows": lambda r: (friedman(r, 2000), {"model": "boosting"}),
    "nonlinear, forest, 300 rows": lambda r: (friedman(r, 300), {"model": "forest"}),
    "40 groups, split by group": lambda r: grouped(r, 40, 25),
    "400 groups, split by group": lambda r: grouped(r, 400, 4),
    "stationary, 400 days, split by time": lambda r: stationary(r, 400, 0.5),
    "slow stationary, 2,000 days, split by time": lambda r: stationary(r, 2000, 0.9),
    "seasons, 5 years, split by time": seasonal,
    "own test table, with expectations": lambda r: (
        linear(r, 800),
        {"test": linear(r, 300), "expect": {"x0": "up", "x1": "down", "x2": "matters", "x5": "irrelevant"}},
    ),
    "predictions only": predictions_only,
}


def sorted_by(random, column):
    table = linear(random, 1000)
    order = np.argsort(table[column])
    return {name: values[order] for name, values in table.items()}, {}


def ordinary_category(random):
    """Districts of unequal size, which matter a lot, and which later rows will share."""
    table, district = linear(random, 1000, 3), random.choice(20, 1000, p=random.dirichlet(np.full(20, 4.0)))
    effects = 2 * random.normal(size=20)
    return table | {"x3": [f"d{code}" for code in district], "y": table["y"] + effects[district]}, {}


def idle_coordinates(random):
    return linear(random, 1000, 3) | _coordinates(random.random((2, 1000))), {}


def _coordinates(square):
    """Latitude and longitude, from points of the unit square."""
    return {"x3": (44 + 4 * square[0]).round(4), "x4": (-104 + 4 * square[1]).round(4)}


def strong_column(random, times):
    """An honest input, without which the error would be `times` as large."""
    table, strong = linear(random, 1000), random.normal(size=1000)
    return table | {"x6": strong, "y": table["y"] + (times**2 - 1) ** 0.5 * strong}, {}


def two_clumps(random):
    table, is_large = linear(random, 1000), random.integers(2, size=1000)
    return table | {"x6": is_large, "y": table["y"] + 25 * is_large}, {}


# Sound cases that resemble a leak.
LOOK_ALIKES = {
    "sorted by the target": lambda r: sorted_by(r, "y"),
    "sorted by an input": lambda r: sorted_by(r, "x0"),
    "an ordinary category": ordinary_category,
    "coordinates that do not matter": idle_coordinates,
    "an honest column that halves the error": lambda r: strong_column(r, 2),
}
# No data can tell these from a leak. An audit may ask whether the column is known in time, but must not fail.
DOUBTFUL = {
    "an honest column that cuts the error fivefold": lambda r: strong_column(r, 5),
    "an honest column that parts the target into two clumps": two_clumps,
}


class Planted(NamedTuple):
    table: dict
    settings: dict
    columns: tuple[str, ...] = ()  # of which an alarm must name one
    key: np.ndarray | None = None  # each row's entity, area or moment


def repeated(random, share, jitter):
    """`share` of the rows repeat another. A deep tree recalls them as a forest does, at less cost."""
    table, source = linear(random, ROWS, noise=2), np.arange(ROWS)
    copies = int(share * ROWS)
    source[:copies] = random.choice(np.arange(copies, ROWS), copies, replace=False)
    table = {name: values[source] + jitter * random.normal(size=ROWS) for name, values in table.items()}
    return Planted(table, {"model": DecisionTreeRegressor(max_features=2, random_state=0)}, key=source)


def hidden_entity(random, effect):
    thing = random.integers(200, size=ROWS)
    table = linear(random, ROWS, 3) | {f"trait{at}": random.normal(size=200)[thing] for at in range(2)}
    table["y"] += effect * random.normal(size=200)[thing]
    return Planted(table, {"model": "boosting"}, key=thing)


def one_column_leak(random, noise):
    table = linear(random, ROWS)
    blurred = table["y"] + noise * table["y"].std() * random.normal(size=ROWS)
    return Planted(table | {"x6": np.exp(blurred / 4)}, {}, ("x6",))


def several_column_leak(random, noise):
    table, (first, second) = linear(random, ROWS), 4 * random.normal(size=(2, ROWS))
    rest = table["y"] - first - second + noise * table["y"].std() * random.normal(size=ROWS)
    return Planted(table | {"x6": first, "x7": second, "x8": rest}, {}, ("x6", "x7", "x8"))


def trend(random, rise):
    table = linear(random, ROWS)
    table |= {"day": days(ROWS), "y": table["y"] + rise * np.linspace(0, 1, ROWS)}
    return Planted(table, {}, ("day",), np.arange(ROWS))


def panel(random, effect):
    """50 things, numbered in x3, in each of the 20 periods of x4."""
    table, (thing, period) = linear(random, 1000, 3), np.divmod(np.arange(1000), 20)
    table |= {"x3": thing + 1, "x4": period + 1, "y": table["y"] + effect * random.normal(size=50)[thing]}
    return Planted(table, {"model": "boosting"}, ("x3",), thing)


def part_of_an_id(random, effect):
    """Only the middle of an id tells the thing. The model knows it by two traits, measured anew in each row."""
    table, (thing, visit) = linear(random, 1000, 3), np.divmod(random.permutation(1000), 25)
    traits = random.normal(size=(2, 40))[:, thing] + 0.02 * random.normal(size=(2, 1000))
    ids = [f"R{at % 3}_S{code:02}_{at}" for code, at in zip(thing, visit, strict=True)]
    table |= {"x3": traits[0], "x4": traits[1], "x5": ids}
    table["y"] += effect * random.normal(size=40)[thing]
    return Planted(table, {"model": "boosting"}, ("x5",), thing)


def counter(random, rise):
    """x3 counts 40 periods of unequal size."""
    table, period = linear(random, 1000, 3), np.sort(random.integers(40, size=1000))
    table |= {"x3": period + 1, "y": table["y"] + rise * period / 40}
    return Planted(table, {"model": "boosting"}, ("x3",), period)


def row_order(random, rise):
    """No column tells the time, but the inputs and the target wander from row to row."""
    table = linear(random, 1000, inputs=drifting(random, (4, 1000), 0.99))
    table["y"] += rise * np.linspace(0, 1, 1000) + drifting(random, (1000,), 0.98)
    return Planted(table, {"model": "boosting"}, key=np.arange(1000))


def towns(random, rows):
    """Rows in 60 towns: their coordinates, their points in the unit square, and which of 25 areas each is in."""
    town = random.integers(60, size=rows)
    square = random.random((2, 60))[:, town] + 0.015 * random.normal(size=(2, rows))
    cell = np.floor(5 * square.clip(0, 0.999))
    return _coordinates(square), square, 5 * cell[0] + cell[1]


def hills(random, square):
    """Heights with a variance of 1, of hills about a tenth of the map across."""
    waves = np.cos(20 * random.normal(size=(50, 2)) @ square + random.uniform(0, 2 * np.pi, (50, 1)))
    return waves.sum(axis=0) / 5


def places(random, effect):
    table, (coordinates, square, area) = linear(random, 1500, 3), towns(random, 1500)
    table |= coordinates | {"y": table["y"] + effect * hills(random, square)}
    return Planted(table, {"model": "boosting"}, ("x3", "x4"), area)


def long_sum(random, noise):
    """Eight columns add up to the target."""
    table, parts = linear(random, 1000), 3 * random.normal(size=(8, 1000))
    parts[0] += table["y"] - parts.sum(axis=0) + noise * table["y"].std() * random.normal(size=1000)
    added = {f"x{6 + at}": part for at, part in enumerate(parts)}
    return Planted(table | added, {}, tuple(added))


def near_copy(random, delay):
    """The same race by another clock, which starts a little earlier."""
    table = linear(random, 1000)
    return Planted(
        table | {"x6": table["y"] + random.exponential(delay * table["y"].std(), 1000)}, {}, ("x6",)
    )


def group_mean(random, size):
    """x6 is the target's mean over groups that no column tells."""
    table, group = linear(random, 1200, noise=4), random.permutation(1200) // size
    return Planted(table | {"x6": np.bincount(group, table["y"])[group] / size}, {}, ("x6",))


def shifted(random, change):
    """`change` alters the test table, given the training slope of x0."""
    train, test = linear(random, 4000), linear(random, 1000)
    return train, {"test": test | change(test, 1.4)}


def with_predictions(random, errors):
    """`errors` gives the errors from standard noise and the table."""
    noise = random.normal(size=ROWS)
    table = linear(random, ROWS, errors=noise)
    truth = table["y"] - noise
    return table | {"y": truth + errors(noise, table), "p": truth}, {"prediction": "p", "split": "random"}


def wrong_sign(random, slope):
    table = linear(random, ROWS)
    return table | {"y": table["y"] + slope * table["x5"]}, {"expect": {"x5": "down"}}


def useless(random, signal):
    table = linear(random, ROWS, noise=0)
    return table | {"y": signal * table["y"] / 2 + random.normal(size=ROWS)}, {}


class Fault(NamedTuple):
    rule: str  # that must name it
    meaning: str  # of its strength
    strengths: tuple[float, ...]  # from strongest to weakest
    case: Callable


FAULTS = {
    "copied rows": Fault(
        "twins-across-split", "share of rows", (0.4, 0.25, 0.1), lambda r, s: repeated(r, s, 0)
    ),
    "jittered rows": Fault(
        "twins-across-split", "share of rows", (0.4, 0.2), lambda r, s: repeated(r, s, 0.003)
    ),
    "hidden entity": Fault("twins-across-split", "its effect, in noise SDs", (2, 1, 0.5), hidden_entity),
    "one-column leak": Fault("target-leak", "blur, in target SDs", (0, 0.03, 0.1), one_column_leak),
    "three-column leak": Fault("target-leak", "blur, in target SDs", (0, 0.005, 0.03), several_column_leak),
    "random split of a trend": Fault("future-in-train", "rise, in noise SDs", (6, 3, 1), trend),
    "target drift": Fault(
        "drift",
        "shift, in noise SDs",
        (1.5, 0.7, 0.3),
        lambda r, s: shifted(r, lambda t, b: {"y": t["y"] + s}),
    ),
    "input drift": Fault(
        "drift",
        "shift, in SDs",
        (1, 0.5),
        lambda r, s: shifted(r, lambda t, b: {"x0": t["x0"] + s, "y": t["y"] + b * s}),
    ),
    "relation drift": Fault(
        "drift",
        "change of a slope",
        (1.4, 0.7, 0.4),
        lambda r, s: shifted(r, lambda t, b: {"y": t["y"] - s * t["x0"]}),
    ),
    "weak slice": Fault(
        "weak-slice",
        "times the noise in 10% of rows",
        (3, 2.35, 1.7),
        lambda r, s: with_predictions(r, lambda e, t: e * np.where(t["x5"] > 1.28, s, 1)),
    ),
    "wide weak slice": Fault(
        "weak-slice",
        "times the noise in 30% of rows",
        (2, 1.57, 1.3),
        lambda r, s: with_predictions(r, lambda e, t: e * np.where(t["x5"] > 0.52, s, 1)),
    ),
    "biased slice": Fault(
        "weak-slice",
        "bias in 10% of rows, in noise SDs",
        (2.1, 1.2, 0.6),
        lambda r, s: with_predictions(r, lambda e, t: e + s * ((t["x4"] > 0.48) & (t["x5"] > 0.48))),
    ),
    "bias": Fault(
        "biased-errors",
        "in noise SDs",
        (0.67, 0.45, 0.25),
        lambda r, s: with_predictions(r, lambda e, t: e + s),
    ),
    "wrong sign": Fault("contradicts-expectation", "slope, in noise SDs", (0.6, 0.2, 0.08), wrong_sign),
    "no better than the baseline": Fault(
        "no-better-than-baseline", "signal, in noise SDs", (0, 0.1), useless
    ),
}


# Leaks that take many shapes, and in which no column's name gives a hint.
UNNAMED = {
    "panel": Fault("twins-across-split", "its effect, in noise SDs", (2, 1), panel),
    "part of an id": Fault("twins-across-split", "its effect, in noise SDs", (2,), part_of_an_id),
    "counter with ties": Fault("future-in-train", "rise, in noise SDs", (16, 8), counter),
    "series in row order": Fault("future-in-train", "rise, in noise SDs", (6,), row_order),
    "places": Fault("neighbours-across-split", "their effect, in noise SDs", (2,), places),
    "eight-column sum": Fault("target-leak", "blur, in target SDs", (0, 0.03), long_sum),
    "near copy": Fault("target-leak", "delay, in target SDs", (0.03, 0.1), near_copy),
    "group mean, key absent": Fault("target-leak", "rows in a group", (2, 3), group_mean),
}
EVERY_FAULT = FAULTS | UNNAMED


def seeded(name, seed):
    return np.random.default_rng([zlib.crc32(name.encode()), seed])


def faulty(name, strength, seed):
    return Planted(*EVERY_FAULT[name].case(seeded(name, seed), strength))


def false_alarms(name, seed):
    return alarms_in(*(SOUND | LOOK_ALIKES | DOUBTFUL)[name](seeded(name, seed)))


def alarms_in(table, settings):
    """The rules that raise an alarm in a whole audit, with their statuses."""
    findings = heldout.audit(table, target="y", **settings).findings
    return {f.rule: "fail" if f.broken else f.status for f in findings if f.is_alarm or f.broken}
