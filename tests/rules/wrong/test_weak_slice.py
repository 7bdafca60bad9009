import numpy as np
import polars as pl
import pytest
from helpers import audit, finding, status
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from heldout import HeldoutError

ROWS = 1000
RANDOM = np.random.default_rng(1)
A, B, NOISE = RANDOM.normal(size=(3, ROWS))
SHOP = RANDOM.choice(list("abcdefghij"), ROWS)
PREDICTED = np.exp(2 + 0.6 * A)


def report_of(errors, extra=None, **settings):
    columns = {"a": A, "b": B, "shop": SHOP, "p": PREDICTED, "y": PREDICTED + errors}
    return audit(pl.DataFrame(columns | (extra or {})), prediction="p", **settings)


def test_a_noisy_slice_warns_with_the_right_figures():
    there, weights = SHOP == "c", 1.0 + np.arange(ROWS) % 3
    errors = NOISE * np.where(there, 3, 1)
    report = report_of(errors, {"w": weights}, weight="w", cost="2 * (actual - predicted)", volume=10)
    (found,) = report.slices
    assert (found.label, found.rows, found.weak_by) == ("shop is c", there.sum(), "error")
    inside = {
        "y_true": (PREDICTED + errors)[there],
        "y_pred": PREDICTED[there],
        "sample_weight": weights[there],
    }
    assert found.rmse_low < found.rmse == pytest.approx(root_mean_squared_error(**inside))
    assert found.metrics["mae"] == pytest.approx(mean_absolute_error(**inside))
    assert found.metrics["r2"] == pytest.approx(r2_score(**inside))
    assert found.bias == pytest.approx(np.average(errors[there], weights=weights[there]))
    assert found.other_rmse**2 == pytest.approx(np.average(errors[~there] ** 2, weights=weights[~there]))
    assert found.error_share == pytest.approx((weights * errors**2)[there].sum() / (weights @ errors**2))
    assert (found.cost_net, found.cost_gross) == pytest.approx((20 * found.bias, 20 * found.metrics["mae"]))
    assert status(report, "weak-slice") == "warn"


@pytest.mark.parametrize(("above", "expected"), [(1.2, "note"), (0, "warn")])
def test_a_somewhat_noisier_slice_is_a_note_unless_it_is_wide(above, expected):
    report = report_of(NOISE * np.where(above < B, 1.6, 1))
    assert report.slices[0].columns == ("b",)
    assert status(report, "weak-slice") == expected


@pytest.mark.parametrize("errors", [NOISE, NOISE + 3, 0 * NOISE])
def test_even_errors_pass(errors):
    assert status(report_of(errors, accept={"target-leak": "exact"}), "weak-slice") == "pass"


def test_growth_is_said_once():
    report = report_of(0.2 * PREDICTED * NOISE)
    assert not report.slices
    assert status(report, "weak-slice") == "note"
    assert finding(report, "weak-slice").summary.startswith("Errors grow with the prediction")


def test_growth_does_not_hide_a_slice():
    report = report_of(0.2 * PREDICTED * NOISE * np.where(SHOP == "c", 4, 1))
    assert [found.label for found in report.slices] == ["shop is c"]


def test_missing_values_of_a_dropped_column_are_a_slice():
    gaps = SHOP < "c"
    extra = {"shop": SHOP[::-1], "income": np.where(gaps, np.nan, B[::-1])}
    (found,) = report_of(NOISE + 2 * gaps, extra, drop=["income"]).slices
    assert (found.label, found.weak_by) == ("income is missing", "bias")


def test_a_dropped_copy_of_the_target_is_no_slice():
    assert not report_of(9 * NOISE, {"receipts": 2 * (PREDICTED + 9 * NOISE) + B}, drop=["receipts"]).slices


def test_an_id_is_no_slice():
    assert not report_of(NOISE * np.where(np.arange(ROWS) < 100, 4, 1), {"id": np.arange(ROWS)}).slices


def test_too_few_rows_is_no_pass():
    report = audit(pl.DataFrame({"a": A, "p": A, "y": A + NOISE}).head(20), prediction="p")
    assert status(report, "weak-slice") == "skipped"


def test_insurance_smokers_are_cut_near_a_bmi_of_30(public_data):
    report = audit(public_data / "insurance.csv", target="charges")
    lean, heavy = sorted(report.slices[:2], key=lambda found: found.bias)
    cuts = [c.low or c.high for found in (lean, heavy) for c in found.conditions if c.column == "bmi"]
    assert cuts == pytest.approx([30, 30], abs=1)
    assert lean.label.startswith("smoker is yes and bmi <")
    assert heavy.label.startswith("smoker is yes and bmi ≥")
    assert lean.bias < 0 < heavy.bias


def test_named_conditions_are_always_reported():
    some, none = report_of(NOISE, slice=["B > 1 and shop <> 'a'", "a > 99"]).named_slices
    there = (B > 1) & (SHOP != "a")
    assert (some.label, some.columns, some.rows) == ("B > 1 and shop <> 'a'", ("b", "shop"), there.sum())
    assert some.bias == pytest.approx(NOISE[there].mean())
    assert (none.rows, none.rmse, none.bias, none.metrics["mae"]) == (0, None, None, None)


def test_a_named_column_holds_every_row_once():
    extra = {"town": [f"t{row % 50}" for row in range(ROWS)], "unit price": np.where(A > 1, np.nan, B)}
    slices = report_of(NOISE, extra, slice=["shop", "town", "unit price"]).named_slices
    for name, count in {"shop": 10, "town": 25, "unit price": 5}.items():
        rows = [found.rows for found in slices if found.columns == (name,)]
        assert (len(rows), sum(rows)) == (count, ROWS)


@pytest.mark.parametrize("text", ["shoop", "a +", "a + 1", "nope > 2"])
def test_a_bad_named_slice_is_refused(text):
    with pytest.raises(HeldoutError, match="`slice`"):
        report_of(NOISE, slice=[text])
