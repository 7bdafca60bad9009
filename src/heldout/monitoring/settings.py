"""The settings of monitoring: those of an audit, less all that splits or fits."""

from typing import ClassVar, Self

from pydantic import Field, model_validator

from heldout.schema.options import Text
from heldout.schema.settings import Settings


class MonitorSettings(Settings):
    NOT_USED: ClassVar = (
        *("split", "test", "test_size", "test_from", "gap", "folds", "refit", "location", "area", "close"),
        *("series", "horizon", "season", "origin", "lower", "upper", "level"),
        *("baseline", "expect", "repeats", "drop_missing"),
    )

    model: str | None = Field(
        None, description="The model in use, already fitted: a saved one's path, or module:name."
    )
    time: Text | None = Field(
        None, description="The column of the new rows' times, to estimate the score by period."
    )

    @model_validator(mode="after")
    def _can_be_monitored(self) -> Self:
        for name in self.NOT_USED:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"`{name}` has no part in monitoring. Drop it.")
        if not (self.model or self.prediction_columns):
            raise ValueError(
                "Give the fitted `model`, or the column of its `prediction`, which both tables have."
            )
        if self.metric == "max_error":
            raise ValueError("The largest error cannot be estimated. Choose another `metric`.")
        return self
