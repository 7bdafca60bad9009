import numpy as np
import pytest

from heldout.stats.group_means import groups_of_others


@pytest.mark.parametrize("size", [2, 5, 31, 200])
@pytest.mark.parametrize("decimals", [5, 15])
def test_groups_are_recovered_from_the_means_of_their_other_rows(size, decimals):
    random = np.random.default_rng(size)
    groups = random.permutation(np.arange(20 * size) % 20)
    y = 100 * random.normal(size=len(groups))
    x = ((np.bincount(groups, y)[groups] - y) / (size - 1)).round(decimals)
    with np.errstate(all="ignore"):
        found = groups_of_others(x, y)
    assert ((found[:, None] == found) == (groups[:, None] == groups)).all()


def test_unrelated_numbers_make_no_groups():
    x, y = np.random.default_rng(0).normal(size=(2, 2000))
    assert len(np.unique(groups_of_others(x, y))) == 2000
