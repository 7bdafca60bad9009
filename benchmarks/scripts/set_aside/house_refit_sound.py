"""Train, score and save a model of house prices in Saratoga County."""

# arguments: --trees 60

import argparse

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

CATEGORIES = ["heating", "fuel", "sewer", "waterfront", "newConstruction", "centralAir"]


def build(trees):
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), CATEGORIES), remainder="passthrough"
    )
    return make_pipeline(
        encode, RandomForestRegressor(trees, min_samples_leaf=3, max_features=0.5, random_state=1)
    )


def report(name, model, features, prices):
    print(f"{name} MAE: {mean_absolute_error(prices, model.predict(features)):.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trees", type=int, default=200)
    parser.add_argument("--out", default="prices.joblib")
    args = parser.parse_args()

    houses = pd.read_csv("data/mosaicData/SaratogaHouses.csv")
    prices = houses.pop("price")
    X_train, X_test, y_train, y_test = train_test_split(houses, prices, test_size=0.2, random_state=1)

    model = build(args.trees).fit(X_train, y_train)
    report("Train", model, X_train, y_train)
    report("Test", model, X_test, y_test)

    # The model that ships learns from every sale.
    model.fit(houses, prices)
    joblib.dump(model, args.out)


if __name__ == "__main__":
    main()
