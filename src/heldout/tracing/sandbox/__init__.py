"""Runs a script again in a process of its own, so that it leaves nothing behind.

It guards against what an honest script does by habit. It is no defence against a hostile one.
"""

from heldout.tracing.sandbox.client import Sandbox, run_again

__all__ = ["Sandbox", "run_again"]
