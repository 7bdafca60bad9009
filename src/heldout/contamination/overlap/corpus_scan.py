"""One pass over a corpus, on this machine's cores or on a cluster's."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

from heldout._arrays import Floats
from heldout.contamination.matching.leads import LEADS, LeadIndex
from heldout.contamination.matching.runs import RunIndex
from heldout.contamination.matching.sightings import Sightings
from heldout.contamination.matching.words import Words
from heldout.contamination.reading.corpus import CorpusFile
from heldout.contamination.reading.corpus_blocks import Block, CorpusReading, read_blocks
from heldout.jobs.progress import Step, progress
from heldout.jobs.workers import workers_at

_SHARD_BYTES = 1 << 27
_SHARDS_A_FILE = 8  # each reads the whole file, to count its lines, but parses and searches only its share
_MOST_THREADS = 16  # one thread reads for all, and cannot feed more


class Shard(NamedTuple):
    """Every `parts`-th block of some files."""

    files: Sequence[tuple[int, CorpusFile]]  # each with its place in the corpus
    part: int = 0
    parts: int = 1


@dataclass(frozen=True)
class Scanner:
    runs: RunIndex
    leads: LeadIndex | None
    reading: CorpusReading

    def scan(self, shard: Shard, threads: int = 1, step: Step = lambda name: None) -> Sightings:
        found, floors = Sightings(), self.leads.floors() if self.leads else None

        def blocks() -> Iterator[tuple[int, Block]]:
            for number, file in shard.files:
                step(file.name)
                for block in islice(
                    read_blocks(file, self.reading, found.fields, found.guesses),
                    shard.part,
                    None,
                    shard.parts,
                ):
                    yield number, block

        for seen in _in_order(lambda number, block: self._search(number, block, floors), blocks(), threads):
            found.merge(seen)
            for item in seen.leads:
                if floors is not None and len(found.leads[item]) == LEADS:
                    floors[item] = -found.leads[item][-1].rank
        return found

    def _search(self, file: int, block: Block, floors: Floats | None) -> Sightings:
        words = Words.split(block())
        copies, places = self.runs.search(words, file)
        found = Sightings(
            copies=copies,
            places=Counter({item: int(places[item]) for item in copies}),
            documents=Counter({file: len(words.documents)}),
            words=Counter({file: words.new}),
        )
        if self.leads and floors is not None:
            found.leads = self.leads.search(Words.split(words.documents, stems=True), file, floors)
        return found


def scan_corpus(scanner: Scanner, files: Sequence[CorpusFile], scheduler: str | None) -> Sightings:
    if scheduler is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        with progress(len(files)) as step:
            # One more than the cores, since a thread waits while Polars parses for it.
            return scanner.scan(Shard(list(enumerate(files))), min(cores + 1, _MOST_THREADS), step)
    with workers_at(scheduler) as workers:
        return workers.fold(scanner.scan, _shards(files), _merged)


def _merged(first: Sightings, second: Sightings) -> Sightings:
    # Dask may run a task again, so its inputs must stay as they are.
    return Sightings().merge(first).merge(second)


def _shards(files: Sequence[CorpusFile]) -> list[Shard]:
    """Large files are shared out, and small ones gathered, but never into fewer than a few shards."""
    sizes = [file.size for file in files]
    aim = min(_SHARD_BYTES, sum(sizes) // _SHARDS_A_FILE + 1)
    shards, gathered, total = [], [], 0
    for numbered, size in zip(enumerate(files), sizes, strict=True):
        if size > _SHARD_BYTES:
            parts = min(_SHARDS_A_FILE, size // _SHARD_BYTES + 1)
            shards += [Shard([numbered], part, parts) for part in range(parts)]
            continue
        gathered.append(numbered)
        total += size
        if total >= aim:
            shards.append(Shard(gathered))
            gathered, total = [], 0
    return [*shards, Shard(gathered)] if gathered else shards


def _in_order(
    work: Callable[[int, Block], Sightings], blocks: Iterable[tuple[int, Block]], threads: int
) -> Iterator[Sightings]:
    """Unlike a pool's `map`, this reads only a little ahead."""
    waiting: deque[Future[Sightings]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for number, block in blocks:
            # The context tells the thread whether its errors may quote the data.
            waiting.append(pool.submit(copy_context().run, partial(work, number, block)))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
