"""Settings that decide whether a report passes. They apply to a saved report as to a fresh one."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Protocol

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.options import TYPED, Options, Texts, Word, listed, pairs

COSTS = ("cost", "net_cost")  # what a limit may be set on, besides a metric
# Metrics whose limit may be written in percent.
_SHARES = {"mape", "wape", "accuracy", "balanced_accuracy", "precision", "recall"}
_SHARES |= {"auc", "average_precision", "f1", "mcc"}


class _Bounded(Protocol):
    @property
    def highest(self) -> float | None: ...


class Limit(NamedTuple):
    quantity: str  # in lower case
    where: str | None  # a slice, as the setting `slice` takes it
    value: float


def rule_name(typed: str) -> str:
    return typed.strip().lower().replace("_", "-")


def reasons(value: Any) -> Any:
    """Here it is the value, not the name, that may hold an equals sign."""
    if isinstance(value, Mapping):
        return value
    return {
        rule.strip(): reason.strip()
        for rule, _, reason in (str(item).partition("=") for item in listed(value))
    }


def _limit(name: str, value: float) -> Limit:
    quantity, *where = re.split(r"\s+where\s+", name.strip(), maxsplit=1, flags=re.IGNORECASE)
    return Limit(quantity.lower(), where[0] if where else None, value)


def _limits(value: Any, info: ValidationInfo) -> dict[str, Any]:
    """MAPE is shown in percent but held as a share, so a typed 3 is surely not the 300% that it means."""
    limits = pairs(value)
    for name, given in limits.items():
        quantity = _limit(name, 0).quantity
        if quantity in _SHARES and str(given).endswith("%"):
            limits[name] = float(given[:-1]) / 100
        elif quantity in {"mape", "wape"} and info.context == TYPED and float(given) >= 1:
            raise ValueError(f"write a limit on {quantity.upper()} with its percent sign, as in {given}%")
    return limits


class Gate(Options):
    fail_on: Annotated[Literal["fail", "warn", "note", "never"], Word] = Field(
        "fail", description="The status that makes the exit code 1: fail, warn, note or never."
    )
    require: Texts = Field((), description="A rule that must have run for the report to pass.")
    accept: Annotated[dict[str, str], BeforeValidator(reasons)] = Field(
        {}, description="A finding to accept, with the reason: RULE=REASON, or RULE:COLUMN,COLUMN=REASON."
    )
    threshold: Annotated[dict[str, float], BeforeValidator(pairs)] = Field(
        {}, description="A rule's threshold, in place of its default: biased-errors=0.2."
    )
    limit: Annotated[dict[str, float], BeforeValidator(_limits)] = Field(
        {}, description="The worst acceptable metric or cost: rmse=5, or 'mae where region=4' for each slice."
    )

    @field_validator("accept")
    @classmethod
    def _each_has_a_reason(cls, accept: dict[str, str]) -> dict[str, str]:
        for name, reason in accept.items():
            if not reason.strip():
                raise ValueError(f"say why '{name}' is accepted, as in {name}=REASON")
        return accept

    @property
    def limits(self) -> list[Limit]:
        return [_limit(name, value) for name, value in self.limit.items()]

    def threshold_of(self, rule: str, default: float) -> float:
        """For the rule itself, and for all that depends on it."""
        return {rule_name(name): value for name, value in self.threshold.items()}.get(rule, default)

    def check_limits(self, metrics: Mapping[str, _Bounded]) -> None:
        known = {name.lower(): metric.highest for name, metric in metrics.items()} | dict.fromkeys(COSTS)
        for quantity, _, value in self.limits:
            if quantity not in known:
                raise HeldoutError(
                    f"The setting `limit` is not valid: there is no metric '{quantity}'. {suggestion(quantity, known)}"
                )
            if (highest := known[quantity]) is not None and value > highest:
                is_percent = quantity in _SHARES and value <= 100
                raise HeldoutError(
                    f"The setting `limit` is not valid: {quantity} is never as high as {value:g}."
                    + f" Write {value / 100:g} or {value:g}%." * is_percent
                )
