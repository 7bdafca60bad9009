"""The settings that divide a table's rows into training and test rows."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from heldout.schema.exceptions import suggestion
from heldout.schema.options import Pairs, Text, Texts, Word, is_object
from heldout.schema.reading import Reading
from heldout.schema.terms import TaskName

GROUP_COLUMN = "heldout_group"  # written by `heldout split`, and never a model's input
_SPLITS = ("random", "time", "group", "space", "column:NAME", "folds:NAME")
_FOR_FORECASTS = ("series", "horizon", "season", "origin")
ROW_ORDER = "(row order)"  # a value of `time`, for a series that has no column of times


class Splitting(Reading):
    """What it takes to divide a table's rows into training and test rows."""

    split: str | None = Field(
        None,
        description="random, time, group, space, column:NAME for a column that holds train and test, or "
        "folds:NAME for one of fold numbers. "
        "Default: time if `time` is set, else group if `same` or `close` is, else space if `location` is, "
        "else random.",
    )
    test_size: float = Field(0.2, gt=0, description="The test side's share of the rows, or its row count.")
    test_from: Text | None = Field(None, description="The first time value of the test side.")
    gap: Text | None = Field(
        None, description="Time left out before the test side: 2 in the column's unit, or 12h, 7d, 2w, 3mo."
    )
    seed: int = Field(42, ge=0, lt=2**32, description="The seed of every random choice.")
    time: Text | None = Field(
        None, description=f"The column that orders rows in time, or {ROW_ORDER} if the file's own order does."
    )
    series: Texts = Field(
        (), description="For a forecast: a column that tells its series apart, such as the shop."
    )
    horizon: int | None = Field(
        None, ge=1, le=10**6, description="For a forecast: how many steps ahead it predicts. Default: 1."
    )
    same: Texts = Field((), description="A column that must match for two rows to be one thing.")
    close: Pairs = Field(
        {},
        description="How near two rows must be in a column to be one thing: weight=2%, lat=0.01, day=7d, name=90%, "
        "id=parts[:-1].",
    )
    location: Texts = Field(
        (), description="The two columns that place a row: latitude and longitude, or x and y."
    )
    area: float | None = Field(
        None,
        gt=0,
        description="The side of the square areas that a space split keeps whole, in the units of `location`. "
        "Default: chosen from the data.",
    )
    drop_missing: bool = Field(False, description="Drop rows that have a missing value.")

    @field_validator("split")
    @classmethod
    def _known_split(cls, split: str | None) -> str | None:
        if split is None:
            return None
        kind, _, column = split.strip().partition(":")
        if kind.lower() in {"column", "folds"} and column:
            return f"{kind.lower()}:{column}"
        if is_object(split):
            return split
        if split.strip().lower() not in _SPLITS[:4]:
            raise ValueError(f"there is no split '{split}'. {suggestion(split, _SPLITS)}")
        return kind.lower()

    @field_validator("location")
    @classmethod
    def _two_columns(cls, location: tuple[str, ...]) -> tuple[str, ...]:
        if len(location) == 1:
            location = tuple(name.strip() for name in location[0].split(","))
        if location and not len(location) == len(set(location)) == 2:
            raise ValueError("name two columns, latitude and longitude or x and y")
        return location

    @field_validator("test_size")
    @classmethod
    def _share_or_count(cls, size: float) -> float:
        if size >= 1 and not size.is_integer():
            raise ValueError(f"{size} is neither a share below 1 nor a whole number of rows")
        return size

    @model_validator(mode="after")
    def _split_has_what_it_needs(self) -> Self:
        if self.time is None and (self.split == "time" or (self.test_from and not self.split)):
            raise ValueError("A time split needs `time`, the column that orders the rows.")
        if self.time is None and self.gap:
            raise ValueError("`gap` needs `time`, the column that orders the rows.")
        if self.time is None and self.for_forecasts:
            raise ValueError(f"`{self.for_forecasts[0]}` needs `time`, the column that orders the rows.")
        if self.split == "group" and not self.twin_columns:
            raise ValueError("A group split needs `same` or `close`, to say which rows are one thing.")
        if not self.location and (self.split == "space" or self.area):
            what = "A space split" if self.split == "space" else "`area`"
            raise ValueError(f"{what} needs `location`, the two columns that place a row.")
        return self

    @property
    def for_forecasts(self) -> list[str]:
        """The settings that were given, among those that make a regression a forecast."""
        return [name for name in _FOR_FORECASTS if getattr(self, name, None)]

    @property
    def key_columns(self) -> tuple[str, ...]:
        return tuple(self.same)

    @property
    def twin_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.same, *self.close]))

    @property
    def split_column(self) -> str | None:
        return None if is_object(self.split) else (self.split or "").partition(":")[2] or None


class Predicting(Splitting):
    """A target of classes also has a say in how the rows are read and split."""

    target: Text | None = Field(None, description="The column to predict.")
    task: Annotated[TaskName, Word] | None = Field(
        None,
        description="regression or classification. Default: classification for a target of labels, a classifier, "
        "or a setting that only it has.",
    )

    @property
    def label_column(self) -> str | None:
        return None if self.task == "regression" else self.target

    @property
    def is_of_classes(self) -> bool:
        return self.task == "classification"


class SplitSettings(Predicting):
    keep: Annotated[Literal["first", "last"], Word] | None = Field(
        None, description="Keep one row of each thing: the first or last in time, or else in the file."
    )

    @model_validator(mode="after")
    def _keep_needs_things(self) -> Self:
        if self.keep and not self.twin_columns:
            raise ValueError("`keep` needs `same` or `close`, to say which rows are one thing.")
        return self
