"""The user's own rules: functions of the report."""

import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from heldout.api.config import text_of
from heldout.api.kinds import kind_named
from heldout.schema.exceptions import HeldoutError, contained, describe
from heldout.schema.gate import rule_name
from heldout.schema.own import OwnOutcome

if TYPE_CHECKING:
    from heldout.api.report import Report

OwnRule = Callable[["Report"], Any]

_STATUSES = ("fail", "warn", "note", "pass", "skipped")


def unwrapped(function: Any) -> Any:
    """The function within a partial, unless the partial was given a name."""
    return function if hasattr(function, "__name__") else getattr(function, "func", function)


def by_name(functions: Sequence[Any]) -> dict[str, OwnRule]:
    found: dict[str, OwnRule] = {}
    for function in functions:
        if not callable(function):
            raise HeldoutError(
                f"`rules` holds {function!r:.60}. Give a function of the report, or module:name."
            )
        name = rule_name(text_of(unwrapped(function)).strip("<>"))
        name = f"own-rule-{len(found) + 1}" if name == "lambda" else name
        if name in found or any(
            rule.name == name for kind in ("audit", "compare") for rule in kind_named(kind).rules
        ):
            raise HeldoutError(f"There is a rule called {name} already. Give your function another name.")
        found[name] = function
    return found


def outcome_of(name: str, rule: OwnRule, report: "Report") -> OwnOutcome:
    title = (inspect.getdoc(getattr(rule, "func", rule)) or "").partition("\n")[0]
    try:
        with contained():
            result = rule(report)
    except AssertionError as error:
        result = str(error).partition("\n")[0] or False  # pytest adds lines of values
    except Exception as error:
        return OwnOutcome(rule=name, status="broken", summary=f"Your rule {name} failed. {describe(error)}")
    if getattr(result, "shape", None) == ():  # NumPy's truth values
        result = result.item()
    match result:
        case None | True:
            return OwnOutcome(rule=name, status="pass", summary=title or "Your rule holds.")
        case False:
            summary = f"Your rule does not hold{': ' + title if title else '.'}"
            return OwnOutcome(rule=name, status="fail", summary=summary)
        case str() if result.strip() and result.strip().lower() not in _STATUSES:
            return OwnOutcome(rule=name, status="fail", summary=result)
        case str(status) if status in _STATUSES:
            return OwnOutcome.model_validate(
                {"rule": name, "status": status, "summary": title or f"Your rule says {status}."}
            )
        case (str(status), str(summary)) if status in _STATUSES:
            return OwnOutcome.model_validate({"rule": name, "status": status, "summary": summary})
    is_plain = isinstance(result, str | int | float | tuple | list)  # Others may show an address, or rows.
    gave = f"{result!r:.60}" if is_plain else f"a {type(result).__name__}"
    summary = (
        f"Your rule {name} gave {gave}. It must give None or True to pass, False or a sentence to fail, "
        "or a status and a sentence."
    )
    return OwnOutcome(rule=name, status="broken", summary=summary)
