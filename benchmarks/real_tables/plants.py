"""Leaks planted in a table of classes. classes.tsv explains each."""

import numpy as np
import pandas as pd

_VISITS, _BLUR = 4, 0.05  # of a column's standard deviation
_LEVELS = 6


def _random():
    return np.random.default_rng(0)


def _codes(frame, target):
    return pd.factorize(frame[target], sort=True)[0]


def _is_rarest(frame, target):
    return (frame[target] == frame[target].value_counts().index[-1]).to_numpy()


def _recode(frame, target, noise):
    """So many rows take another row's code that this share is wrong, if the classes are even."""
    random, codes = _random(), _codes(frame, target)
    swapped = random.random(len(frame)) < float(noise) * (1 + 1 / codes.max())
    return frame.assign(planted=[f"code {at}" for at in np.where(swapped, random.permutation(codes), codes)])


def _one_class(frame, target):
    return frame.assign(planted=np.where(_is_rarest(frame, target), "closed", "open"))


def _only_in_rarest(elsewhere):
    def plant(frame, target, share):
        random = _random()
        filled = _is_rarest(frame, target) & (random.random(len(frame)) < float(share))
        return frame.assign(planted=np.where(filled, random.lognormal(4, 1, len(frame)).round(2), elsewhere))

    return plant


def _cut_from(frame, target):
    """A bell-shaped number, in whose ranges the classes lie."""
    random = _random()
    order = np.argsort(np.argsort(_codes(frame, target) + random.random(len(frame))))
    return np.sort(random.normal(50, 10, len(frame)))[order]


def _score(frame, target):
    return frame.assign(planted=_cut_from(frame, target).round(3))


def _difference(frame, target):
    other = np.random.default_rng(1).uniform(0, 100, len(frame))
    return frame.assign(planted=(other + _cut_from(frame, target)).round(3), other=other.round(3))


def _code_table(frame, target):
    codes, other = _codes(frame, target), _random().integers(_LEVELS, size=len(frame))
    return frame.assign(
        planted=[f"p{at}" for at in (codes + other) % _LEVELS], other=[f"o{at}" for at in other]
    )


def _copy(frame, _):
    half = frame.sample(frac=0.5, random_state=0)
    return pd.concat([frame, half, half]).sample(frac=1, random_state=0)


def _visits(frame, target):
    rows = frame.assign(thing=[f"T{at}" for at in range(len(frame))]).iloc[
        np.arange(len(frame)).repeat(_VISITS)
    ]
    numbers = rows.drop(columns=target).select_dtypes("number")
    blurred = numbers + _BLUR * numbers.std().to_numpy() * _random().normal(size=numbers.shape)
    return rows.assign(**{name: blurred[name].to_numpy() for name in blurred})


def _class_mean(frame, target, *key):
    groups = pd.Series(_is_rarest(frame, target), frame.index).groupby([frame[name] for name in key])
    return frame.drop(columns=list(key)).assign(rate=groups.transform("mean"))


PLANTS = {
    "recode": _recode,
    "one-class": _one_class,
    "filled": _only_in_rarest(np.nan),
    "amount": _only_in_rarest(0),
    "score": _score,
    "difference": _difference,
    "code-table": _code_table,
    "copy": _copy,
    "visits": _visits,
    "class-mean": _class_mean,
}
