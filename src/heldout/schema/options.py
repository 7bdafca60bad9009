"""The base of all settings, and the shapes that a flag, a keyword and a TOML key share."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from heldout.schema.exceptions import HeldoutError, suggestion

TYPED = "typed"  # the context of validating what a user gave, as against what a report stored


def _text(value: Any) -> Any:
    # Frames may have whole-number column names, and TOML has dates.
    return value if value is None or isinstance(value, Mapping | list | tuple | set) else str(value)


def name_of_object(value: Any) -> str:
    """What settings hold in place of a Python object, since a report stores only text."""
    return f"<{getattr(value, '__name__', type(value).__name__).strip('<>')}>"


def is_object(setting: str | None) -> bool:
    return setting is not None and setting.startswith("<") and setting.endswith(">")


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _comma_separated(value: Any) -> list[Any]:
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else listed(value)


def pairs(value: Any) -> dict[str, Any]:
    """A mapping, given as one or as `NAME=VALUE` strings. The name may itself hold an equals sign."""
    if isinstance(value, Mapping):
        return {str(name): item for name, item in value.items()}
    found = {}
    for item in listed(value):
        name, equals, setting = str(item).rpartition("=")
        if not equals:
            raise ValueError(f"write it as NAME=VALUE, not '{item}'")
        found[name.strip()] = setting.strip()
    return found


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(listed)]
Pairs = Annotated[dict[str, Text], BeforeValidator(pairs)]
CommaSeparated = Annotated[tuple[Text, ...], BeforeValidator(_comma_separated)]
Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Options(BaseModel):
    """Settings. Each field is a flag, a keyword and a key of heldout.toml; its description is its help."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    NOT_USED: ClassVar[tuple[str, ...]] = ()  # inherited settings that have no part in this job

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Validate what the user gave, and explain the first mistake."""
        for name in given:
            if name not in cls.model_fields:
                raise HeldoutError(f"There is no setting '{name}'. {suggestion(name, cls.model_fields)}")
        return cls._valid({name: value for name, value in given.items() if value is not None}, TYPED)

    def changed(self, other: "Options") -> Self:
        """With the settings that were given in `other`. Pairs merge name by name, and empty ones clear."""
        given = {
            name: getattr(self, name) | value if isinstance(value, dict) and value else value
            for name, value in other.model_dump(exclude_unset=True).items()
        }
        return self._valid(self.model_copy(update=given), None)

    @classmethod
    def _valid(cls, settings: Any, context: str | None) -> Self:
        try:
            return cls.model_validate(settings, context=context)
        except ValidationError as error:
            raise HeldoutError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    reason = first["msg"].removeprefix("Value error, ")
    if not first["loc"]:
        return reason
    name = first["loc"][0]
    if first["type"] == "missing":
        return (
            f"The setting `{name}` is needed. Give it as --{str(name).replace('_', '-')}, or in heldout.toml."
        )
    if first["type"] == "value_error":
        return f"The setting `{name}` is not valid: {reason}" + "." * (reason[-1] not in ".?")
    return f"The setting `{name}` cannot be {first['input']!r}: {reason[0].lower()}{reason[1:]}."
