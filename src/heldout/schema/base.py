"""What all records share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ColumnType = Literal["number", "category", "text", "time"]


class Record(BaseModel):
    """Part of a report. NaN is refused, so that it reaches neither a rule nor the JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Estimate(Record):
    """A figure with its 95% interval, where it has one."""

    value: float
    low: float | None = None
    high: float | None = None
