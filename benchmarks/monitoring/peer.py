"""NannyML's estimates of the cases in a folder. It runs in an environment of its own, and imports nothing of ours."""

import json
import os
import sys
from pathlib import Path

import pandas as pd

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"


def estimates(reference, new, task):
    import nannyml

    shared = {"y_true": "y", "chunk_size": len(new)}
    if task == "regression":
        inputs = [name for name in new if name not in {"y", "p"}]
        metrics = {"rmse": "rmse", "mae": "mae"}
        estimator = nannyml.DLE(feature_column_names=inputs, y_pred="p", metrics=list(metrics), **shared)
    else:
        reference, new = (rows.assign(call=(rows.p >= 0.5).astype(int)) for rows in (reference, new))
        metrics = {"roc_auc": "auc", "accuracy": "accuracy"}
        estimator = nannyml.CBPE(
            list(metrics), y_pred_proba="p", y_pred="call", problem_type="classification_binary", **shared
        )
    row = estimator.fit(reference).estimate(new.drop(columns="y")).filter(period="analysis").to_df().iloc[0]
    for theirs, ours in metrics.items():
        value, low, high = (
            row[theirs, end] for end in ("value", "lower_confidence_boundary", "upper_confidence_boundary")
        )
        figures = (value, low, high) if task == "regression" else (1 - value, 1 - high, 1 - low)
        yield ours, dict(zip(("value", "low", "high"), map(float, figures), strict=True))


if __name__ == "__main__":
    for path in Path(sys.argv[1]).glob("*.reference"):
        tables = (pd.read_csv(path.with_suffix(suffix)) for suffix in (".reference", ".new"))
        path.with_suffix(".json").write_text(
            json.dumps(dict(estimates(*tables, path.stem.partition("-")[0])))
        )
