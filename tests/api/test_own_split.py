import pickle

import numpy as np
import polars as pl
import pytest
from helpers import audit, linear_table, status
from sklearn import model_selection as selection
from sklearn.linear_model import Ridge

import heldout

TABLE = linear_table(200)
X, Y = TABLE.drop("y").to_numpy(), TABLE["y"].to_numpy()
ROW = np.arange(200)


def quick(table=TABLE, **settings):
    return audit(table, repeats=1, **settings)


def test_kfold_gives_the_predictions_of_cross_val_predict():
    folds = selection.KFold(4, shuffle=True, random_state=3)
    report = quick(model=Ridge(), split=folds)
    rows = report.rows()
    assert rows.columns == ["row", "fold", "actual", "predicted"]
    assert rows["predicted"].to_numpy() == pytest.approx(selection.cross_val_predict(Ridge(), X, Y, cv=folds))
    assert (rows["row"].to_list(), rows["actual"].to_list()) == (ROW.tolist(), Y.tolist())
    for number, (train, test) in enumerate(folds.split(X)):
        assert rows.filter(fold=number)["row"].to_list() == test.tolist()
        assert report.fitted[number].coef_ == pytest.approx(Ridge().fit(X[train], Y[train]).coef_)
    assert "RMSE in each fold" in str(report)


@pytest.mark.parametrize(
    "splitter",
    [
        selection.KFold(3),
        selection.ShuffleSplit(4, test_size=0.3, random_state=0),
        selection.RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
        selection.TimeSeriesSplit(3),
        selection.PredefinedSplit(ROW % 3 - 1),
        [(ROW[:100], ROW[100:150]), (ROW[:150], ROW[150:])],
    ],
    ids=lambda splitter: type(splitter).__name__,
)
def test_each_fold_has_the_score_of_scikit_learn_and_each_row_counts_once(splitter):
    report = quick(model=Ridge(), split=splitter, metric="r2")
    assert [fold.score for fold in report.folds] == pytest.approx(
        selection.cross_val_score(Ridge(), X, Y, cv=splitter)
    )
    assert report.rows()["row"].n_unique() == report.split.test_rows


def test_a_column_of_folds_splits_a_model_or_scores_its_predictions():
    table = TABLE.with_columns(part=ROW % 3 + 1)
    fitted = quick(table, split="folds:part")
    assert fitted.rows()["fold"].to_list() == table["part"].to_list()
    assert "part" not in fitted.importance
    assert quick(table, split="folds:part", prediction=fitted.rows()["predicted"]).folds == fitted.folds


@pytest.mark.parametrize(
    "settings",
    [
        {"split": heldout.GroupSplit("shop", folds=3)},
        {"split": heldout.GroupSplit(folds=3), "same": "shop"},
        {"split": selection.GroupKFold(3), "same": "shop"},
    ],
)
def test_groups_reach_a_splitter(settings):
    report = quick(TABLE.with_columns(shop=ROW % 20), **settings)
    assert report.rows().group_by(pl.col("row") % 20).agg(pl.col("fold").n_unique())["fold"].max() == 1
    assert (report.twins.source, status(report, "twins-across-split")) == ("declared", "pass")


def test_a_splitter_is_judged_like_any_split():
    table = TABLE.with_columns(day=ROW)
    assert status(quick(table, split=heldout.TimeSplit("day", folds=2)), "future-in-train") == "pass"
    assert status(quick(table, split=selection.KFold(2), time="day"), "future-in-train") == "fail"


def test_positions_count_in_the_rows_that_were_given():
    table = TABLE.with_columns(y=pl.when(pl.Series(ROW % 10 > 0)).then("y"))
    tested = quick(table, split=[(ROW[:150], ROW[150:])]).rows()
    assert tested["row"].to_list() == [row for row in range(150, 200) if row % 10]
    assert tested["actual"].to_list() == Y[tested["row"]].tolist()
    assert quick(table[:150], test=table[150:]).rows()["row"].to_list() == (tested["row"] - 150).to_list()


class Faulty:
    def __init__(self, pairs):
        self.pairs = pairs

    def split(self, X, y=None, groups=None):
        return self.pairs()


@pytest.mark.parametrize(
    ("pairs", "said"),
    [
        (lambda: [(ROW[:150], ROW[140:])], "10 rows on both sides of fold 0"),
        (lambda: [(ROW, ROW[:0])], "no test rows"),
        (lambda: [(ROW[:150], ROW[150:] + 1)], "positions from 0 to 199"),
        (lambda: [(ROW[:150], [np.nan])], "positions from 0 to 199"),
        (lambda: iter(lambda: (ROW[:150], ROW[150:]), None), "too many folds"),
        (list, "no folds"),
        (lambda: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_faulty_splitter_is_named(pairs, said):
    with pytest.raises(heldout.HeldoutError, match=f"The splitter Faulty .*{said}"):
        quick(split=Faulty(pairs))


def test_an_array_of_predictions_is_as_good_as_a_column():
    predicted = 3 * X[:, 0]
    column = quick(TABLE.with_columns(p=predicted), prediction="p").metrics
    assert (
        quick(prediction=predicted).metrics == quick((X, Y), prediction=predicted.tolist()).metrics == column
    )
    assert quick(TABLE[:150], test=TABLE[150:], prediction=predicted[150:, None]).split.test_rows == 50
    assert heldout.compare(TABLE, target="y", champion=0 * Y, challenger=predicted).decision == "promote"


def test_predictions_that_may_not_match_the_rows_are_refused():
    frame = TABLE.to_pandas()
    with pytest.raises(heldout.HeldoutError, match=r"shape \(40,\), and the table has 200 rows"):
        quick(prediction=Y[:40])
    with pytest.raises(heldout.HeldoutError, match="another order"):
        quick(frame, prediction=frame["a"][::-1])


def test_a_built_in_model_comes_back_and_predicts_new_rows():
    table = TABLE.with_columns(kind=pl.Series(["p", "q", "r"]).gather(ROW % 3), y=pl.col("y") + 5 * (ROW % 3))
    report = quick(table)
    some = report.rows().filter(pl.col("row") % 3 == 2)
    assert report.fitted.predict(table.drop("y")[some["row"]]) == pytest.approx(some["predicted"].to_numpy())


def test_a_report_without_rows_or_a_model_says_why(tmp_path):
    report = quick(model=lambda rows: 3 * np.asarray(rows["a"]))
    report.save(tmp_path / "r.json")
    for other in (heldout.load(tmp_path / "r.json"), pickle.loads(pickle.dumps(report))):
        for ask in (other.rows, lambda other=other: other.fitted):
            with pytest.raises(heldout.HeldoutError, match="never saved"):
                ask()
    with pytest.raises(heldout.HeldoutError, match="Only predictions were given"):
        _ = quick(prediction="a").fitted


@pytest.mark.parametrize("state", [None, np.random.RandomState(0)], ids=["none", "state"])
def test_a_splitter_that_shuffles_gives_the_same_report_every_time(state):
    splitter = selection.KFold(3, shuffle=True, random_state=state)
    assert quick(split=splitter).rows().equals(quick(split=splitter).rows())
    assert splitter.random_state is state


def test_own_folds_override_a_files_way_of_splitting_but_no_keyword(tmp_path):
    (config := tmp_path / "heldout.toml").write_text("folds = 5")
    table = TABLE.with_columns(part=ROW % 3)
    for split in (selection.KFold(3), "folds:part"):
        assert len(quick(table, split=split, config=config).folds) == 3
        with pytest.raises(heldout.HeldoutError, match="`test_size` would do nothing"):
            quick(table, split=split, test_size=0.5)


def test_a_time_split_keeps_the_audits_gap_and_date_format():
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2020, 7, 18), eager=True).dt.strftime("%Y|%d|%m")
    frame = TABLE.with_columns(day=days).to_pandas()
    plain, apart = (
        quick(frame, split=heldout.TimeSplit("day", folds=2), date_format="%Y|%d|%m", gap=gap)
        for gap in (None, "7d")
    )
    assert apart.folds[0].train_rows == plain.folds[0].train_rows - 7


def test_fold_numbers_that_are_labels_keep_their_meaning():
    table = TABLE.with_columns(part=pl.Series(["10", "2", "-1", "7"] * 50, dtype=pl.Categorical))
    assert [fold.fold for fold in quick(table, split="folds:part").folds] == [2, 7, 10]


@pytest.mark.parametrize(
    ("split", "said"),
    [(selection.KFold, "Give an instance"), (ROW % 3, "folds:COLUMN"), ((ROW[:99], ROW[99:]), "a list of")],
)
def test_what_is_nearly_a_splitter_gets_the_remedy(split, said):
    with pytest.raises(heldout.HeldoutError, match=said):
        quick(split=split)
