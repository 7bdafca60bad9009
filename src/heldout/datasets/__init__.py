"""Example data."""

from importlib.resources import files

import polars as pl

__all__ = ["cars"]


def cars() -> pl.DataFrame:
    """The 392 complete rows of the Auto MPG data: fuel economy of cars from 1970 to 1982.

    From the UCI Machine Learning Repository (CC BY 4.0), which took it from the StatLib library at
    Carnegie Mellon University; as used in Quinlan (1993), Combining Instance-Based and Model-Based Learning.
    """
    return pl.read_csv(files(__name__).joinpath("cars.csv").read_bytes(), infer_schema_length=None)
