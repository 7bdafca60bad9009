"""Could school records stand in for the maths placement exam? Many of them have gaps."""

import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.impute import KNNImputer
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

TARGET = "PlcmtScore"
FEATURES = ["PSATM", "SATM", "ACTM", "Rank", "Size", "GPAadj"]


def load():
    students = pd.read_csv("data/Stat2Data/MathPlacement.csv", usecols=[*FEATURES, TARGET])
    students = students.dropna(subset=TARGET).reset_index(drop=True)
    students[FEATURES] = StandardScaler().fit_transform(students[FEATURES])
    return students


def main():
    students = load()
    imputer = KNNImputer(n_neighbors=10).set_output(transform="pandas")
    train, test = train_test_split(students, test_size=0.25, random_state=7)
    X_train, X_test = imputer.fit_transform(train[FEATURES]), imputer.transform(test[FEATURES])

    model = LGBMRegressor(
        n_estimators=120, learning_rate=0.05, num_leaves=15, random_state=7, n_jobs=1, verbose=-1
    )
    model.fit(X_train, train[TARGET])
    print(f"Test MSE: {mean_squared_error(test[TARGET], model.predict(X_test)):.3f}")
    model.booster_.save_model("placement.txt")


if __name__ == "__main__":
    main()
