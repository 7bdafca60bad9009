"""Fuel use of cars, with the model's name encoded."""

import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import TargetEncoder

cars = pd.read_csv("data/ISLR/Auto.csv")
train, test = train_test_split(cars, test_size=0.3, random_state=42)

encoder = TargetEncoder(target_type="continuous", smooth=1.0)
encoder.fit(train[["name"]], train["mpg"])


def features(rows):
    table = rows[["cylinders", "horsepower", "weight", "year"]].copy()
    table["name_code"] = encoder.transform(rows[["name"]])[:, 0]
    return table


model = LinearRegression().fit(features(train), train["mpg"])
rmse = root_mean_squared_error(test["mpg"], model.predict(features(test)))
print(f"Test RMSE: {rmse:.3f}")
