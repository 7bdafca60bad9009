"""Points at the overlay those libraries that open files in native code, where Python's `open` is not asked."""
# ruff: noqa: PTH110, PTH111, PTH117, PTH118, PTH120

import inspect
import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import partial, wraps
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import wrapt

from heldout.tracing.sandbox.guard import refusal
from heldout.tracing.sandbox.overlay import Overlay

_FORMATS = "avro csv delta excel ipc ipc_* json lines ndjson ods parquet parquet_*".split()  # noqa: SIM905

# By module: patterns of its functions, and the names that their path may have. It comes first, unless it is numbered.
_WRITERS = {
    "polars": {
        " ".join(
            f"DataFrame.write_{kind} LazyFrame.sink_{kind}" for kind in _FORMATS
        ): "file path target workbook",
        "*Frame.serialize": "file",
        "Partition*.__init__": "base_path",
    },
    "pyarrow": {"output_stream": "source", "create_memory_map": "path"},
    "pyarrow.csv": {"write_csv": "1 output_file", "CSVWriter": "sink"},
    "pyarrow.dataset": {"write_dataset": "1 base_dir"},
    "pyarrow.feather": {"write_feather": "1 dest"},
    "pyarrow.ipc": {"RecordBatch[FS]*Writer.__init__": "sink"},
    "pyarrow.orc": {"ORCWriter.__init__": "where"},
    "pyarrow.parquet": {"ParquetWriter.__init__": "where", "write_to_dataset": "1 root_path"},
    "lightgbm": {"Booster.save_model Dataset.save_binary": "filename"},
    "xgboost": {"Booster.save_model DMatrix.save_binary": "fname"},
    "catboost": {"CatBoost.save_model CatBoost.save_borders Pool.save": "fname"},
}
_READERS = {
    "polars": {" ".join(f"read_{kind} scan_{kind}" for kind in _FORMATS) + " *Frame.deserialize": "source"},
    "pyarrow": {"input_stream": "source"},
    "pyarrow.csv": {"read_csv open_csv": "input_file"},
    "pyarrow.dataset": {"dataset": "source"},
    "pyarrow.feather": {"read_table read_feather": "source"},
    "pyarrow.ipc": {"RecordBatch[FS]*Reader.__init__": "source"},
    "pyarrow.json": {"read_json": "input_file"},
    "pyarrow.orc": {"ORCFile.__init__": "source"},
    "pyarrow.parquet": {
        "read_table ParquetFile.__init__": "source",
        "ParquetDataset.__init__": "path_or_paths",
    },
}
# To these, a list is rows of data, and not several paths.
_SINGLE_READERS = {
    "lightgbm": {"Booster.__init__": "2 model_file", "Dataset.__init__": "data"},
    "xgboost": {"Booster.load_model": "fname", "DMatrix.__init__": "data"},
    "catboost": {"CatBoost.load_model": "fname", "Pool.__init__": "data"},
}


def redirect(overlay: Overlay) -> None:
    for table, move in ((_WRITERS, _written), (_READERS, _read_each), (_SINGLE_READERS, _read)):
        for module, functions in table.items():
            wrapt.register_post_import_hook(partial(_redirect_all, functions, partial(move, overlay)), module)
    wrapt.register_post_import_hook(partial(_redirect_arrow_files, overlay), "pyarrow")
    wrapt.register_post_import_hook(partial(_redirect_training_logs, overlay), "catboost.core")
    for module in ("sqlite3", "sqlite3.dbapi2"):
        wrapt.register_post_import_hook(partial(_redirect_databases, overlay), module)


def _local(path: Any) -> str | None:
    if not isinstance(path, str | os.PathLike):
        return None
    name = os.fsdecode(path).removeprefix("file://")
    if re.match(r"\w{2,}://", name):
        raise refusal("use the network")
    return os.path.expanduser(name)


def _written(overlay: Overlay, path: Any) -> Any:
    name = _local(path)
    return overlay.to_write(name, parents=True) if name else path


def _read(overlay: Overlay, path: Any) -> Any:
    if not (name := _local(path)):
        return path
    if (star := re.search(r"[*?[]", name)) and not os.path.exists(name):
        folder = os.path.dirname(name[: star.start()])
        found = overlay.view(folder or os.curdir)
        return (
            path if found in (folder, os.curdir) else os.path.join(found, name[len(folder) :].lstrip(os.sep))
        )
    found = overlay.view(name)
    return path if found == name else found


def _read_each(overlay: Overlay, paths: Any) -> Any:
    return [_read(overlay, path) for path in paths] if isinstance(paths, list) else _read(overlay, paths)


def _redirect_all(functions: dict[str, str], move: Callable[[Any], Any], module: Any) -> None:
    for patterns, keywords in functions.items():
        for pattern in patterns.split():
            classes, _, function = pattern.rpartition(".")
            owners = [getattr(module, name) for name in _matches(module, classes)] if classes else [module]
            for owner in owners:
                for name in _matches(owner, function):
                    _redirect_one(owner, name, keywords.split(), move)


def _matches(owner: Any, pattern: str) -> list[str]:
    return [name for name in list(vars(owner)) if fnmatchcase(name, pattern)]


def _redirect_one(owner: Any, name: str, keywords: list[str], move: Callable[[Any], Any]) -> None:
    at = int(keywords[0]) if keywords[0].isdigit() else 0

    def call(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        moved = [move(value) if place == at else value for place, value in enumerate(args)]
        return wrapped(
            *moved, **{key: move(value) if key in keywords else value for key, value in kwargs.items()}
        )

    wrapt.wrap_function_wrapper(owner, name, call)


def _redirect_arrow_files(overlay: Overlay, pyarrow: Any) -> None:
    def call(wrapped: Any, _: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        path, mode = (lambda path, mode="r", *_, **__: (os.fsdecode(path), mode))(*args, **kwargs)
        is_read = mode in ("r", "rb")
        moved = overlay.to_read(path) if is_read else overlay.to_write(path, keep="w" not in mode)
        return wrapped(moved, mode)

    for name in ("OSFile", "memory_map"):
        wrapt.wrap_function_wrapper(pyarrow, name, call)


def _redirect_training_logs(overlay: Overlay, core: Any) -> None:
    """CatBoost asks for its `catboost_info` folder just before it hands the same settings to native code."""
    original = core._get_train_dir

    def train_dir(settings: dict[str, Any]) -> Any:
        settings["train_dir"] = _written(overlay, original(settings))
        if os.path.isabs(settings.get("snapshot_file", "")):
            settings["snapshot_file"] = _written(overlay, settings["snapshot_file"])
        return settings["train_dir"]

    core._get_train_dir = train_dir


def _redirect_databases(overlay: Overlay, sqlite: Any) -> None:
    original = inspect.unwrap(sqlite.connect)

    def copy(path: str) -> str:
        if path in ("", ":memory:"):
            return path
        if os.path.exists(f"{path}-wal"):
            overlay.to_write(f"{path}-wal", keep=True)
        return overlay.to_write(path, keep=True)

    def authorize(action: int, file: str | None, *_: Any) -> int:
        is_refused = action == sqlite.SQLITE_ATTACH and file not in ("", ":memory:")
        return int(sqlite.SQLITE_DENY if is_refused else sqlite.SQLITE_OK)

    @wraps(original)
    def connect(database: Any, *args: Any, **kwargs: Any) -> Any:
        name = os.fsdecode(database)
        if name.startswith("file:") and kwargs.get("uri"):
            address = urlsplit(name)
            name = f"file:{quote(copy(unquote(address.path)), safe='/:')}?{address.query}"
        else:
            name = copy(name)
        connection = original(name, *args, **kwargs)
        connection.set_authorizer(authorize)
        return connection

    sqlite.connect = connect
