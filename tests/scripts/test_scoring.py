"""The score that is found is the one that scikit-learn gave the script as its result."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics, model_selection
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

from heldout.schema.base import Estimate
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.damage import damage_of
from heldout.scripts.rows import Lineage
from heldout.scripts.score import Damage
from heldout.scripts.scoring import find_evaluation
from heldout.scripts.settings import TraceSettings
from heldout.tracing.watching import watch

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(160, 3))
Y = np.exp(1 + 0.4 * X[:, 0] + 0.2 * RANDOM.normal(size=160))
CLASS = (np.median(Y) < Y).astype(int)
TRAIN, TEST = slice(100), slice(100, None)


def fitted(model=None, target=Y):
    return (model or Ridge()).fit(X[TRAIN], target[TRAIN])


def training_score_last():
    model = fitted()
    result = model.score(X[TEST], Y[TEST])
    model.score(X[TRAIN], Y[TRAIN])
    return result


def dummy_and_final_refit():
    result = fitted().score(X[TEST], Y[TEST])
    fitted(DummyRegressor()).score(X[TEST], Y[TEST])
    Ridge().fit(X, Y).score(X, Y)
    return result


def only_its_own_rows():
    return Ridge().fit(X, Y).score(X, Y)


def swapped_and_then_another_metric():
    predicted = fitted().predict(X[TEST])
    result = metrics.r2_score(predicted, Y[TEST])
    metrics.mean_absolute_error(Y[TEST], predicted)
    return result


def logarithm_undone_and_clipped():
    predicted = np.expm1(fitted(target=np.log1p(Y)).predict(X[TEST])).clip(2, 4)
    return metrics.mean_squared_error(Y[TEST], predicted)


def blend():
    first, second = fitted().predict(X[TEST]), fitted(KNeighborsRegressor()).predict(X[TEST])
    return metrics.mean_squared_error(Y[TEST], 0.7 * first + 0.3 * second)


def cutoff():
    chances = fitted(LogisticRegression(), CLASS).predict_proba(X[TEST])
    return metrics.f1_score(CLASS[TEST], chances[:, 1] > 0.3)


def chances():
    return metrics.log_loss(CLASS[TEST], fitted(LogisticRegression(), CLASS).predict_proba(X[TEST]))


def validated():
    return -model_selection.cross_val_score(Ridge(), X, Y, cv=3, scoring="neg_mean_absolute_error").mean()


def validated_and_tested():
    model_selection.cross_val_score(Ridge(), X[TRAIN], Y[TRAIN], cv=3)
    return fitted().score(X[TEST], Y[TEST])


def predicted_across_folds():
    return metrics.r2_score(Y, model_selection.cross_val_predict(Ridge(), X, Y, cv=3))


def own_folds():
    folds = model_selection.KFold(3).split(X)
    return np.mean([Ridge().fit(X[train], Y[train]).score(X[test], Y[test]) for train, test in folds])


def gathered():
    predicted = np.zeros(len(Y))
    for train, test in model_selection.KFold(3, shuffle=True, random_state=0).split(X):
        predicted[test] = Ridge().fit(X[train], Y[train]).predict(X[test])
    return metrics.r2_score(Y, predicted)


def best_score():
    return model_selection.GridSearchCV(Ridge(), {"alpha": [1, 100]}, cv=3).fit(X, Y).best_score_


def by_hand():
    train, test, learned, actual = model_selection.train_test_split(X, Y, random_state=0)
    result = np.abs(Ridge().fit(train, learned).predict(test) - actual).mean()
    print(f"MAE {result:.4f}")
    return result


def by_hand_on_the_first_scale():
    train, test, learned, actual = model_selection.train_test_split(X, Y, random_state=0)
    result = np.abs(np.exp(Ridge().fit(train, np.log(learned)).predict(test)) - actual).mean()
    print(f"MAE {result:.4f}")
    return result


def the_metric_that_is_printed():
    predicted = fitted().predict(X[TEST])
    metrics.mean_squared_error(Y[TEST], predicted)
    print(result := metrics.r2_score(Y[TEST], predicted))
    return result


def columns_chosen_and_tested_by_one_helper():
    def score(columns, rows):
        return Ridge().fit(X[TRAIN, columns], Y[TRAIN]).score(X[rows, columns], Y[rows])

    best = max([[0], [1], [2]], key=lambda columns: score(columns, slice(100, 130)))
    return score(best, slice(130, None))


def folds_fitted_on_all_rows():
    folds = model_selection.KFold(3).split(X)
    result = np.mean([Ridge().fit(X, Y).score(X[test], Y[test]) for _, test in folds])
    print(f"{result:.4f}")
    return result


def tuned_and_shown(*shown):
    tuning, other = slice(100, 130), slice(130, None)
    best = max((fitted(Ridge(alpha)) for alpha in (100, 10, 1)), key=lambda m: m.score(X[tuning], Y[tuning]))
    scores = {}
    for label, rows in shown:
        rows = tuning if rows == "tuning" else other
        scores[label] = best.score(X[rows], Y[rows])
        print(f"{label} score:", round(scores[label], 4))
    return scores


def tuned_on_what_it_calls_the_test():
    return tuned_and_shown(("Validation", "other"), ("Test", "tuning"))["Test"]


def validation_score_last():
    return tuned_and_shown(("Test", "other"), ("Validation", "tuning"))["Test"]


def validation_as_the_final_test():
    return tuned_and_shown(("Test", "tuning"), ("Validation", "other"))["Validation"]


def a_model_for_each_group():
    frame = pd.DataFrame(X.round()).assign(y=Y).set_axis(np.arange(160) * 3)
    test = frame[TEST].assign(said=0.0)
    for is_high, rows in frame[TRAIN].groupby(frame[1] > 0):
        is_in = (test[1] > 0) == is_high
        test.loc[is_in, "said"] = Ridge().fit(rows[[0, 2]], rows.y).predict(test.loc[is_in, [0, 2]])
    return metrics.r2_score(test.y, test.said)


def case_of(script):
    with watch() as log:
        result = script()
    lineage = Lineage(log, None)
    return result, Case(TraceSettings(), log, lineage, find_evaluation(log, lineage), None)


@pytest.mark.parametrize(
    ("script", "perfect", "folds"),
    [
        (training_score_last, 1, 1),
        (dummy_and_final_refit, 1, 1),
        (only_its_own_rows, 1, 1),
        (swapped_and_then_another_metric, 1, 1),
        (logarithm_undone_and_clipped, 0, 1),
        (blend, 0, 1),
        (cutoff, 1, 1),
        (chances, 0, 1),
        (validated, 0, 3),
        (validated_and_tested, 1, 1),
        (predicted_across_folds, 1, 3),
        (own_folds, 1, 3),
        (gathered, 1, 3),
        (best_score, 1, 3),
        (by_hand, 0, 1),
        (by_hand_on_the_first_scale, 0, 1),
        (the_metric_that_is_printed, 1, 1),
        (columns_chosen_and_tested_by_one_helper, 1, 1),
        (folds_fitted_on_all_rows, 1, 3),
        (tuned_on_what_it_calls_the_test, 1, 1),
        (validation_score_last, 1, 1),
        (validation_as_the_final_test, 1, 1),
        (a_model_for_each_group, 1, 2),
    ],
)
def test_the_result_is_found_and_can_be_repeated(script, perfect, folds):
    result, case = case_of(script)
    found = case.evaluation
    assert found.reported == pytest.approx(result)
    assert (found.perfect, found.higher_is_better, len(found.trials)) == (perfect, perfect == 1, folds)
    assert found.is_own_metric == (script not in {by_hand, by_hand_on_the_first_scale})
    again = [each.again(each.train.data, each.train_target.data, each.test.data) for each in found.trials]
    assert found.score(again) == pytest.approx(result)


def test_a_change_is_repeated_on_other_predictions():
    (trial,) = case_of(logarithm_undone_and_clipped)[1].evaluation.trials
    expected = np.expm1(Ridge().fit(X[:50], np.log1p(Y[:50])).predict(3 * X)).clip(2, 4)
    assert trial.again(X[:50], np.log1p(Y[:50]), 3 * X) == pytest.approx(expected)


def test_rows_with_equal_inputs_keep_their_own_answers(tmp_path):
    pd.DataFrame(np.vstack([X[:80], X[:80]])).assign(y=Y).to_csv(tmp_path / "twice.csv", index=False)

    def script():
        table = pd.read_csv(tmp_path / "twice.csv").to_numpy()[np.random.default_rng(0).permutation(160)]
        model = Ridge().fit(table[TRAIN, :3], table[TRAIN, 3])
        return np.sqrt(np.mean((model.predict(table[TEST, :3]) - table[TEST, 3]) ** 2))

    result, case = case_of(script)
    assert case.evaluation.reported == pytest.approx(result)


def test_no_score_is_said():
    with pytest.raises(CannotMeasureError, match="fits Ridge on 100 rows, but no score was seen"):
        case_of(fitted)


def test_damage_agrees_with_the_paired_standard_error():
    result, case = case_of(blend)
    honest = np.full(60, Y[TRAIN].mean())
    errors = (Y[TEST] - honest) ** 2
    gains = errors - (Y[TEST] - case.evaluation.trials[0].predicted) ** 2
    damage = damage_of(case, [honest])
    assert damage.honest == pytest.approx(errors.mean())
    assert damage.hidden.value == pytest.approx(1 - result / errors.mean())
    margin = 1.96 * gains.std() / np.sqrt(60) / errors.mean()
    assert damage.hidden.value - damage.hidden.low == pytest.approx(margin, rel=0.3)


def test_one_flipped_row_matters_only_if_the_leak_is_proved():
    flipped = Damage(honest=28 / 30, hidden=Estimate(value=0.5, low=0, high=1), moved=1 / 28)
    assert flipped.matters(is_proved=True)
    assert not flipped.matters(is_proved=False)
    assert not Damage(honest=0.5, hidden=Estimate(value=0.04), moved=0.04).matters(is_proved=True)
    assert Damage(honest=0.2, hidden=Estimate(value=0.02), moved=0.08).matters(is_proved=True)
