"""How well do a college's figures predict its out-of-state tuition?"""

import numpy as np
import pandas as pd
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold
from xgboost import XGBRegressor

colleges = pd.read_csv("data/ISLR/College.csv")
colleges["Private"] = colleges["Private"] == "Yes"
colleges["accept_rate"] = colleges["Accept"] / colleges["Apps"]
y = colleges["Outstate"].to_numpy(dtype=float)
X = colleges.drop(columns="Outstate").to_numpy(dtype=float)

errors = []
for fold, (fit_rows, held_rows) in enumerate(KFold(5, shuffle=True).split(X), 1):
    booster = XGBRegressor(n_estimators=80, max_depth=4, learning_rate=0.1, subsample=0.8, n_jobs=1)
    booster.fit(X[fit_rows], y[fit_rows])
    errors.append(root_mean_squared_error(y[held_rows], booster.predict(X[held_rows])))
    print(f"fold {fold}: {len(fit_rows)} / {len(held_rows)} rows, error {errors[-1]:.0f}")

print(f"Test RMSE: {np.mean(errors):.1f}")
