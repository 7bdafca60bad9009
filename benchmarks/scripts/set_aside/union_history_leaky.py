"""Will a young man be in a union this year? Learn on the early years of the panel, test on the last two."""

import pandas as pd
from catboost import CatBoostClassifier
from sklearn.metrics import log_loss

CATEGORIES = ["industry", "occupation", "residence", "maried"]
FEATURES = ["school", "exper", "union_share", *CATEGORIES]


def add_history(panel):
    panel = panel.sort_values(["nr", "year"])
    by_worker = panel.groupby("nr")["member"]
    years_in = by_worker.cumsum()  # leak: union_share
    years_seen = by_worker.cumcount() + 1
    return panel.assign(union_share=years_in / years_seen)  # leak: union_share


panel = (
    pd.read_csv("data/Ecdat/Males.csv")
    .fillna({"residence": "unknown"})
    .assign(member=lambda rows: rows["union"].eq("yes").astype(int))
    .pipe(add_history)
)
train = panel.query("1980 < year < 1985")
valid = panel.query("year == 1985")
test = panel.query("year > 1985")

model = CatBoostClassifier(
    iterations=150,
    depth=4,
    learning_rate=0.1,
    cat_features=CATEGORIES,
    random_seed=0,
    thread_count=1,
    verbose=False,
)
model.fit(
    train[FEATURES], train["member"], eval_set=(valid[FEATURES], valid["member"]), early_stopping_rounds=15
)
print(f"Stopped at {model.get_best_iteration()} trees")
print(f"Test log loss: {log_loss(test['member'], model.predict_proba(test[FEATURES])):.4f}")
model.save_model("union.cbm")
