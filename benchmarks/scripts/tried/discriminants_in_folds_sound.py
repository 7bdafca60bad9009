"""Cognitive impairment from proteins in spinal fluid, with the folds written out."""

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier

patients = pd.read_csv("data/modeldata/ad_data.csv")
X = patients.select_dtypes("number").to_numpy()
y = patients["Class"].to_numpy()

scores = []
for train, test in KFold(5, shuffle=True, random_state=11).split(X):
    projection = LinearDiscriminantAnalysis(n_components=1).fit(X[train], y[train])
    model = KNeighborsClassifier(7).fit(projection.transform(X[train]), y[train])
    scores.append(accuracy_score(y[test], model.predict(projection.transform(X[test]))))
    print(f"Fold {len(scores)}: {scores[-1]:.3f}")

print(f"Test accuracy: {np.mean(scores):.4f}")
