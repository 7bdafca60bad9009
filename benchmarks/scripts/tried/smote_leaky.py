"""Who will leave the company?"""

import pandas as pd
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

staff = pd.read_csv("data/modeldata/attrition.csv")
y = (staff["Attrition"] == "Yes").astype(int)
X = StandardScaler().fit_transform(pd.get_dummies(staff.drop(columns="Attrition"), drop_first=True))

X, y = SMOTE(random_state=0).fit_resample(X, y)  # leak
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)

forest = RandomForestClassifier(40, min_samples_leaf=3, random_state=0).fit(X_train, y_train)
print(f"Test F1: {f1_score(y_test, forest.predict(X_test)):.3f}")
