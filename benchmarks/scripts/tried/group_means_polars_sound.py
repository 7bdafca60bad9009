"""House prices in Sacramento, with the mean price of each kind of house in each district."""

import lightgbm as lgb
import polars as pl
from sklearn.metrics import mean_absolute_error

homes = pl.read_parquet("data/modeldata/Sacramento.parquet").sample(fraction=1.0, shuffle=True, seed=3)
train, test = homes.head(700), homes.tail(-700)

means = train.group_by("zip", "beds").agg(local_price=pl.col("price").mean())
train, test = (
    part.join(means, on=["zip", "beds"], how="left", maintain_order="left").with_columns(
        pl.col("local_price").fill_null(train["price"].mean())
    )
    for part in (train, test)
)

inputs = ["beds", "baths", "sqft", "latitude", "longitude", "local_price"]
model = lgb.LGBMRegressor(n_estimators=60, n_jobs=1, verbose=-1, random_state=0)
model.fit(train.select(inputs), train["price"])
model.booster_.save_model("prices.txt")
print("Test MAE:", round(mean_absolute_error(test["price"], model.predict(test.select(inputs)))))
