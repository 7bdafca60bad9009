"""The folders in which Hugging Face's `datasets` saves Arrow files."""

import glob
from os import PathLike
from pathlib import Path
from typing import Any

from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import listed

_SHARDS = "data-*.arrow"


def is_side_file(path: Path) -> bool:
    """Whether it describes the rows beside it, or is what a `map` or `filter` left of them."""
    if path.name in ("state.json", "dataset_info.json"):
        return any(path.parent.glob("*.arrow"))
    if path.name == "dataset_dict.json":
        return bool(_splits(path.parent))
    return path.match("cache-*.arrow") and _is_split(path.parent)


def saved_files(source: Any) -> list[Path]:
    """Every file of a `save_to_disk` folder; none if the source is anything else."""
    splits = _splits(source)
    return (
        [path for folder in {Path(source).expanduser(), *splits} for path in folder.iterdir()]
        if splits
        else []
    )


def saved_shards(source: Any) -> str | None:
    """A glob of the rows, if the source is a `save_to_disk` folder."""
    splits = _splits(source)
    if len(splits) > 1:
        raise HeldoutError(
            f"'{source}' holds the splits {listed([split.name for split in splits])}. "
            f"Name the folder of one, such as '{splits[0]}'."
        )
    return f"{glob.escape(str(splits[0]))}/{_SHARDS}" if splits else None


def _splits(source: Any) -> list[Path]:
    if not isinstance(source, str | PathLike):
        return []
    folder = Path(source).expanduser()
    folders = sorted(folder.iterdir()) if (folder / "dataset_dict.json").is_file() else [folder]
    return list(filter(_is_split, folders))


def _is_split(folder: Path) -> bool:
    return (folder / "state.json").is_file() and any(folder.glob(_SHARDS))
