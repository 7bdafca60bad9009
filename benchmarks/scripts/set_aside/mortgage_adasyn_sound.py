"""Cross-validate a model of mortgage denials, which are one application in eight."""

import pandas as pd
from imblearn.over_sampling import ADASYN
from imblearn.pipeline import make_pipeline
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.preprocessing import MinMaxScaler

applications = pd.read_csv("data/AER/HMDA.csv")
denied = applications.pop("deny").map({"no": 0, "yes": 1})
features = pd.get_dummies(applications.drop(columns="afam"), drop_first=True, dtype=float)
features = MinMaxScaler().set_output(transform="pandas").fit_transform(features)

sampler = ADASYN(random_state=3)
model = LGBMClassifier(n_estimators=60, num_leaves=15, random_state=3, n_jobs=1, verbose=-1)
model = make_pipeline(sampler, model)

folds = StratifiedKFold(4, shuffle=True, random_state=3)
results = cross_validate(
    model, features, denied, cv=folds, scoring="average_precision", return_train_score=True
)
print(f"Train average precision: {results['train_score'].mean():.4f}")
print(f"Test average precision: {results['test_score'].mean():.4f}")
