"""The settings of an audit, and of a comparison."""

import re
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from heldout.schema.gate import COSTS, Gate
from heldout.schema.options import Pairs, Text, Texts, Word, is_object, pairs
from heldout.schema.splitting import ROW_ORDER, Predicting

_FOR_CLASSES = ("positive", "probability", "cutoff", "miss_cost", "false_alarm_cost")
MIDDLE = "(the middle of each range)"  # the prediction, where only `lower` and `upper` are given


def _share(value: Any) -> Any:
    """It may be written in percent: 0.9, 90% or 90."""
    with suppress(TypeError, ValueError):
        number = float(str(value).strip().removesuffix("%"))
        return number / 100 if number > 1 or "%" in str(value) else number
    return value


_Share = Annotated[float, BeforeValidator(_share), Field(gt=0, lt=1)]


class Settings(Gate, Predicting):
    positive: Text | None = Field(
        None, description="Of two classes, the one to detect. Default: 1, yes or true, or else the rarer one."
    )
    unit: str | None = Field(None, description="The target's unit, for sentences.")
    title: Text | None = Field(None, description="A title for the report.")
    weight: Text | None = Field(None, description="A column of row weights.")
    model: str | None = Field(
        None, description="linear (the default), boosting, forest, a saved model's path, or module:name."
    )
    prediction: Text | None = Field(
        None,
        description="A column of predictions, in place of a model: numbers, labels, scores or probabilities.",
    )
    probability: Pairs = Field(
        {},
        description="A class and the column of its predicted probability, in place of a model: CLASS=COLUMN.",
    )
    cutoff: float | None = Field(
        None,
        description="The least probability, or score, at which a row is called positive. Default: the model's.",
    )
    season: int | None = Field(
        None,
        ge=1,
        le=10**6,
        description="For a forecast: the steps in its cycle, or 1 for none. Default: found.",
    )
    origin: Text | None = Field(
        None, description="For a backtest: the column of the last time that each prediction knew, its cutoff."
    )
    quantile: _Share | None = Field(
        None, description="The share of actual values that the predictions should lie above, such as 0.9."
    )
    lower: Text | None = Field(None, description="A column with the low end of each predicted range.")
    upper: Text | None = Field(None, description="A column with the high end of each predicted range.")
    level: _Share | None = Field(
        None, description="The share of actual values that the ranges should hold, such as 0.9."
    )
    trust_model: bool = Field(False, description="Allow loading a model that can run code, such as a pickle.")
    test: str | None = Field(None, description="Your own test table; DATA is then the training table.")
    folds: int | None = Field(
        None, ge=2, le=100, description="Audit out-of-fold predictions from this many folds."
    )
    refit: bool = Field(
        True,
        description="Refit a fitted model, unless the split is your own. Turn it off to use it as it stands.",
    )
    repeats: int = Field(30, ge=1, le=1000, description="Shuffles per column, for importance.")
    inputs: Texts = Field(
        (), description="A column that the model reads. Default: all that have no other job."
    )
    drop: Texts = Field((), description="A column that is no input of the model.")
    metric: str = Field(
        "rmse",
        description="The metric that verdicts use: a name such as mae, r2, auc or f1, or module:name for your own. "
        "For classes the default is brier, and for a quantile pinball.",
    )
    rules: Texts = Field((), description="A rule of your own, as module:name: a function of the report.")
    baseline: Text | None = Field(None, description="A column that holds today's practice, to compare with.")
    prediction_scale: Annotated[Literal["log", "log1p", "log2", "log10"], Word] | None = Field(
        None,
        description="The scale that predictions are on, to convert back from: log, log1p, log2 or log10.",
    )
    cost: Text | None = Field(None, description="A row's cost: a formula over actual, predicted and columns.")
    miss_cost: Text | None = Field(None, description="What a missed positive costs: a number, or a formula.")
    false_alarm_cost: Text | None = Field(
        None, description="What a false alarm costs: a number, or a formula."
    )
    cost_unit: str | None = Field(None, description="The cost's unit, for sentences.")
    volume: float = Field(1, gt=0, description="How many cases to total the cost over.")
    slice: Texts = Field(
        (), description='Rows to report always: a condition such as "age > 60", or a column.'
    )
    expect: Annotated[
        dict[str, Annotated[Literal["up", "down", "matters", "irrelevant"], Word]], BeforeValidator(pairs)
    ] = Field({}, description="What you know of a column's effect: up, down, matters or irrelevant.")
    scheduler: str | None = Field(None, description="The address of a Dask scheduler, to run the work on.")
    examples: bool = Field(
        True, description="Show example rows and quote cells. Turn it off for private data."
    )

    @property
    def prediction_columns(self) -> tuple[str, ...]:
        return (self.prediction,) if self.prediction else tuple(self.probability.values())

    @property
    def is_priced(self) -> bool:
        return bool(self.cost or self.miss_cost)

    @property
    def is_of_classes(self) -> bool:
        return super().is_of_classes or bool(self.for_classes)

    @property
    def for_classes(self) -> list[str]:
        """The settings that were given, among those that only classification has."""
        return [name for name in _FOR_CLASSES if getattr(self, name) not in (None, {})]

    @property
    def for_numbers(self) -> list[str]:
        """The same for those that only regression has."""
        return [*self.for_forecasts, *(name for name in ("quantile", "lower") if getattr(self, name))]

    @property
    def reserved(self) -> set[str | None]:
        """Columns with a job of their own, which do not describe a row."""
        return {
            self.target,
            self.weight,
            self.baseline,
            self.split_column,
            self.origin,
            self.lower,
            self.upper,
            ROW_ORDER,
            *self.prediction_columns,
        }

    @model_validator(mode="after")
    def _costs_are_whole(self) -> Self:
        if (self.miss_cost is None) != (self.false_alarm_cost is None):
            raise ValueError(
                "Give both `miss_cost` and `false_alarm_cost`: it is their ratio that sets a cutoff."
            )
        if self.cost and self.miss_cost:
            raise ValueError("Give `cost`, or `miss_cost` and `false_alarm_cost`, not both.")
        if not self.is_priced and any(limit.quantity in COSTS for limit in self.limits):
            raise ValueError("A `limit` on the cost needs a `cost` formula.")
        return self

    @model_validator(mode="after")
    def _ranges_are_whole(self) -> Self:
        lacking = [name for name in ("lower", "upper", "level") if getattr(self, name) is None]
        if 0 < len(lacking) < 3:
            raise ValueError(
                f"Ranges need `lower`, `upper` and `level`, and `{lacking[0]}` is not given. "
                "For one bound alone, give it as the `prediction`, with its `quantile`."
            )
        return self

    @model_validator(mode="after")
    def _one_way_to_predict_and_split(self) -> Self:
        if len(ways := [name for name in ("model", "prediction", "probability") if getattr(self, name)]) > 1:
            raise ValueError(f"Give `{ways[0]}` or `{ways[1]}`, not both.")
        if self.task == "regression" and self.for_classes:
            raise ValueError(
                f"`{self.for_classes[0]}` is for classification, and `task` is regression. Drop one."
            )
        if self.test and self.split:
            raise ValueError("Give `test` or `split`, not both: a test table is already a split.")
        is_predicted = self.prediction or self.probability
        if self.folds and (is_predicted or self.test or self.split_column or is_object(self.split)):
            raise ValueError(
                "`folds` makes its own splits and refits a model; drop it, or give a model alone."
            )
        return self


class CompareSettings(Settings):
    NOT_USED: ClassVar = (
        *("model", "prediction", "probability", "expect", "repeats", "scheduler"),
        *("lower", "upper", "level"),
    )

    champion: Text = Field(
        description="The model in use: a column of predictions, or anything that `model` takes."
    )
    challenger: Text = Field(description="The model that might replace it, given in the same way.")
    margin: Text = Field(
        "0", description="How much better the challenger must surely be: an amount, or a share such as 2%."
    )
    decide_by: Annotated[Literal["metric", "cost"], Word] = Field(
        "metric", description="What decides: the metric, or the gross cost."
    )

    @field_validator("margin")
    @classmethod
    def _amount_or_share(cls, margin: str) -> str:
        if not re.fullmatch(r"(\d+\.?\d*|\.\d+)(e-?\d{1,2})?\s*%?", margin.strip()):
            raise ValueError(f"write an amount of 0 or more, or a share such as 2%, not '{margin}'")
        return margin.strip()

    @model_validator(mode="after")
    def _can_be_decided(self) -> Self:
        if self.model or self.prediction or self.probability or self.expect:
            raise ValueError(
                "A comparison takes `champion` and `challenger`, not `model`, `prediction` or `expect`."
            )
        if self.lower:
            raise ValueError("A comparison takes no ranges. Audit each model, or compare them by `quantile`.")
        if self.decide_by == "cost" and not self.is_priced:
            raise ValueError("Deciding by cost needs a `cost` formula.")
        if self.decide_by == "metric" and self.metric == "max_error":
            raise ValueError(
                "The largest error has no interval, so it cannot decide. Choose another `metric`."
            )
        return self

    @property
    def prediction_columns(self) -> tuple[str, ...]:
        """Either may instead be a model's name, which then matches no column."""
        return self.champion, self.challenger
