"""The files that a job reads, which no output may replace. Listing them runs no code."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from heldout.api.files import PathLike
from heldout.schema.options import listed
from heldout.tables import input_files

_MODELS = ("model", "champion", "challenger")


def files_read(data: Any, config: PathLike | None, settings: Mapping[str, Any]) -> list[Path]:
    """The tables, the settings file, the saved models and the modules that these settings name."""
    tables = (data, settings.get("test"), settings.get("loglikelihood"), settings.get("results"))
    models = [settings.get(name) for name in _MODELS]
    code = (*models, settings.get("metric"), *listed(settings.get("rules")))
    files = [
        *(path for source in tables for path in input_files(source)),
        *(Path(name) for name in (config, *models) if isinstance(name, str | os.PathLike)),
    ]
    if names := [name for name in code if isinstance(name, str)]:
        from heldout.models.saved import module_files

        files += [path for name in names for path in module_files(name)]
    if any(isinstance(source, str) and source == "-" for source in tables):
        files.append(Path("/dev/stdin"))  # which leads to the file, if the shell opened one
    return files
