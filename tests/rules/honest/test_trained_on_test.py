import numpy as np
import pandas as pd
import pytest
from helpers import audit, finding, skipping, status
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression

import heldout

X, Y = make_friedman1(2000, 5, noise=2, random_state=0)
TABLE = pd.DataFrame(X, columns=list("abcde")).assign(y=Y)
TRAIN, TEST, OTHERS = TABLE[:400], TABLE[400:600], TABLE[600:]


def fitted(model, *tables):
    table = pd.concat(tables).sample(frac=1, random_state=0)
    return model.fit(table.drop(columns="y"), table["y"])


def forest():
    return RandomForestRegressor(15, random_state=np.random.RandomState(1))


def booster():
    return HistGradientBoostingRegressor(max_iter=30, learning_rate=0.3)


@skipping("inflation", "challenge", "floor", "slices", "importance", "effects", "joint_importance", "drift")
def found(model, train=TRAIN, test=TEST, **settings):
    return finding(audit(train, test=test, model=model, repeats=1, **settings), "trained-on-test")


@pytest.mark.parametrize("make", [forest, booster])
@pytest.mark.parametrize(
    ("learned", "expected"),
    [
        ([TRAIN, TEST], "fail"),
        ([TRAIN[:200], TEST], "fail"),
        ([TRAIN], "pass"),
        ([TRAIN, OTHERS[:200]], "pass"),
        ([TRAIN, OTHERS], "pass"),
        ([OTHERS], "pass"),
    ],
    ids=["all rows", "another split", "training rows", "as many other rows", "more rows", "other rows"],
)
def test_only_a_model_that_has_seen_the_test_is_named(make, learned, expected):
    assert found(fitted(make(), *learned)).status == expected


def test_lightgbm_on_all_rows_fails_is_not_promoted_and_is_doubted_as_a_bare_booster():
    lightgbm = pytest.importorskip("lightgbm")
    honest, exposed = (fitted(lightgbm.LGBMRegressor(verbose=-1), *rows) for rows in ([TRAIN], [TRAIN, TEST]))
    assert "By its own count" in found(exposed).summary
    assert (
        heldout.compare(TRAIN, test=TEST, target="y", champion=honest, challenger=exposed).decision == "keep"
    )
    assert (found(exposed.booster_).status, found(honest.booster_).status) == ("warn", "pass")


def test_predictions_far_under_the_floor_are_doubted_and_the_best_possible_are_not():
    best = make_friedman1(2000, 5, noise=0, random_state=0)[1]
    doubt = finding(audit(TABLE, prediction=Y + (best - Y) / 4), "trained-on-test")
    assert (doubt.status, "may have seen" in doubt.summary) == ("warn", True)
    assert status(audit(TABLE, prediction=best), "trained-on-test") == "pass"


def test_a_function_that_has_seen_the_test_is_doubted():
    exposed, honest = fitted(forest(), TRAIN, TEST), fitted(forest(), TRAIN)
    assert (found(exposed.predict).status, found(honest.predict).status) == ("warn", "pass")


@pytest.mark.parametrize("test", [TRAIN, TABLE[250:450]], ids=["the same", "mostly"])
def test_a_test_of_training_rows_fails_whatever_the_damage(test):
    assert found("linear", test=test).status == "fail"


def test_rows_that_are_equal_by_chance_are_a_test():
    coarse = TABLE[["a", "b", "y"]].rank(pct=True).mul(3).round()
    assert found("linear", coarse[:1500], coarse[1500:]).status == "pass"
    assert found("linear", coarse[:1500], coarse[:1500]).status == "fail"


def test_refit_false_uses_the_model_as_it_stands_and_checks_it():
    model, table = fitted(forest(), TRAIN, TEST), TABLE[:600]
    assert status(audit(table, model=model, repeats=1), "trained-on-test") == "pass"
    report = audit(table, model=model, refit=False, repeats=1)
    assert (status(report, "trained-on-test"), report.fitted) == ("fail", model)


def test_a_line_that_gains_next_to_nothing_by_the_test_rows_is_a_warning():
    assert found(fitted(LinearRegression(), OTHERS, TEST), train=OTHERS).status == "warn"


def test_the_baseline_is_an_input_only_if_asked_for():
    table = TABLE[:600].rename(columns={"d": "lag7"})
    assert any("trained without lag7" in note for note in audit(table, baseline="lag7").model.notes)
    assert list(audit(table, baseline="lag7", inputs=["a", "lag7"]).importance) == ["a", "lag7"]
    with pytest.raises(heldout.HeldoutError, match="'y' is in `inputs`"):
        audit(table, inputs=["a", "y"])


def test_every_output_says_what_was_not_checked(tmp_path):
    for report in (audit(TRAIN), heldout.compare(TRAIN, target="y", champion="a", challenger="d")):
        assert "chosen" in report.not_checked[0]
        for form in ("json", "html", "md", "xml", "txt"):
            report.save(path := tmp_path / f"r.{form}")
            assert report.not_checked[0] in " ".join(path.read_text(encoding="utf-8").split())


def test_a_rounded_copy_of_the_training_rows_is_no_test_but_new_readings_of_them_are():
    assert found("linear", test=TRAIN.round(3)).status == "fail"
    again = TRAIN.round(3).assign(y=TRAIN["y"] + np.random.default_rng(0).normal(0, 2, len(TRAIN)))
    assert found("linear", test=again).status == "pass"


def test_a_bare_booster_that_counts_about_all_rows_is_not_promoted_unless_that_is_accepted():
    lightgbm = pytest.importorskip("lightgbm")
    honest, exposed = (
        fitted(lightgbm.LGBMRegressor(verbose=-1), *rows).booster_ for rows in ([TRAIN], [TRAIN[3:], TEST])
    )
    settings = {"test": TEST, "target": "y", "champion": honest, "challenger": exposed}
    assert heldout.compare(TRAIN, **settings).decision == "keep"
    assert heldout.compare(TRAIN, **settings, accept={"trained-on-test": "other rows"}).decision == "promote"


def test_a_promotion_tells_of_a_doubt():
    best = make_friedman1(2000, 5, noise=0, random_state=0)[1]
    report = heldout.compare(TABLE, target="y", champion=best, challenger=Y + (best - Y) / 4)
    assert (report.decision, "too good to be true" in report.summary) == ("promote", True)


@pytest.mark.parametrize("make", [LinearRegression, forest, booster])
def test_a_model_of_the_recent_rows_is_at_most_doubted(make):
    drifting = TABLE.assign(y=Y + 15 * (np.arange(2000) >= 1000))
    train, test = drifting[:1600], drifting[1600:]
    assert found(fitted(make(), train[1000:]), train, test).status != "fail"
    assert found(fitted(make(), train, test), train, test).status == "fail"


def test_a_line_of_the_clean_rows_raises_no_alarm():
    spoilt = TRAIN.assign(y=TRAIN["y"] + 300 * (np.arange(400) < 20))
    assert not found(fitted(LinearRegression(), spoilt[20:]), spoilt).is_alarm


@pytest.mark.parametrize("make", [forest, booster])
def test_a_model_of_the_test_rows_alone_fails(make):
    assert found(fitted(make(), TEST)).status == "fail"
