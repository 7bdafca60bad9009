"""Does a compound injure the liver? Screen the assays and fingerprints, then classify."""

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

compounds = pl.read_csv("data/modeldata/hepatic_injury_qsar.csv", infer_schema_length=None)
y = (compounds["class"] != "none").to_numpy().astype(int)
X = compounds.drop("class").to_numpy().astype(float)
X = X[:, X.std(axis=0) > 0]
X = (X - X.mean(axis=0)) / X.std(axis=0)


def strongest(values, labels, count=20):
    """The columns with the largest Welch statistic."""
    toxic, safe = values[labels == 1], values[labels == 0]
    spread = np.sqrt(toxic.var(axis=0) / len(toxic) + safe.var(axis=0) / len(safe)) + 1e-9
    statistic = np.abs(toxic.mean(axis=0) - safe.mean(axis=0)) / spread
    return np.argsort(-statistic)[:count]


order = np.random.RandomState(5).permutation(len(y))
aucs = []
for test in np.array_split(order, 5):
    train = np.setdiff1d(order, test)
    columns = strongest(X[train], y[train])
    svm = SVC(class_weight="balanced").fit(X[train][:, columns], y[train])
    aucs.append(roc_auc_score(y[test], svm.decision_function(X[test][:, columns])))

print(f"Test AUC: {np.mean(aucs):.4f}")
