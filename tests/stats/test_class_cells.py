"""Cells of rows against brute force."""

import numpy as np
import pytest

from heldout.stats.class_cells import Cells, is_cut, ranges


@pytest.mark.parametrize("seed", range(5))
def test_the_unexplained_share_is_that_of_predicting_each_row_from_the_others_in_its_cell(seed):
    random = np.random.default_rng(seed)
    cells = np.append(random.integers(6, size=60), 9)  # The last row is alone.
    classes = np.where(random.random(61) < 0.8, cells % 3, random.integers(3, size=61))
    weights = random.uniform(1, 4, 3)
    actual, each = np.eye(3)[classes], weights[classes]
    flat = np.average(actual, axis=0, weights=each)
    mates = (cells[:, None] == cells) & ~np.eye(61, dtype=bool)
    guesses = [np.average(actual[row], axis=0, weights=each[row]) if row.any() else flat for row in mates]
    expected = each @ ((actual - guesses) ** 2).sum(axis=1) / (each @ ((actual - flat) ** 2).sum(axis=1))
    assert Cells.of(cells, classes, weights).unexplained == pytest.approx(expected)


def test_ranges_find_a_border_exactly_among_many_rows_and_none_in_noise():
    random = np.random.default_rng(0)
    x = random.normal(size=5000)
    classes = np.digitize(x, [-0.123, 2.5])
    assert (ranges(x, classes, 5) == classes).all()
    assert not ranges(x, random.permutation(classes), 5).any()


def test_a_cut_has_rows_up_to_its_border_and_clumps_do_not():
    x = np.random.default_rng(0).normal(size=400)
    sides = np.arange(400) % 2
    assert is_cut(x, (x > 0.8) * 1)
    assert is_cut(x.round(), (x.round() > 0) * 1)
    assert not is_cut(x + 7 * sides, sides)
