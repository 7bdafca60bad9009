"""Tell carcinomas of the lung, breast and ovary from other tumours by their genes."""

import pandas as pd
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline

cells = pd.read_parquet("data/ISLR/NCI60.parquet")
y = cells["labs"].isin(["NSCLC", "BREAST", "OVARIAN"]).astype(int)
X = cells.drop(columns="labs").to_numpy()

model = make_pipeline(SelectKBest(f_classif, k=25), LogisticRegression(max_iter=500))

folds = StratifiedKFold(5, shuffle=True, random_state=0)
scores = cross_val_score(model, X, y, cv=folds, scoring="roc_auc")
print(f"Test AUC: {scores.mean():.4f}")
