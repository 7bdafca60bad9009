"""The hooks are in place, and fill a log, for as long as a block runs."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from heldout.tracing.hooks.hook import Hook
from heldout.tracing.hooks.libraries import hooked_libraries
from heldout.tracing.hooks.recorder import Recorder
from heldout.tracing.log import Log
from heldout.tracing.printing import overheard_figures
from heldout.tracing.steering import Steering


@contextmanager
def watch(steering: Steering | None = None) -> Iterator[Log]:
    """The log is complete once the block has ended."""
    outer = Hook.recorder
    if outer is not None and outer.is_in_this_process() and steering is None:
        with outer.excerpt() as log:
            yield log
        return
    recorder = Hook.recorder = Recorder(steering or Steering())
    try:
        with nullcontext() if outer else hooked_libraries(), overheard_figures(recorder.log):
            yield recorder.log
    finally:
        Hook.recorder = outer
        recorder.settle()
