"""The versions that a report was made with."""

from importlib.metadata import version
from platform import python_version


def versions() -> dict[str, str]:
    libraries = ("heldout", "numpy", "polars", "scikit-learn", "scipy")
    return {"python": python_version(), **{name: version(name) for name in libraries}}
