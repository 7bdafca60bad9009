"""Who buys a caravan policy? The cutoff is the one with the best F1."""

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

customers = pl.read_csv("data/ISLR/Caravan.csv")
X = customers.drop("Purchase").to_numpy()
y = (customers["Purchase"] == "Yes").cast(pl.Int8).to_numpy()
test, valid, train = slice(0, 400), slice(400, 800), slice(800, None)

model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300)).fit(X[train], y[train])

cutoffs = np.linspace(0.02, 0.5, 49)
chances = model.predict_proba(X[valid])[:, 1]
cutoff = cutoffs[np.argmax([f1_score(y[valid], chances >= each) for each in cutoffs])]

print(f"Cutoff: {cutoff:.2f}")
print(f"Test F1: {f1_score(y[test], model.predict_proba(X[test])[:, 1] >= cutoff):.4f}")
