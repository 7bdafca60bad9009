"""Seeded random choices, and the log of the samples among them."""

import zlib

import numpy as np

from heldout._arrays import Ints
from heldout.schema.data import Sample


class Sampler:
    def __init__(self, seed: int) -> None:
        self._seed, self._samples = seed, set[tuple[str, int, int]]()

    @property
    def samples(self) -> tuple[Sample, ...]:
        """The largest for each purpose, in an order that does not depend on which thread came first."""
        largest = {purpose: (rows, of) for purpose, of, rows in sorted(self._samples)}
        return tuple(Sample(purpose=purpose, rows=rows, of=of) for purpose, (rows, of) in largest.items())

    def random(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that one measurement never shifts another's draws."""
        return np.random.default_rng([self._seed, zlib.crc32(purpose.encode())])

    def draw(self, rows: Ints, most: int, purpose: str) -> Ints:
        """At most `most` of `rows`, in their order. The report lists every sample by its purpose."""
        if len(rows) <= most:
            return rows
        self.note(purpose, most, len(rows))
        return rows[np.sort(self.random(purpose).choice(len(rows), most, replace=False))]

    def note(self, purpose: str, rows: int, of: int) -> None:
        self._samples.add((purpose, of, rows))
