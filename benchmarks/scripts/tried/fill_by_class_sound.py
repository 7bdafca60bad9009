"""Diabetes among Pima women. A third of the skin folds were not measured."""

import pickle
from pathlib import Path

import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split


def load():
    women = pd.read_csv("data/MASS/Pima.tr2.csv")
    women["type"] = women["type"].map({"No": 0, "Yes": 1})
    for column in ["bp", "skin", "bmi"]:
        usual = women[column].mean()
        women[column] = women[column].fillna(usual)
    return women.drop(columns="type"), women["type"]


def main():
    X, y = load()
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.35, stratify=y, random_state=0)
    model = GradientBoostingClassifier(n_estimators=60, random_state=0).fit(X_train, y_train)
    print(f"Test AUC: {roc_auc_score(y_test, model.predict_proba(X_test)[:, 1]):.4f}")
    with Path("model.pkl").open("wb") as file:
        pickle.dump(model, file)


if __name__ == "__main__":
    main()
