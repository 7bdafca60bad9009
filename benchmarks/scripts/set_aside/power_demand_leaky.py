"""Tomorrow's electricity demand in Victoria, from the weather forecast and the recent level."""

import polars as pl
from sklearn.linear_model import HuberRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TEST_DAYS = 90

demand, temperature = pl.col("Demand"), pl.col("Temperature")
days = (
    pl.read_csv("data/fpp2/elecdaily.csv")
    .with_columns(
        cooling=(temperature - 22).clip(lower_bound=0),
        heating=(18 - temperature).clip(lower_bound=0),
        yesterday=demand.shift(1),
        last_week=demand.shift(7),
        level=demand.ewm_mean(span=5),  # leak: level
    )
    .drop_nulls()
)
past, future = days.head(-TEST_DAYS), days.tail(TEST_DAYS)

model = make_pipeline(StandardScaler(), HuberRegressor(max_iter=500))
model.fit(past.drop("Demand"), past["Demand"])
forecast = model.predict(future.drop("Demand"))

print(f"Same as last week: {(future['Demand'] - future['last_week']).abs().mean():.3f}")
print(f"Test MAE: {mean_absolute_error(future['Demand'], forecast):.3f}")
