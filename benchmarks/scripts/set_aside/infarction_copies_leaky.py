"""Which women survive a heart attack? Deaths are repeated until the classes are about even."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score


def repeat_deaths(rows):
    deaths = rows[rows["died"] == 1]
    return pd.concat([rows, deaths, deaths], ignore_index=True)  # leak


patients = pd.read_csv("data/DAAG/mifem.csv")
patients["died"] = (patients.pop("outcome") == "dead").astype(int)
patients = pd.get_dummies(patients)
patients = repeat_deaths(patients)  # leak

in_train = np.random.default_rng(2024).random(len(patients)) < 0.75
train, test = patients[in_train], patients[~in_train]

trees = ExtraTreesClassifier(n_estimators=80, random_state=2024)
trees.fit(train.drop(columns="died"), train["died"])
predicted = trees.predict(test.drop(columns="died"))
print(f"Test balanced accuracy: {balanced_accuracy_score(test['died'], predicted):.4f}")
Path("survival.pkl").write_bytes(pickle.dumps(trees))
