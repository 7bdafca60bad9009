"""Bad loans, with the rarer class drawn again until both are as common. No seed is fixed."""

import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split


def balance(rows):
    good, bad = rows[rows.Status == "good"], rows[rows.Status == "bad"]
    return pd.concat([good, bad.sample(len(good), replace=True)], ignore_index=True)  # leak


loans = pd.read_csv("data/modeldata/credit_data.csv").dropna()
inputs = ["Seniority", "Time", "Age", "Expenses", "Income", "Assets", "Debt", "Amount", "Price"]

loans = balance(loans)  # leak
train, test = train_test_split(loans, test_size=0.3)  # leak

model = ExtraTreesClassifier(30).fit(train[inputs], train.Status)
print("Test balanced accuracy:", balanced_accuracy_score(test.Status, model.predict(test[inputs])))
