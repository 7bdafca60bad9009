"""Settings from heldout.toml, with flags or keywords laid over them."""

import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from heldout.api.files import PathLike
from heldout.api.kinds import every_kind
from heldout.schema.exceptions import HeldoutError, suggestion
from heldout.schema.gate import reasons
from heldout.schema.options import Options, name_of_object, pairs
from heldout.schema.splitting import SplitSettings

CONFIG_NAME = "heldout.toml"
_PATHS = ("test", "model", "champion", "challenger", "loglikelihood", "results", "clean")
# A flag that makes a choice sets aside the file's other way of making it.
_SETS_ASIDE = {
    "model": ("prediction", "probability"),
    "prediction": ("model", "probability", "folds"),
    "probability": ("model", "prediction", "folds"),
    "cost": ("miss_cost", "false_alarm_cost"),
    "miss_cost": ("cost",),
    "test": ("split", "folds"),
    "split": ("test",),
}


def combine(kind: type[Options], config: PathLike | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """The file's settings for this kind of job, overridden by those given. Tables merge key by key."""
    given = {name: value for name, value in given.items() if value is not None}
    aside = {other for name in given for other in _SETS_ASIDE.get(name, ())}
    aside |= set(kind.NOT_USED)
    stored = read_config(Path(config)) if config else {}
    combined = {
        name: value for name, value in stored.items() if name in kind.model_fields and name not in aside
    }
    for name, value in given.items():
        earlier, combined[name] = combined.get(name), value
        if isinstance(earlier, dict):
            with suppress(ValueError):  # Validation explains a malformed pair.
                combined[name] = earlier | (reasons if name == "accept" else pairs)(value)
    return combined


def named(settings: Mapping[str, Any], *objects: str) -> dict[str, Any]:
    """The settings with a name in place of each Python object."""
    return {key: text_of(value) if key in objects else value for key, value in settings.items()}


def text_of(value: Any) -> str:
    return str(value) if isinstance(value, str | os.PathLike) else name_of_object(value)


def read_config(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise HeldoutError(f"Could not read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise HeldoutError(
            f"{path} is not saved as UTF-8, which TOML requires. Save it again as UTF-8."
        ) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HeldoutError(f"{path} is not valid TOML: {error}.") from None
    # One file serves every command, and each takes the keys that it knows.
    known = {
        *SplitSettings.model_fields,
        *(name for kind in every_kind() for name in kind.settings.model_fields),
    }
    settings: dict[str, Any] = {}
    for key, value in stored.items():
        name = key.strip().lower().replace("-", "_")
        if name not in known:
            raise HeldoutError(f"{path} has '{key}', which is no setting. {suggestion(name, sorted(known))}")
        if name in settings:
            raise HeldoutError(f"{path} gives `{name}` twice. Keep one.")
        is_beside_file = name in _PATHS and isinstance(value, str) and Path(value).suffix and ":" not in value
        # A column may have a dot in its name.
        is_beside_file = is_beside_file and (
            name not in {"champion", "challenger"} or (path.parent / value).exists()
        )
        if name == "embedding_model":  # a folder, or else a name on Hugging Face
            is_beside_file = (path.parent / str(value)).is_dir()
        settings[name] = str(path.parent / str(value)) if is_beside_file else value
    if settings.pop("trust_model", False):
        raise HeldoutError(
            f"{path} cannot grant `trust_model`. Remove it there, and pass --trust-model yourself."
        )
    return settings
