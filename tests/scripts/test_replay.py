"""Planted answers: each leak is set beside a twin that is written correctly."""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from heldout.api.trace import trace_script
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.replay import inquiry
from heldout.scripts.replay.planting import Planting
from heldout.tracing.running import load
from heldout.tracing.watching import watch

SCRIPT = """\
import numpy as np, pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error
t = pd.read_csv("table.csv")
{prepare}
t = t.dropna()
train, test = t[t.index < 140], t[t.index >= 140]
{after}
model = LinearRegression().fit(train[columns], train["y"])
print(mean_squared_error(test["y"], model.predict(test[columns])))
"""


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    y = 10 + x + random.normal(size=200)
    frame = pd.DataFrame({"x": x, "shop": random.integers(90, size=200), "y": y})
    frame.to_csv("table.csv", index=False)
    return frame


@pytest.fixture
def traced(table, monkeypatch):
    def sandbox(launch):
        def run(steering, collect):
            with watch(steering) as log:
                error = load(launch)()
            if isinstance(error, Exception):
                raise CannotMeasureError(f"The script failed: {error}")
            return collect(log)

        return nullcontext(SimpleNamespace(run=run))

    def trace(prepare, after="", *, replay=True):
        Path("train.py").write_text(SCRIPT.format(prepare=prepare, after=after))
        record = trace_script(Path("train.py"), [], None, {"replay": replay, "audit": False})._record
        return record, next(f for f in record.findings if f.rule == "answer-in-inputs")

    monkeypatch.setattr("heldout.scripts.damage._DRAWS", 30)
    monkeypatch.setattr(inquiry, "Sandbox", sandbox)
    return trace


def test_a_window_that_includes_today_is_told_from_honest_lags(traced):
    windows = (
        't["recent"] = t.y{}.rolling(3).mean(); t["lag"] = t.y.shift(5); columns = ["x", "recent", "lag"]'
    )
    leaky, found = traced(windows.format(""))
    twin, quiet = traced(windows.format(".shift()"))
    assert (found.status, found.line, found.columns) == ("fail", 5, ("recent",))
    assert leaky.score.honest == pytest.approx(twin.score.reported, rel=0.15)
    assert quiet.status == "pass"


def test_a_lag_of_a_target_that_is_scaled_on_all_rows_is_no_leak(traced):
    _, found = traced(
        't["y"] = (t.y - t.y.mean()) / t.y.std(); t["lag"] = t.y.shift(); columns = ["x", "lag"]'
    )
    assert found.status == "pass"


@pytest.mark.parametrize("target", ["t.y.diff()", "t.y.pct_change().shift(-1)", "t.y.diff(3) > 0"])
def test_a_target_that_is_a_change_has_honest_lags(traced, target):
    prepare = f't["y"] = ({target}) * 1.0; t["recent"] = t.y{{}}.rolling(2).mean(); columns = ["recent"]'
    found, quiet = (traced(prepare.format(shift))[1] for shift in ("", ".shift()"))
    assert (found.status, found.columns, quiet.status) == ("fail", ("recent",), "pass")


@pytest.mark.parametrize(("more", "status"), [("", "pass"), (', "half"', "fail")])
def test_a_target_that_is_a_ratio_may_have_its_known_part_as_an_input(traced, more, status):
    _, found = traced(f't["y"] = t.y / t.x; t["half"] = t.y / 2; columns = ["x", "shop"{more}]')
    assert found.status == status


def test_answers_in_a_file_of_their_own(traced, table):
    table.drop(columns="y").to_csv("table.csv", index=False)
    table.y.to_csv("labels.csv", index=False)
    _, found = traced(
        't["y"] = pd.read_csv("labels.csv").y\n'
        'means = t.groupby("shop").y.agg(["mean"]).add_prefix("shop_")\n'
        't = t.join(means, on="shop"); columns = ["x", "shop_mean"]'
    )
    assert (found.status, found.line, found.columns) == ("fail", 6, ("shop_mean",))


def test_an_index_that_is_counted_anew_finds_no_rows(traced):
    _, found = traced(
        't["y"] = t.y.diff(); t["twice"] = 2 * t.y; columns = ["twice"]', "test = test.reset_index(drop=True)"
    )
    assert found.status == "skipped"
    assert "were not found" in found.summary


def test_an_imputer_that_is_given_the_target_is_named_at_its_line(traced):
    _, found = traced(
        't["x"] = t.x.where(t.shop > 45); t = t[["x", "y"]]; columns = ["x"]\n'
        "from sklearn.impute import KNNImputer; t[:] = KNNImputer().fit_transform(t)"
    )
    assert (found.status, found.line, found.columns) == ("fail", 6, ("x",))


def test_means_from_the_training_rows_are_cleared_in_one_replay(traced):
    record, found = traced(
        't["m"] = t.shop.map(t[:140].groupby("shop").y.mean()).fillna(10); columns = ["x", "m"]'
    )
    assert (found.status, record.replay.runs) == ("pass", 1)


def test_a_month_that_repeats_is_no_choice_of_columns(traced):
    record, _ = traced(
        't["month"] = t.index % 10; t["y"] += 5 * t.month; columns = ["x", "month"]', replay=False
    )
    assert not [finding.rule for finding in record.findings if finding.is_alarm]


def test_a_table_sorted_by_its_target_is_replayed(traced):
    _, found = traced('t = t.sort_values("y", ignore_index=True); columns = ["x"]')
    assert found.status != "skipped"


def test_columns_chosen_on_all_rows_are_named(traced):
    record, found = traced(
        "noise = pd.DataFrame(np.random.default_rng(1).normal(size=(200, 60))).add_prefix('n')\n"
        "columns = list(noise.corrwith(t.y).abs().nlargest(8).index); t = t.join(noise[columns])"
    )
    assert (record.replay.route, found.line) == ("columns", 6)
    assert record.replay.damage.honest > record.score.reported


def test_outliers_may_be_dropped_from_the_training_rows_alone(traced, table):
    leaky, found = traced('t = t[t.y.between(8, 12)]; columns = ["x"]')
    _, quiet = traced('columns = ["x"]', "train = train[train.y.between(8, 12)]")
    assert (found.status, found.line, quiet.status) == ("warn", 5, "pass")
    kept = table[:140].query("8 <= y <= 12")
    errors = table.y - np.polyval(np.polyfit(kept.x, kept.y, 1), table.x)
    assert leaky.score.honest == pytest.approx(np.mean(errors**2), rel=0.15)


def test_a_replay_that_fails_is_no_pass(traced, table):
    checked = f'assert abs(t.y[150:170].sum() - {table.y[150:170].sum()}) < 1e-6, "changed"; columns = ["x"]'
    record, found = traced(checked)
    assert (record.verdict, found.status) == ("warn", "skipped")
    assert "changed" in found.summary
    assert traced(checked, replay=False)[0].verdict == "pass"


@pytest.mark.parametrize("library", ["pandas", "polars", "numpy"])
def test_planting_changes_one_column_of_a_copy(library):
    import polars as pl

    data = {"x": [1, 2, 3], "y": [4, 5, 6]}
    given = {
        "pandas": pd.DataFrame(data),
        "polars": pl.DataFrame(data),
        "numpy": pd.DataFrame(data).to_numpy(),
    }[library]
    planted = Planting((0,), 1 if library == "numpy" else "y", np.array([2, 1, 0]), {}, 0).read(0, given)
    assert np.asarray(planted).tolist() == [[1, 6], [2, 5], [3, 4]]
    assert np.asarray(given).tolist() == [[1, 4], [2, 5], [3, 6]]


def test_gaps_filled_by_class_are_named(traced, table):
    table.assign(y=(table.y > 10).astype(int), x=table.x.where(table.shop > 45)).to_csv(
        "table.csv", index=False
    )
    leaky, found = traced('t["x"] = t.x.fillna(t.groupby("y").x.transform("mean")); columns = ["x"]')
    twin, _ = traced('t["x"] = t.x.fillna(t.x.mean()); columns = ["x"]', replay=False)
    assert (found.status, found.columns) == ("fail", ("x",))
    assert leaky.score.honest == pytest.approx(twin.score.reported, rel=0.15)


def test_a_replay_in_its_own_process_leaves_no_false_answers_behind(table):
    Path("train.py").write_text(SCRIPT.format(prepare='t.to_csv("copy.csv"); columns = ["x"]', after=""))
    record = trace_script(Path("train.py"), [], None, {"replay": True, "audit": False})._record
    assert (record.verdict, record.replay.runs) == ("pass", 1)
    assert list(pd.read_csv("copy.csv").y) == pytest.approx(list(table.y))


CHOICE = 'columns = list({rows}.drop(columns="y").corrwith({rows}.y).abs().nlargest(5).index)'


@pytest.fixture
def noise(table):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 60))).add_prefix("c").assign(y=table.y)
    table.to_csv("table.csv", index=False)


@pytest.mark.usefixtures("noise")
@pytest.mark.parametrize(("rows", "is_alarm"), [("t", True), ("train", False)])
def test_a_choice_of_columns_is_judged_by_the_rows_that_made_it(traced, rows, is_alarm):
    assert traced("", CHOICE.format(rows=rows))[1].is_alarm == is_alarm


@pytest.mark.usefixtures("noise")
def test_other_columns_under_a_split_that_moves_with_the_answers_are_no_pass(traced):
    split = "order = t.y.rank() % 3 == 0; train, test = t[~order], t[order]; "
    assert traced("", split + CHOICE.format(rows="t"))[1].status != "pass"


def scored_on(kept, predicted="model.predict(test[columns])"):
    script = SCRIPT.rpartition("print(")[0].format(prepare='columns = ["x"]', after="")
    scoring = f"p = {predicted}; kept = {kept}; print(mean_squared_error(test.y[kept], p[kept]))"
    Path("train.py").write_text(script + scoring)
    return trace_script(Path("train.py"), [], None, {"replay": True, "audit": False})._record


@pytest.mark.usefixtures("traced")
@pytest.mark.parametrize(
    ("kept", "route"), [("abs(p - test.y) < 1.5", "scored"), ("test.x > -1", None), ("test.y > 9", None)]
)
def test_rows_that_are_scored_for_their_small_errors(kept, route):
    record = scored_on(kept)
    assert (record.replay.route, record.verdict) == (route, "warn" if route else "pass")


@pytest.mark.usefixtures("traced")
def test_a_printed_score_that_cannot_be_followed_is_not_replaced_by_another():
    record = scored_on("abs(p - test.y) < 1.5", "model.predict(test[columns].round())")
    assert (record.score, record.verdict == "pass") == (None, False)
