"""Classifiers' predictions with and without a weak slice."""

import numpy as np
import polars as pl
from scipy.special import softmax

SOUND = [
    "true",
    "easy",
    "overconfident",
    "too positive",
    "grouped",
    "copied",
    "labels",
    "labels at a low cutoff",
]
FAULTY = [
    "shifted level",
    "shifted range",
    "shifted pair",
    "flipped",
    "flipped, main input",
    "random",
    "flipped labels",
]
_COST = 0.2  # of the Brier score


def draw(shares, random):
    return (random.random((len(shares), 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)


def make_case(case, rows, seed, classes=2, rarity=0.0, width=8):
    """A table, its settings, the predictions, and which rows are weak. `rarity` lowers the last class's log odds."""
    random = np.random.default_rng([3, seed])
    x, level = random.normal(size=(width, rows)), random.integers(10, size=rows)
    extra, settings, luck = {}, {}, 0
    if case == "grouped":
        group = np.arange(rows) // 20
        x[:4], level, luck = x[:4, group], level[group], random.normal(size=(rows, classes))[group]
        extra, settings = {"group": group}, {"same": ["group"]}
    turns = 2 * np.pi * np.arange(classes) / classes + 0.6
    odds = (np.outer(x[0], np.cos(turns)) + np.outer(x[1], np.sin(turns))) * (
        5 if case in {"easy", "random"} else classes / 2
    )
    odds[:, -1] -= rarity
    stated = softmax(odds, axis=1)
    weak = {
        "shifted range": x[2] > 0.84,
        "shifted pair": (x[2] > 0) & (x[3] < -0.25),
        "flipped, main input": x[0] > 1.28,
    }.get(case, level < 1)
    true = _spoilt(case, stated, weak) if case in FAULTY else softmax(odds + luck, axis=1)
    if case in {"overconfident", "too positive"}:
        stated = softmax(3 * odds if case == "overconfident" else odds + 2 * np.eye(classes)[-1], axis=1)
    if "labels" in case:
        stated = (stated * (1 + 8 * np.eye(classes)[-1] * ("cutoff" in case))).argmax(axis=1)
    columns = {f"x{at}": values for at, values in enumerate(x)} | extra
    frame = pl.DataFrame({**columns, "level": np.array(list("abcdefghij"))[level], "y": draw(true, random)})
    kept = random.integers(rows // 3, size=rows) if case == "copied" else np.arange(rows)
    return frame[kept], settings, stated[kept], weak[kept]


def _spoilt(case, stated, weak):
    """The true probabilities. Mending the weak rows would remove a fifth of the Brier score, or as much as can be."""
    classes = stated.shape[1]
    if case.startswith("shifted"):
        far = np.eye(classes)[-1]
    else:
        far = np.full(classes, 1 / classes) if case == "random" else np.roll(stated, 1, axis=1)
    for step in np.linspace(0, 1, 51)[-1 if case == "flipped labels" else 0 :]:
        true = stated + step * weak[:, None] * (far - stated)
        lost = np.square(true - stated).sum()
        if lost >= _COST * (lost + (true * (1 - true)).sum()):
            break
    return true
