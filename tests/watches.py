"""Rows whose errors grow with `a`, and monitoring that leaves out the slow check of the reference."""

from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

import heldout
from heldout.schema.exceptions import CannotMeasureError


def amounts(count=1500, low=-2.0, high=2.0, seed=1):
    """`p` is the true mean of `y`. `junk` bears on nothing."""
    random = np.random.default_rng(seed)
    a, kg = random.uniform(low, high, count), random.lognormal(4, 0.3, count).round(1)
    region = random.choice(list("NSEW"), count)
    mean = 3 * a + 0.1 * kg + 2 * (region == "N")
    columns = {"a": a, "kg": kg, "region": region, "junk": random.normal(size=count), "p": mean}
    return pd.DataFrame(columns | {"y": mean + np.exp(0.4 * a) * random.normal(size=count)})


def classes(count=1500, low=-2.0, high=2.0, seed=1):
    """`p` is the true probability of yes, which is hardest to call where `a` is 1."""
    frame = amounts(count, low, high, seed).assign(p=lambda f: expit(2 * f.a - 2))
    return frame.assign(y=np.where(np.random.default_rng(seed + 99).random(count) < frame.p, "yes", "no"))


def by_month(*parts):
    """The parts one after another, over the months of a year."""
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(
        day=pd.Timestamp("2025-01-01") + pd.to_timedelta(frame.index * 365 // len(frame), "D")
    )


def monitor(new, reference=None, *, labelled=False, **settings):
    reference = amounts(1000, seed=0) if reference is None else reference
    with patch(
        "heldout.monitoring.job.measure_exposure", side_effect=CannotMeasureError("The test skips it.")
    ):
        new = new if labelled or not isinstance(new, pd.DataFrame) else new.drop(columns="y")
        report = heldout.monitor(reference, new, **{"target": "y", "prediction": "p", **settings})
    assert not report.broken
    assert not [finding for finding in report.findings if finding.broken]
    return report
