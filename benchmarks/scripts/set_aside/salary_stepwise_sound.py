"""A short linear formula for baseball salaries, built one term at a time."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_squared_error

players = pd.read_csv("data/wooldridge/mlb1.csv").dropna().sample(frac=1, random_state=0)
candidates = list(players.columns.drop(["salary", "lsalary"]))
train, valid, test = players.iloc[:200], players.iloc[200:265], players.iloc[265:]


def error(terms, rows):
    model = LinearRegression().fit(train[terms], train["lsalary"])
    return mean_squared_error(rows["lsalary"], model.predict(rows[terms]))


chosen, lowest = [], np.inf
while len(chosen) < 6:
    errors = {term: error([*chosen, term], valid) for term in candidates if term not in chosen}
    best = min(errors, key=errors.get)
    if errors[best] >= lowest:
        break
    chosen.append(best)
    lowest = errors[best]

print("Terms:", ", ".join(chosen))
print(f"Validation MSE: {error(chosen, valid):.4f}")
print(f"Test MSE: {error(chosen, test):.4f}")
