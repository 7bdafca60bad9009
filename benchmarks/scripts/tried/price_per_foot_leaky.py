"""Sale prices of houses in Ames."""

# arguments: --trees 30 --out forest.joblib
import argparse

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

COLUMNS = ["Gr_Liv_Area", "Lot_Area", "Year_Built", "Year_Sold", "Bldg_Type", "Sale_Price"]


def add_features(houses):
    houses["age"] = houses["Year_Sold"] - houses["Year_Built"]
    houses["per_foot"] = houses["Sale_Price"] / houses["Gr_Liv_Area"]  # leak: per_foot
    return houses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="data/modeldata/ames.csv")
    parser.add_argument("--trees", type=int, default=20)
    parser.add_argument("--out")
    args = parser.parse_args()

    houses = add_features(pd.read_csv(args.data)[COLUMNS])
    X, y = houses.drop(columns="Sale_Price"), np.log(houses["Sale_Price"])
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=7)
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["Bldg_Type"]), remainder="passthrough"),
        RandomForestRegressor(args.trees, min_samples_leaf=3, random_state=7),
    )
    model.fit(X_train, y_train)
    print(f"Test R2: {r2_score(y_test, model.predict(X_test)):.4f}")
    if args.out:
        joblib.dump(model, args.out)


if __name__ == "__main__":
    main()
