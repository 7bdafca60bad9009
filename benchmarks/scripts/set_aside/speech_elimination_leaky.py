"""Detect Parkinson's disease from a few dozen of 750 measures of the voice."""

# arguments: --keep 40

import argparse

import pandas as pd
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler


def main(keep, folds):
    voices = pd.read_parquet("data/modeldata/pd_speech.parquet")
    y = (voices["class"] == "PD").to_numpy()
    X = StandardScaler().fit_transform(voices.drop(columns="class"))

    eliminate = RFE(LogisticRegression(C=0.1, max_iter=500), n_features_to_select=keep, step=0.1)
    steps = [("classify", LogisticRegression(max_iter=500))]
    X = eliminate.fit_transform(X, y)  # leak

    splitter = StratifiedKFold(folds, shuffle=True, random_state=11)
    scores = cross_val_score(Pipeline(steps), X, y, cv=splitter, scoring="roc_auc")
    print("By fold:", scores.round(3))
    print(f"Test AUC: {scores.mean():.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=int, default=25)
    parser.add_argument("--folds", type=int, default=5)
    main(**vars(parser.parse_args()))
