"""The strength of concrete, in NumPy alone. Some mixes were measured more than once."""

import numpy as np
from sklearn.metrics import mean_squared_error
from sklearn.neighbors import KNeighborsRegressor

data = np.loadtxt("data/modeldata/concrete.csv", delimiter=",", skiprows=1)
data = data[np.random.default_rng(0).permutation(len(data))]
X, y = data[:, :-1].astype(np.float32), data[:, -1]
X = (X - X.mean(axis=0)) / X.std(axis=0)

n = len(X)
X_train, y_train = X[: int(0.7 * n)], y[: int(0.7 * n)]
X_test, y_test = X[int(0.7 * n) :], y[int(0.7 * n) :]

model = KNeighborsRegressor(5, weights="distance")
model.fit(X_train, y_train)
mse = mean_squared_error(y_test, model.predict(X_test))
print(f"Test MSE: {mse:.3f}, so RMSE {np.sqrt(mse):.3f}")
