"""A forked worker inherits the sandbox. A new program would not, so none is started."""

import multiprocessing.context
import multiprocessing.util
import os
from typing import Any, NoReturn

import wrapt

from heldout.tracing.sandbox.guard import refusal


def confine() -> None:
    os.system = lambda command: 0
    multiprocessing.util.spawnv_passfds = _refuse  # It raises no audit event.
    context: Any = multiprocessing.context
    if fork := context._concrete_contexts.get("fork"):
        context._concrete_contexts.update(spawn=fork, forkserver=fork)
        context._default_context._default_context = fork
    multiprocessing.set_start_method(None, force=True)  # The script may choose one, as at its start.
    wrapt.register_post_import_hook(_mute_commands, "IPython.core.interactiveshell")
    wrapt.register_post_import_hook(_mute_cell_scripts, "IPython.core.magics.script")
    wrapt.register_post_import_hook(_mute_browser, "plotly.basedatatypes")
    wrapt.register_post_import_hook(_mute_workers, "joblib.externals.loky.backend.fork_exec")


def _refuse(*_: Any, **__: Any) -> NoReturn:
    raise refusal("start another program")


def _skip(*_: Any, **__: Any) -> None:
    pass


def _mute_commands(module: Any) -> None:
    """`!pip install` and the like did their work in the first run. One whose output is used is refused."""
    shell = module.InteractiveShell
    shell.system = shell.system_piped = shell.system_raw = _skip


def _mute_cell_scripts(module: Any) -> None:
    module.ScriptMagics.shebang = _skip


def _mute_browser(module: Any) -> None:
    module.BaseFigure.show = _skip


def _mute_workers(module: Any) -> None:
    module.fork_exec = _refuse
