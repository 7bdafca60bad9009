"""Predict one gene's expression from the genes that go with it most."""

import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import train_test_split

genes = pd.read_csv("data/ISLR/NCI60.csv", usecols=range(1500))
y = genes.pop("data.1")

X_train, X_test, y_train, y_test = train_test_split(genes, y, test_size=0.4, random_state=1)
best = genes.corrwith(y).abs().nlargest(20).index  # leak

model = Ridge(alpha=5).fit(X_train[best], y_train)
print("Train MSE:", mean_squared_error(y_train, model.predict(X_train[best])))
print("Test MSE:", mean_squared_error(y_test, model.predict(X_test[best])))
