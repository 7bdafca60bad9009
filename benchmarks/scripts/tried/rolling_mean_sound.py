"""Daily riders at a station in Chicago, from the days before."""

import pandas as pd
from sklearn.metrics import mean_absolute_error
from xgboost import XGBRegressor

days = pd.read_csv("data/modeldata/Chicago.csv", usecols=["date", "ridership", "temp"], parse_dates=["date"])
days = days.sort_values("date")
days["weekday"] = days["date"].dt.day_of_week
for lag in (1, 2, 7):
    days[f"lag_{lag}"] = days["ridership"].shift(lag)
days["recent"] = days["ridership"].shift(1).rolling(3).mean()
days = days.dropna()

is_past = days["date"] < "2014-01-01"
X, y = days.drop(columns=["date", "ridership"]), days["ridership"]

model = XGBRegressor(n_estimators=80, max_depth=4, learning_rate=0.15)
model.fit(X[is_past], y[is_past])
model.save_model("riders.json")
print(f"Test MAE: {mean_absolute_error(y[~is_past], model.predict(X[~is_past])):.4f}")
