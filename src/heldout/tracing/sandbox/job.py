"""What passes between the processes, as files in the folder of one run."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from heldout.schema.exceptions import CannotMeasureError
from heldout.tracing.log import Log
from heldout.tracing.steering import Steering


class Job(NamedTuple):
    steering: Steering
    collect: Callable[[Log], Any]
    is_hiding: bool

    def save(self, folder: Path) -> None:
        (folder / "job").write_bytes(pickle.dumps(self))

    @staticmethod
    def load(folder: Path) -> "Job":
        job: Job = pickle.loads((folder / "job").read_bytes())
        return job


class Fault(NamedTuple):
    """Our own code failed, which must not pass for a script that cannot be replayed."""

    message: str


def write_result(folder: Path, result: Any) -> None:
    draft = folder / "draft"  # A run may be killed halfway through.
    draft.write_bytes(pickle.dumps(result))
    draft.replace(folder / "result")


def has_result(folder: Path) -> bool:
    return (folder / "result").exists()


def read_result(folder: Path) -> Any:
    if not has_result(folder):
        return CannotMeasureError("The process that runs the script again ended without a result.")
    result = pickle.loads((folder / "result").read_bytes())
    if isinstance(result, Fault):
        raise RuntimeError(result.message)
    return result
