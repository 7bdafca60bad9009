"""Small tables with a planted truth, and ways to look into a report."""

import numpy as np
import polars as pl

import heldout

CAR_NAMES = "mpg,cylinders,displacement,horsepower,weight,acceleration,model year,origin,car name"
AWKWARD = ["$a_1$ & $b", "<b>x</b><script>", "[red]x[/red]", "a|b *c* `d`", "価格 ñ цена", "long_name_" * 12]


def linear_table(rows=500, noise=1.0, seed=0):
    """y = 3a - 2b + noise; c is irrelevant."""
    random = np.random.default_rng(seed)
    a, b, c, e = random.normal(size=(4, rows))
    return pl.DataFrame({"a": a, "b": b, "c": c, "y": 3 * a - 2 * b + noise * e})


def audit(data, **settings):
    """An audit of `y` in which no check may break."""
    report = heldout.audit(data, **{"target": "y", **settings})
    assert not report.broken
    assert not [finding for finding in report.findings if finding.broken]
    return report


def finding(report, rule):
    (found,) = (finding for finding in report.findings if finding.rule == rule)
    return found


def status(report, rule):
    return finding(report, rule).status


def alarms(report):
    return [finding.rule for finding in report.findings if finding.is_alarm]
