"""Runs a script or a notebook as it stands, in this process."""

import builtins
import os
import secrets
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from heldout.schema.exceptions import HeldoutError
from heldout.tracing.chance import Chance
from heldout.tracing.ending import own_ending
from heldout.tracing.log import Log
from heldout.tracing.notebooks import NeedsIPythonError, read_cells, run_cells
from heldout.tracing.opening import noting_files
from heldout.tracing.replacing import replaced
from heldout.tracing.streams import flush_streams, lent_streams

_OUR_FOLDER = f"{Path(__file__).parent}{os.sep}"


@dataclass(frozen=True, eq=False)
class Launch:
    """All that it takes to repeat a run."""

    path: Path  # as it was given, so perhaps relative to `folder`
    arguments: tuple[str, ...]
    folder: Path
    environment: Mapping[str, str] = field(repr=False)
    import_path: tuple[str, ...]  # `sys.path`, but for the script's own folder
    chance: Chance = field(repr=False)
    hash_seed: int  # for replays, which then agree on the order of a set; Python does not tell its own
    seconds: float = 0.0  # that the first run took
    modules: tuple[str, ...] = field(default=(), repr=False)  # loaded by the end of the first run

    @classmethod
    def here(cls, path: Path, arguments: Sequence[str] = ()) -> "Launch":
        import_path = tuple(str(Path(entry).absolute()) for entry in sys.path[_starts_with_our_home() :])
        hash_seed = 1 + secrets.randbelow(2**32 - 1)
        return cls(path, tuple(arguments), Path.cwd(), dict(os.environ), import_path, Chance.now(), hash_seed)

    @property
    def file(self) -> Path:
        return self.folder / self.path

    @property
    def is_notebook(self) -> bool:
        return self.path.suffix.lower() == ".ipynb"


def _starts_with_our_home() -> bool:
    """Whether `sys.path` begins with what Python put there for our own command, and nothing of ours needs."""
    first = Path(sys.path[0]).resolve()
    home = Path.cwd() if sys.modules["__main__"].__spec__ else Path(sys.argv[0]).resolve().parent
    return not sys.flags.safe_path and first == home and first != Path(__file__).resolve().parents[2]


def run_script(path: Path | str, arguments: Sequence[str] = ()) -> tuple[Log, Launch]:
    from heldout.tracing.watching import watch

    launch, process, start = Launch.here(Path(path), arguments), os.getpid(), time.monotonic()
    run = load(launch)
    with lent_streams(), watch() as log, noting_files(log.opened):
        error = run()
        if os.getpid() != process:  # The script forked, and only one of the two may go on to report.
            flush_streams()
            os._exit(error.code if isinstance(error, SystemExit) and type(error.code) is int else bool(error))
    if isinstance(error, KeyboardInterrupt):
        raise error
    if error is not None:
        raise HeldoutError(f"{path} {_show_failure(error)}, so it was not checked.")
    return log, replace(launch, seconds=time.monotonic() - start, modules=tuple(sys.modules))


def load(launch: Launch) -> Callable[[], BaseException | None]:
    """Reads the script. The result runs it, and gives what it failed with."""
    try:
        source = launch.file.read_bytes()
    except OSError as error:
        raise HeldoutError(f"Could not read the script {launch.path}: {error.strerror}.") from None
    cells = read_cells(source, launch.path) if launch.is_notebook else None

    def run() -> BaseException | None:
        with _as_main(launch) as main, launch.chance.followed(), own_ending() as finish:
            try:
                if cells is None:
                    main.__file__ = file = str(launch.file)
                    main.__loader__ = SourceFileLoader("__main__", file)
                    exec(compile(source, file, "exec", dont_inherit=True), vars(main))
                else:
                    run_cells(cells, launch.file, main)
            except BaseException as error:
                if not (isinstance(error, SystemExit) and error.code in (None, 0)):
                    return error
            finish()
        return None

    return run


@contextmanager
def _as_main(launch: Launch) -> Iterator[ModuleType]:
    ours, main, home = sys.modules["__main__"], ModuleType("__main__"), launch.file.resolve().parent
    vars(main)["__builtins__"] = builtins
    our_path, its_path = sys.path, [str(home), *launch.import_path]

    def inherited(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(main, name)

    with (
        chdir(home if launch.is_notebook else launch.folder),
        replaced(sys, "argv", [str(launch.path), *launch.arguments]),
        replaced(sys, "path", its_path),
        warnings.catch_warnings(),
        np.errstate(),
    ):
        sys.modules["__main__"] = sys.modules["__mp_main__"] = main  # The second is its name in a worker.
        try:
            yield main
        finally:
            # Its classes must still pickle and its modules import, but a new worker must not run it again.
            sys.modules["__main__"] = ours
            vars(ours)["__getattr__"] = inherited
            with suppress(OSError):  # It may have removed its working folder.
                added = [str(Path(entry).absolute()) for entry in sys.path]
                our_path.extend(entry for entry in added if entry not in our_path)


def _show_failure(error: BaseException) -> str:
    """Prints what Python would have printed, and words what happened."""
    if isinstance(error, NeedsIPythonError):
        raise error
    if isinstance(error, SystemExit):
        if isinstance(error.code, int):
            return f"ended with exit code {error.code:d}"
        print(error.code, file=sys.stderr)
        return "ended with exit code 1"
    told = traceback.TracebackException.from_exception(error)
    chain = [told]
    for link in chain:
        link.stack[:] = _theirs(link.stack)
        chain += filter(None, [link.__cause__, link.__context__, *(link.exceptions or ())])
    print("".join(told.format()), end="", file=sys.stderr)
    return f"failed with the {type(error).__name__} above"


def _theirs(stack: traceback.StackSummary) -> list[traceback.FrameSummary]:
    return [frame for frame in stack if not frame.filename.startswith(_OUR_FOLDER)]
