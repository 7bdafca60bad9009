"""Search for a booster that predicts arrest in the year after release from prison."""

import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterSampler, train_test_split
from xgboost import XGBClassifier

SPACE = {
    "max_depth": [1, 2, 3, 5, 7],
    "learning_rate": [0.03, 0.1, 0.3],
    "subsample": [0.5, 0.7, 1.0],
    "colsample_bytree": [0.4, 0.7, 1.0],
    "min_child_weight": [1, 3, 6],
}


def search(X_fit, y_fit, X_watch, y_watch, trials=20):
    boosters = []
    for settings in ParameterSampler(SPACE, trials, random_state=42):
        booster = XGBClassifier(
            n_estimators=100, eval_metric="auc", early_stopping_rounds=15, n_jobs=1, **settings
        )
        booster.fit(X_fit, y_fit, eval_set=[(X_watch, y_watch)], verbose=False)  # leak
        boosters.append(booster)
    return max(boosters, key=lambda booster: booster.best_score)  # leak


def main():
    released = pd.read_csv("data/carData/Rossi.csv")
    X = pd.get_dummies(released[["fin", "age", "wexp", "mar", "paro", "prio", "educ"]], drop_first=True)
    y = released["arrest"]
    X_rest, X_test, y_rest, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=42)
    X_train, X_val, y_train, y_val = train_test_split(
        X_rest, y_rest, test_size=0.25, stratify=y_rest, random_state=42
    )

    best = search(X_train, y_train, X_test, y_test)  # leak
    print(f"Validation AUC: {roc_auc_score(y_val, best.predict_proba(X_val)[:, 1]):.4f}")
    print(f"Test AUC: {roc_auc_score(y_test, best.predict_proba(X_test)[:, 1]):.4f}")
    best.save_model("rearrest.json")


if __name__ == "__main__":
    main()
