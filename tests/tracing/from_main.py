"""A replay imports this, so it imports nothing slow."""

import sys


def from_main(name, log):
    return getattr(sys.modules["__main__"], name)
