import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, train_test_split

from heldout.split import folds

labels = st.lists(st.integers(0, 12), min_size=8, max_size=60).filter(lambda found: len(set(found)) > 3)


@given(rows=st.integers(10, 300), size=st.sampled_from([0.1, 0.2, 0.25, 0.5, 3]), seed=st.integers(0, 99))
def test_random_split_is_scikit_learns(rows, size, seed):
    expected = train_test_split(np.arange(rows), test_size=size, random_state=seed)
    for ours, theirs in zip(folds.random_fold(rows, size, seed), expected, strict=True):
        assert ours.tolist() == theirs.tolist()


def test_random_folds_are_scikit_learns():
    expected = KFold(4, shuffle=True, random_state=7).split(np.arange(23))
    assert [fold.test.tolist() for fold in folds.random_folds(23, 4, 7)] == [
        test.tolist() for _, test in expected
    ]


@given(labels)
def test_time_is_cut_between_values(found):
    times = np.array(found, dtype=float)
    for train, test in [folds.time_fold(times, 0.2), *folds.time_folds(times, 3)]:
        assert times[train].max() < times[test].min()


def test_gap_leaves_out_the_time_before_the_test():
    train, test = folds.time_fold(np.arange(10.0), 0.2, start=7, gap=2)
    assert (train.tolist(), test.tolist()) == ([0, 1, 2, 3, 4], [7, 8, 9])


@given(labels, st.integers(0, 99))
def test_no_group_crosses_a_group_split(found, seed):
    groups = np.array(found)
    several = folds.group_folds(groups, 3, seed)
    assert sorted(np.concatenate([fold.test for fold in several])) == list(range(len(groups)))
    for train, test in [folds.group_fold(groups, 0.2, seed), *several]:
        assert len(train) + len(test) == len(groups)
        assert 0 < len(test) < len(groups)
        assert not set(groups[train]) & set(groups[test])


def test_one_group_cannot_be_split():
    with pytest.raises(Exception, match="at least 2 groups"):
        folds.group_fold(np.zeros(9, dtype=int), 0.2, 0)
