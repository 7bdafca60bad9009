"""Models that are named: by a file's path, or as module:name. Nothing here runs code without leave."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from typing import Any

from heldout._collector import exit_in_full
from heldout.schema.exceptions import HeldoutError, contained, describe, suggestion

_PICKLE_SUFFIXES = {".pkl", ".pickle", ".joblib", ".sav"}
_HEAD_BYTES = 256
_CATBOOST_JSON = re.compile(rb'\s*{\s*"(ctr_data|features_info|model_info|oblivious_trees|trees)"')


def load_model(path: Path, *, trust: bool) -> Any:
    """A file is known by how it begins, so a pickle under another name is still a pickle."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith(b"PK"):
            return _load_skops(path, trust)
        if head.startswith((b"tree\n", b"tree\r\n")):
            return _library("lightgbm", path).Booster(model_str=path.read_text("utf-8"))
        if head.startswith(b"CBM1"):
            return _library("catboost", path).CatBoost().load_model(str(path))
        if _CATBOOST_JSON.match(head):
            return _library("catboost", path).CatBoost().load_model(str(path), format="json")
        if head.startswith(b"{") and b"learner" in head:
            return _library("xgboost", path).Booster(model_file=bytearray(path.read_bytes()))
        if head.startswith(b"\x80") or _PICKLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
            return _load_pickle(path, trust)
    except HeldoutError:
        raise
    except Exception as error:
        raise HeldoutError(
            f"The `model` file '{path}' could not be loaded. Check that it is whole, and that the libraries "
            f"that saved it are installed. {describe(error)}"
        ) from error
    raise HeldoutError(
        f"The `model` file '{path}' is in no known format. "
        "Save it with skops, joblib or pickle, or in the own format of LightGBM, XGBoost or CatBoost."
    )


def import_named(spec: str, setting: str, *, allowed: bool) -> Any:
    if not allowed:
        raise HeldoutError(
            f"The `{setting}` '{spec}' imports code. If you trust that code, set `trust_model`."
        )
    module_name, _, name = spec.partition(":")
    try:
        with _working_folder_importable(), contained():
            module = importlib.import_module(module_name.removesuffix(".py"))
    except Exception as error:
        raise HeldoutError(
            f"The `{setting}` '{spec}' could not be imported. Its module must be installed or in the working "
            f"folder, and must import cleanly. {describe(error)}"
        ) from error
    try:
        return attrgetter(name)(module)
    except AttributeError:
        public = [known for known in vars(module) if not known.startswith("_")]
        raise HeldoutError(
            f"`{setting}` names '{name}', which the module '{module_name}' does not have. "
            + suggestion(name, public)
        ) from None


def module_files(spec: str) -> list[Path]:
    """The files of the module in module:name and of the packages around it, found without importing any."""
    module_name, colon, _ = spec.partition(":")
    if not colon:
        return []
    top, *inner = module_name.removesuffix(".py").split(".")
    with _working_folder_importable(), suppress(ImportError, ValueError):
        found = [importlib.util.find_spec(top)]  # Given a dotted name, it would import the packages.
        for part in inner:
            folders = found[-1].submodule_search_locations if found[-1] else None
            found.append(PathFinder.find_spec(part, list(folders or ())))
        return [Path(each.origin) for each in found if each and each.origin and each.has_location]
    return []


def _load_skops(path: Path, trust: bool) -> Any:
    skops = _library("skops.io", path)
    flagged = skops.get_untrusted_types(file=path)
    unknown = [name for name in flagged if name != "numpy.dtype"]  # which every imputer holds
    if unknown and not trust:
        raise HeldoutError(
            f"The `model` file '{path}' holds types that skops does not vouch for: {', '.join(unknown)}. "
            "If you trust the file, set `trust_model`."
        )
    if not unknown:
        return skops.load(path, trusted=flagged)
    with _working_folder_importable(), contained():
        return skops.load(path, trusted=flagged)


def _load_pickle(path: Path, trust: bool) -> Any:
    if not trust:
        raise HeldoutError(
            f"The `model` file '{path}' is a pickle, and loading one can run any code. "
            "If you trust the file, set `trust_model`."
        )
    import joblib

    with _working_folder_importable(), contained():
        return joblib.load(path)


def _library(module: str, path: Path) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise HeldoutError(f"The `model` file '{path}' needs {package}. Run: pip install {package}") from None


@contextmanager
def _working_folder_importable() -> Iterator[None]:
    exit_in_full()
    folder = str(Path.cwd())
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(folder)
