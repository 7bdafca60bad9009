"""How large a planted fault is, from scikit-learn's refits or the planted truth. heldout has no part in it."""

import pandas as pd

from benchmarks.real_tables.refits import estimator, on_the_last_fifth, out_of_fold, rmse

NOISE = 1  # the RMSE that a case with a test table or with predictions would have without its fault


def size(rule, planted):
    """The RMSE with the fault laid bare, over that without, less 1. None if the fault is not one of the score."""
    table, settings, columns, key = planted
    x, y = _parted(table)
    if "prediction" in settings:
        return rmse(y - table[settings["prediction"]]) / NOISE - 1
    if "test" in settings:
        test_x, test_y = _parted(settings["test"])
        return rmse(test_y - _model(settings, x).fit(x, y).predict(test_x)) / NOISE - 1
    if rule == "target-leak":
        rest = x.drop(columns=list(columns))
        honest = out_of_fold(_model(settings, rest), rest, y, repeats=1)
    elif rule == "future-in-train":
        honest = on_the_last_fifth(_model(settings, x), x, y, key)
    elif key is not None:
        honest = out_of_fold(_model(settings, x), x, y, key, repeats=1)
    else:
        return None
    return rmse(honest) / rmse(out_of_fold(_model(settings, x), x, y, repeats=1)) - 1


def _parted(table):
    frame = pd.DataFrame(table)
    return frame.drop(columns="y"), frame["y"].to_numpy(float)


def _model(settings, x):
    model = settings.get("model", "linear")
    return estimator(model, x) if isinstance(model, str) else model
