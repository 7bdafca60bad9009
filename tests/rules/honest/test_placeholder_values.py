import numpy as np
import pytest
from helpers import audit, finding, linear_table, status

random = np.random.default_rng(0)


def with_code(values, code):
    return np.where(np.arange(500) % 25 == 0, code, values)


@pytest.mark.parametrize(
    ("column", "values", "code"),
    [
        ("c", random.normal(15, 10, 500), -200),
        ("c", random.integers(18, 90, 500), 999),
        ("c", random.lognormal(3, 1, 500), -1),
        ("c", random.integers(1, 6, 500), 99),
        ("y", random.normal(50, 10, 500), 9999),
    ],
)
def test_a_planted_code_and_its_remedy(column, values, code):
    table = linear_table().with_columns(**{column: with_code(values, code)})
    found = finding(audit(table), "placeholder-values")
    assert (found.status, found.columns) == ("warn", (column,))
    assert f"{column} is {code} in 20 rows" in found.summary
    assert f"--missing {code}" in found.remedy
    assert status(audit(table, missing=[str(code)]), "placeholder-values") == "pass"


def test_ordinary_columns():
    table = linear_table().with_columns(
        zeros=with_code(random.normal(100, 5, 500), 0),
        signs=random.integers(-1, 2, 500),
        change=random.integers(-1, 30, 500),
        tiers=random.choice([9, 19, 49, 99, 999], 500),
        counts=random.zipf(1.7, 500),
        percent=random.integers(0, 100, 500),
    )
    assert status(audit(table), "placeholder-values") == "pass"
