"""Low birth weight, by the best of 72 trees."""

from itertools import product

import pandas as pd
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

births = pd.read_csv("data/MASS/birthwt.csv")
X, y = births.drop(columns=["low", "bwt"]), births["low"]
X_rest, X_test, y_rest, y_test = train_test_split(X, y, test_size=0.25, stratify=y, random_state=0)
X_train, X_valid, y_train, y_valid = train_test_split(X_rest, y_rest, test_size=0.25, random_state=0)

best, best_score = None, 0
for depth, leaf, columns in product([2, 3, 4, 5, 7, 10], [1, 2, 4, 8], [1, 3, 5]):
    tree = DecisionTreeClassifier(
        max_depth=depth, min_samples_leaf=leaf, max_features=columns, random_state=depth
    )
    tree.fit(X_train, y_train)
    score = accuracy_score(y_valid, tree.predict(X_valid))
    if score > best_score:
        best, best_score = tree, score

print(best)
print(f"Test accuracy: {accuracy_score(y_test, best.predict(X_test)):.4f}")
