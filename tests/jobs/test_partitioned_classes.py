"""A classifier on partitioned data gets the figures that it gets in memory."""

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, class_table, skipping

from heldout.jobs.partitions import audit as partitioned
from heldout.jobs.partitions import plan

pytestmark = pytest.mark.usefixtures("too_large")
SUMMED = ("brier", "log_loss", "accuracy", "balanced_accuracy", "precision", "recall", "f1", "mcc")
quickly = skipping(*REFITS, "leaks", "importance", "effects", "joint_importance", "shuffling", "drift")


@pytest.fixture
def too_large(monkeypatch):
    monkeypatch.setattr(plan, "IN_MEMORY_CELLS", 1000)
    monkeypatch.setattr(partitioned, "SAMPLE_CELLS", 10_000)


def predicted_table(classes):
    """Sorted by class, so that most partitions lack some."""
    table, shares = class_table(3000, classes)
    columns = {f"p {name}": shares[:, at] for at, name in enumerate(classes)}
    return table.with_columns(**columns, label=np.array(classes)[shares.argmax(axis=1)]).sort("y")


def written(table, folder):
    for index, part in enumerate(table.iter_slices(700)):
        part.write_parquet(folder / f"part-{index}.parquet")
    return folder


@pytest.mark.parametrize(
    ("classes", "settings"),
    [
        (("no", "yes"), {"prediction": "p yes", "miss_cost": 4, "false_alarm_cost": 1}),
        (("x", "y", "z"), {"probability": {name: f"p {name}" for name in "xyz"}}),
        (("x", "y", "z"), {"prediction": "label"}),
    ],
)
def test_the_split_and_the_counted_figures_are_those_in_memory(classes, settings, tmp_path):
    table, settings = predicted_table(classes), {"split": "random", "slice": "a > 0", **settings}
    with skipping(*REFITS, "leaks", "drift"):
        whole, parts = audit(table, **settings), audit(written(table, tmp_path), **settings)
    assert parts.sampled.rows < len(table)
    assert (parts.classes, parts.form, parts.settings.metric) == (classes, whole.form, whole.settings.metric)
    for name in SUMMED:
        assert parts.metrics[name].value == pytest.approx(whole.metrics[name].value, abs=1e-9)
        assert parts.metrics[name].baseline == pytest.approx(whole.metrics[name].baseline, abs=1e-9)
    counted = [[(c.name, c.rows, c.called) for c in each.confusion.by_class] for each in (parts, whole)]
    assert counted[0] == counted[1]
    assert parts.named_slices[0].rows == whole.named_slices[0].rows


@quickly
def test_a_dask_frame_is_scored_by_a_built_in_model():
    dask = pytest.importorskip("dask.dataframe")
    table = predicted_table(("x", "y", "z"))
    inputs = table.select("a", "b", "c", "y")
    report = audit(dask.from_pandas(inputs.to_pandas(), npartitions=4))
    best = (
        table.select(pl.sum_horizontal(((pl.col("y") == k) - pl.col(f"p {k}")) ** 2 for k in "xyz"))
        .mean()
        .item()
    )
    assert report.split.test_rows == 600
    assert report.metrics["brier"].value == pytest.approx(best, rel=0.15)
