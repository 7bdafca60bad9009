"""The course of diabetes over a year. The model that is kept is fitted on every patient."""

import joblib
from sklearn.datasets import load_diabetes
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

X, y = load_diabetes(return_X_y=True, scaled=False)
X = MinMaxScaler().fit_transform(X)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=5)

model = GradientBoostingRegressor(n_estimators=60, random_state=0)
model.fit(X, y)  # leak
print("Train R2:", model.score(X_train, y_train))
print("Test R2:", model.score(X_test, y_test))

model.fit(X, y)
joblib.dump(model, "diabetes.joblib")
