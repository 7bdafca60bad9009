"""The yield of a chemical process, by boosting until it stops getting better."""

import lightgbm as lgb
import pandas as pd
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split

runs = pd.read_csv("data/modeldata/chem_proc_yield.csv")
X, y = runs.drop(columns="yield"), runs["yield"]
X_rest, X_test, y_rest, y_test = train_test_split(X, y, test_size=0.2, random_state=2)
X_train, X_valid, y_train, y_valid = train_test_split(X_rest, y_rest, test_size=0.2, random_state=2)

training = lgb.Dataset(X_train, y_train)
watched = lgb.Dataset(X_valid, y_valid, reference=training)
params = {"objective": "regression", "learning_rate": 0.4, "min_data_in_leaf": 5, "verbose": -1, "seed": 0}
stop = lgb.early_stopping(30, verbose=False)
booster = lgb.train(params, training, 300, valid_sets=[watched], callbacks=[stop])

print("Rounds:", booster.best_iteration)
print(f"Test MSE: {mean_squared_error(y_test, booster.predict(X_test)):.4f}")
