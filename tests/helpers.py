"""Small tables with a planted truth, and ways to look into a report."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import polars as pl

import heldout
from heldout.jobs.stages import run_stages
from heldout.schema.exceptions import CannotMeasureError

CAR_NAMES = "mpg,cylinders,displacement,horsepower,weight,acceleration,model year,origin,car name"
AWKWARD = ["$a_1$ & $b", "<b>x</b><script>", "[red]x[/red]", "a|b *c* `d`", "価格 ñ цена", "long_name_" * 12]
# The stages that fit models of their own, and so take most of an audit's time.
REFITS = ("inflation", "exposure", "champion_exposure", "challenge", "rematches", "floor", "confirmation")


def linear_table(rows=500, noise=1.0, seed=0):
    """y = 3a - 2b + noise; c is irrelevant."""
    random = np.random.default_rng(seed)
    a, b, c, e = random.normal(size=(4, rows))
    return pl.DataFrame({"a": a, "b": b, "c": c, "y": 3 * a - 2 * b + noise * e})


def class_table(rows=500, classes=("no", "yes"), strength=1.5, seed=0):
    """The log odds of each class are a line in a and b; c is irrelevant. Also gives the true probabilities."""
    random = np.random.default_rng(seed)
    a, b, c = random.normal(size=(3, rows))
    turns = 2 * np.pi * np.arange(len(classes)) / len(classes) + 0.6
    odds = np.exp(
        strength * (np.outer(a, np.cos(turns)) + np.outer(b, np.sin(turns))) * (len(classes) - 1) / 2
    )
    shares = odds / odds.sum(axis=1, keepdims=True)
    drawn = (random.random((rows, 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
    return pl.DataFrame({"a": a, "b": b, "c": c, "y": np.array(classes)[drawn]}), shares


def audit(data, **settings):
    """An audit of `y` in which no check may break."""
    report = heldout.audit(data, **{"target": "y", **settings})
    assert not report.broken
    assert not [finding for finding in report.findings if finding.broken]
    return report


@contextmanager
def skipping(*fields):
    """A context or a decorator, for a test that asks nothing of these stages. Their rules are `skipped`."""

    def skip(study):
        raise CannotMeasureError("The test skips it.")

    def run(stages, study, step):
        kept = [stage._replace(measure=skip) if stage.field in fields else stage for stage in stages]
        return run_stages(kept, study, step)

    with patch("heldout.jobs.audit.run_stages", run), patch("heldout.jobs.compare.run_stages", run):
        yield


def finding(report, rule):
    (found,) = (finding for finding in report.findings if finding.rule == rule)
    return found


def status(report, rule):
    return finding(report, rule).status


def alarms(report):
    return [finding.rule for finding in report.findings if finding.is_alarm]


# Public tables of classes: the file, and its target, or else its width if it has no header.
CLASS_TABLES = {
    "titanic": ("titanic3.xls", "survived"),
    "credit": ("aer-creditcard.csv", "card"),
    "smarket": ("smarket.csv", "Direction"),
    "bank": ("bank.csv", "y"),
    "voice": ("parkinsons-voice.data", "status"),
    "vowel": ("vowel-context.data", 14),
    "heart": ("heart-1025.csv", "target"),
    "occupancy": ("occupancy-datatraining.txt", "Occupancy"),
    "wisconsin": ("breast-cancer-wisconsin.data", 11),
    "pima": ("pima-indians-diabetes.csv", 9),
    "german": ("german.csv", 21),
    "mammography": ("mammography.csv", 7),
    "telco": ("Telco-Customer-Churn.csv", "Churn"),
    "iris": ("iris.csv", 5),
    "wdbc": ("wdbc.csv", "y"),
    "mushrooms": ("mushrooms.csv", "type"),
}


def audit_classes(public_data, name, **settings):
    """With no header, the columns are c1, c2 and so on, and the last is y."""
    file, target = CLASS_TABLES[name]
    named = (
        {"target": target}
        if isinstance(target, str)
        else {"names": [*(f"c{at}" for at in range(1, target)), "y"]}
    )
    return audit(public_data / "classes" / file, **{"task": "classification", **named, **settings})
