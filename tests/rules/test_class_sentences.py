"""What a report says of a classifier, and which of its wins count."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import audit, class_table, finding, skipping

import heldout
from heldout.render import phrases
from heldout.render.blocks import Grid
from heldout.rules.honest import class_leaks
from heldout.schema.leaks import ClassClue, Leak
from heldout.schema.settings import CompareSettings
from heldout.tasks.classification.page import class_exhibits

TABLE, SHARES = class_table(400, classes=("1", "2"))
RANDOM = np.random.default_rng(3)
CHANCE = 1 / (1 + np.exp(3.5 - 1.5 * RANDOM.normal(size=3000)))
RARE = pl.DataFrame({"y": np.where(RANDOM.random(3000) < CHANCE, "yes", "no")})
SLOW = ("importance", "effects", "challenge", "rematches", "slices", "drift", "exposure", "confirmation")


def calls(cutoff):
    return np.where(cutoff < CHANCE, "yes", "no")


@pytest.mark.parametrize(
    ("metric", "champion", "challenger", "expected"),
    [
        ("accuracy", calls(0.1), calls(1), "fail"),
        ("recall", calls(0.1), calls(0), "fail"),
        ("accuracy", calls(0.06), calls(0.35), "warn"),
        ("accuracy", np.where(RANDOM.random(3000) < 0.3, "yes", calls(0.1)), calls(0.1), "pass"),
    ],
    ids=["never", "always", "traded", "better"],
)
def test_a_win_in_calls_needs_skill(metric, champion, challenger, expected):
    report = heldout.compare(RARE, target="y", champion=champion, challenger=challenger, metric=metric)
    assert finding(report, "unproven-gain").status == expected
    assert (report.decision == "keep") == (expected == "fail")


def test_every_advised_flag_is_a_setting():
    source = "".join(path.read_text("utf-8") for path in Path(heldout.__file__).parent.rglob("*.py"))
    advised = set(re.findall(r"""words\.flag\(["'](\w+)""", source))
    assert "same" in advised
    assert advised <= set(CompareSettings.model_fields)


@pytest.mark.parametrize(
    ("metric", "guess"), [("auc", "Ranking all rows alike"), ("f1", "Calling every row positive")]
)
@skipping(*SLOW, "floor", "leaks")
def test_a_bad_model_with_no_training_rows(metric, guess):
    report = audit(TABLE, task="classification", positive="2", prediction=SHARES[:, 0], metric=metric)
    assert "worse than" in report.summary
    assert "no baseline" not in report.summary
    assert f"{guess} would score" in " ".join(str(report).split())


@pytest.fixture(scope="module")
def plain():
    with skipping(*SLOW[2:]):
        return audit(
            TABLE,
            task="classification",
            metric="balanced_accuracy",
            repeats=1,
            miss_cost=5,
            false_alarm_cost=1,
        )


def test_names_in_sentences(plain):
    text = " ".join(str(plain).split())
    assert "In a quick model, Brier score is" in text
    assert "calling every row positive" in text
    assert "best possible" in text
    assert not re.search("[a-z,] Balanced accuracy is", text)
    assert "points of class " in phrases.effect_figure(plain._record, "a")


def test_the_cost_table_is_not_squeezed_beside_a_chart(plain):
    parts = [exhibit.part for exhibit in class_exhibits(plain._record)["wrong"]]
    (costs,) = (part for part in parts if isinstance(part, Grid) and part.header[0] == "Cost per case")
    assert not costs.is_small
    assert "95% interval" in costs.header


@pytest.mark.parametrize("same", [(), ("c",)])
def test_a_thing_is_declared_once(plain, same):
    record = plain._record.model_copy(update={"settings": plain.settings.model_copy(update={"same": same})})
    leak = Leak.model_construct(kind="lookup", columns=("c",), innocent="thing", exact_share=1)
    assert ("--same c" in class_leaks.doubt(record, leak, ClassClue())) == (not same)


@skipping(*SLOW)
def test_twins_beside_a_leaking_column():
    random, person = np.random.default_rng(0), np.arange(600) // 6
    is_ill = random.random(100)[person] < 0.4
    table = pl.DataFrame(
        {
            "person": [f"p{each}" for each in person],
            "a": random.normal(size=600) + is_ill,
            "ward": np.where(is_ill & (random.random(600) < 0.7), random.random(600), np.nan),
            "y": np.where(is_ill, "yes", "no"),
        }
    )
    report = audit(table, repeats=1)
    assert "is flattered: ward may give the answer away, and the same person" in report.summary
    assert report.floor is not None
    assert "best possible" not in " ".join(str(report).split())
