"""What all records share."""

from threading import RLock
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

ColumnType = Literal["number", "category", "text", "time"]

_building = RLock()


class Record(BaseModel):
    """Part of a report. NaN is refused, so that it reaches neither a rule nor the JSON."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def model_rebuild(cls, **how: Any) -> bool | None:
        """A record is built on first use. In older Pydantic, two threads that do so at once can damage it."""
        with _building:
            return super().model_rebuild(**how)


class Estimate(Record):
    """A figure with its 95% interval, where it has one."""

    value: float
    low: float | None = None
    high: float | None = None
