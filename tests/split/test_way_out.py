"""heldout split, heldout init and the scikit-learn splitters."""

import tomllib

import numpy as np
import pytest
import sklearn
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_validate

import heldout

ROWS = [f"{index % 7:03};2024-01-{index + 1:02};{index},50;NA" for index in range(28)]


@pytest.fixture
def visits(tmp_path):
    (tmp_path / "visits.csv").write_text("\n".join(["person;day;y;note", *ROWS]))

    def written():
        sides = [
            (tmp_path / "out" / f"{side}.csv").read_text().splitlines()[1:] for side in ("train", "test")
        ]
        return [[line.split(";") for line in lines] for lines in sides]

    return written


def test_split_keeps_values_as_typed_and_things_on_one_side(cli, visits):
    assert cli("split", "visits.csv", "--out", "out", "--same", "person").code == 0
    train, test = visits()
    assert sorted(";".join(row[:-1]) for row in train + test) == sorted(ROWS)
    assert not {row[0] for row in train} & {row[0] for row in test}
    assert len({(row[0], row[-1]) for row in train + test}) == 7
    report = heldout.audit("out/train.csv", test="out/test.csv", target="y")
    assert report.data.columns["heldout_group"].role == "unused"


@pytest.mark.parametrize(("keep", "days"), [("first", range(1, 8)), ("last", range(22, 29))])
def test_keep_leaves_one_row_of_each_thing(cli, visits, keep, days):
    cli("split", "visits.csv", "--out", "out", "--same", "person", "--time", "day", "--keep", keep)
    train, test = visits()
    assert [int(row[1][-2:]) for row in train + test] == list(days)


def test_split_never_writes_over_its_input(cli, visits, tmp_path):
    (tmp_path / "visits.csv").rename(tmp_path / "test.csv")
    assert "never written over" in cli("split", "test.csv", "--out", ".").err
    assert not (tmp_path / "train.csv").exists()


def test_init_drafts_settings_that_an_audit_accepts(cli, tmp_path):
    heldout.datasets.cars().write_csv(tmp_path / "cars.csv")
    assert cli("init", "cars.csv", "--target", "mpg").code == 0
    draft = tomllib.loads((tmp_path / "heldout.toml").read_text())
    assert draft == {"target": "mpg", "time": "model year", "same": ["car name"]}
    assert cli("audit", "cars.csv").code == 0
    assert "exists already" in cli("init", "cars.csv").err


@pytest.mark.parametrize("routing", [False, True])
def test_splitters_work_in_scikit_learn(routing):
    cars = heldout.datasets.cars()
    x, y, names = cars.drop("mpg", "car name"), cars["mpg"].to_numpy(), cars["car name"].to_numpy()
    with sklearn.config_context(enable_metadata_routing=routing):
        # With routing, scikit-learn 1.6 fails on any splitter unless `params` is given.
        by_time = cross_validate(
            Ridge(), x, y, cv=heldout.TimeSplit("model year", folds=3), params={}, return_indices=True
        )
        search = GridSearchCV(Ridge(), {"alpha": [1, 1e9]}, cv=heldout.GroupSplit(folds=4)).fit(
            x, y, groups=names
        )
    years = cars["model year"].to_numpy()
    for train, test in zip(*by_time["indices"].values(), strict=True):
        assert years[train].max() < years[test].min()
    assert (search.best_params_, search.n_splits_) == ({"alpha": 1}, 4)
    for train, test in heldout.GroupSplit("car name").split(cars):
        assert not np.isin(names[test], names[train]).any()


@pytest.mark.parametrize("label", ["WEB", "null", "?", "", "01", "-1"])
@pytest.mark.parametrize("kind", [list, np.array])
def test_group_labels_are_taken_as_given(label, kind):
    groups = kind([*map(str, range(1, 31))] * 3 + [label] * 10)
    tests = [
        test.tolist() for _, test in heldout.GroupSplit(folds=31).split(np.zeros((100, 1)), groups=groups)
    ]
    assert sorted(tests) == [[row, row + 30, row + 60] for row in range(30)] + [list(range(90, 100))]


@pytest.mark.parametrize(
    ("splitter", "groups"),
    [
        (heldout.GroupSplit(folds=2), np.arange(8)),
        (heldout.TimeSplit(folds=2), np.arange(8)),
        (heldout.SpaceSplit(folds=2), np.arange(16).reshape(8, 2)),
    ],
)
def test_groups_need_a_value_for_each_row(splitter, groups):
    with pytest.raises(heldout.HeldoutError, match="`groups` has 8 values and `X` has 10 rows"):
        splitter.split(np.zeros((10, 1)), groups=groups)


def test_a_word_among_the_numbers_of_a_key_is_a_group():
    sites = [*map(str, range(1, 31))] * 3 + ["WEB"] * 10
    tests = [test.tolist() for _, test in heldout.GroupSplit("site", folds=31).split({"site": sites})]
    assert list(range(90, 100)) in tests
