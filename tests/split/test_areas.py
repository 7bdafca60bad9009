"""A split by space keeps squares whole, wherever it is asked for."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, check_cv, cross_val_predict

from heldout import HeldoutError, SpaceSplit
from heldout.split.areas import area_groups, unwrapped
from tests.helpers import audit
from tests.maps import PLACE, hilly_table, squares

TABLE = hilly_table()


def as_lists(folds):
    return [(train.tolist(), test.tolist()) for train, test in folds]


def test_each_row_is_tested_once_and_never_beside_its_square():
    folds, square = list(SpaceSplit(PLACE, area=0.5, folds=4).split(TABLE)), squares(TABLE, 0.5)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(TABLE)))
    for train, test in folds:
        assert len(train) + len(test) == len(TABLE)
        assert 80 <= len(test) <= 120
        assert not set(square[train]) & set(square[test])


def test_the_folds_depend_on_the_seed_and_not_on_how_the_coordinates_are_given():
    folds = as_lists(SpaceSplit(PLACE).split(TABLE))
    assert folds == as_lists(SpaceSplit(["x1", "x2"]).split(TABLE.to_numpy()))
    assert folds == as_lists(SpaceSplit().split(TABLE, groups=TABLE.select(PLACE).to_numpy()))
    assert folds == as_lists(pickle.loads(pickle.dumps(SpaceSplit(PLACE))).split(TABLE))
    assert folds != as_lists(SpaceSplit(PLACE, seed=1).split(TABLE))


def test_scikit_learn_takes_it_as_a_splitter():
    x, y = TABLE.drop("y").to_numpy(), TABLE["y"].to_numpy()
    splitter = SpaceSplit(["x1", "x2"], area=1, folds=3)
    assert check_cv(splitter) is splitter
    assert repr(splitter) == "SpaceSplit(area=1, folds=3, location=['x1', 'x2'], seed=42)"
    search = GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=SpaceSplit(folds=3)).fit(x, y, groups=x[:, 1:])
    assert search.n_splits_ == 3
    predicted = cross_val_predict(Ridge(), x, y, cv=splitter)
    for train, test in splitter.split(x):
        assert predicted[test] == pytest.approx(Ridge().fit(x[train], y[train]).predict(x[test]))


def test_a_point_on_a_border_lies_in_the_square_that_starts_there():
    points = np.array([[0.3, 0], [0.39, 0], [0.29, 0], [-0.01, 0], [0.01, 0], [np.nan, 0], [np.nan, 0]])
    assert area_groups(points, 0.1).tolist() == [0, 0, 2, 3, 4, 5, 6]


def test_twins_join_their_squares():
    points = np.array([[0.5, 0], [1.5, 0], [1.6, 0], [2.5, 0]])
    assert area_groups(points, 1, twins=np.array([0, 0, 2, 3])).tolist() == [0, 0, 0, 3]


def test_neighbours_across_the_date_line_stay_neighbours():
    assert unwrapped(np.array([175.0, 179, -179])).tolist() == [175, 179, 181]
    around_the_world = np.linspace(-179, 179, 20)
    assert unwrapped(around_the_world).tolist() == around_the_world.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "space"}, "A space split needs `location`"),
        ({"area": 1}, "`area` needs `location`"),
        ({"location": "c1"}, "name two columns"),
        ({"location": ["c1", "y"]}, "both the location column and the target"),
        ({"location": ["c1", "town"]}, "Name a column of numbers"),
        ({"location": PLACE, "area": 100}, "Choose a smaller `area`"),
        ({"split": SpaceSplit()}, "A SpaceSplit needs `location`"),
    ],
)
def test_a_split_that_cannot_be_made_says_why(settings, message):
    with pytest.raises(HeldoutError, match=message):
        audit(TABLE.with_columns(town=pl.lit("Ulm")), **settings)


def test_the_split_command_writes_whole_squares(cli):
    TABLE.write_csv("map.csv")
    result = cli("split", "map.csv", "--location", "c1,c2", "--area", 0.5, "--out", "parts")
    assert "Each area is a square of 0.5 in c1 and c2." in result.out
    train, test = (pl.read_csv(f"parts/{side}.csv") for side in ("train", "test"))
    assert len(train) + len(test) == len(TABLE)
    assert 60 <= len(test) <= 100
    assert not set(squares(train, 0.5)) & set(squares(test, 0.5))
