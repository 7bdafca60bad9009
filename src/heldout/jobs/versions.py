"""The versions that a report was made with."""

from functools import cache
from importlib import metadata
from platform import python_version

_version = cache(metadata.version)  # Each call reads a file, and would take a tenth of a small audit.


def versions() -> dict[str, str]:
    libraries = ("heldout", "numpy", "polars", "scikit-learn", "scipy")
    return {"python": python_version(), **{name: _version(name) for name in libraries}}
