"""Makes a script with no fixed seed repeatable, and no less random."""

import hashlib
import os
import random
import secrets
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import wrapt

from heldout.tracing.replacing import replaced


@dataclass(eq=False)
class Chance:
    python: tuple[Any, ...]
    numpy: Any
    entropy: int  # every generator that is given no seed gets one made from this
    # Once it has been followed: the state of `random` when it was last seeded, and at the end.
    seeded: tuple[Any, ...] | None = None
    ended: tuple[Any, ...] | None = None

    @classmethod
    def now(cls) -> "Chance":
        return cls(random.getstate(), np.random.get_state(), secrets.randbits(128))  # noqa: NPY002

    @contextmanager
    def followed(self) -> Iterator[None]:
        random.setstate(self.python)
        np.random.set_state(self.numpy)  # noqa: NPY002
        process, seed, is_on = os.getpid(), random.Random.seed, True
        drawn: Counter[tuple[str, int]] = Counter()

        def draw(bits: int, depth: int = 1) -> int:
            if os.getpid() != process:  # Forked workers must not all draw the same.
                return secrets.randbits(bits)
            # Each line counts its own draws, so one more in a library does not shift the script's.
            caller = sys._getframe(depth)
            place = caller.f_code.co_filename, caller.f_lineno
            drawn[place] += 1
            digest = hashlib.shake_128(repr((self.entropy, place, drawn[place])).encode())
            return int.from_bytes(digest.digest(bits // 8))

        def seed_one(generator: random.Random, a: Any = None, version: int = 2) -> None:
            is_new = sys._getframe(1).f_globals is vars(random)
            seed(generator, draw(128, 2 + is_new) if a is None else a, version)

        def seed_shared(a: Any = None, version: int = 2) -> None:
            shared(draw(128, 2) if a is None else a, version)
            self.seeded = random.getstate()

        def seed_polars(polars: Any) -> None:
            if is_on and hasattr(polars, "set_random_seed"):
                polars.set_random_seed(draw(64))

        shared = random.seed
        with ExitStack() as stack:
            stack.enter_context(replaced(np.random.bit_generator, "randbits", draw))
            stack.enter_context(replaced(random.Random, "seed", seed_one))
            stack.enter_context(replaced(random, "seed", seed_shared))
            wrapt.register_post_import_hook(seed_polars, "polars")
            try:
                yield
            finally:
                is_on, self.ended = False, random.getstate()

    def allows_early(self, imports: Callable[[], None]) -> bool:
        """Makes the imports, and tells whether the script's draws stay the same with those made before it starts.

        Some libraries draw from `random` as they are imported, which shifts every later draw.
        """
        random.setstate(start := self.seeded or self.python)
        imports()
        return random.getstate() in (start, self.ended) or self.ended in (start, None)
