"""Example data."""

from importlib.resources import files

import polars as pl

__all__ = ["cars", "churn"]


def cars() -> pl.DataFrame:
    """The 392 complete rows of the Auto MPG data: fuel economy of cars from 1970 to 1982.

    From the UCI Machine Learning Repository (CC BY 4.0), which took it from the StatLib library at
    Carnegie Mellon University; as used in Quinlan (1993), Combining Instance-Based and Model-Based Learning.
    """
    return _read("cars.csv")


def churn() -> pl.DataFrame:
    """2,000 customers of a telephone company, and whether each left it.

    Nine columns of the first rows of the churn data of MLC++, which its makers call artificial but like real
    claims. From the R package modeldata (MIT), as used in Kuhn and Johnson (2013), Applied Predictive Modeling.
    """
    return _read("churn.csv")


def _read(name: str) -> pl.DataFrame:
    return pl.read_csv(files(__name__).joinpath(name).read_bytes(), infer_schema_length=None)
