"""From what a scan saw to a level for each item, and the pairs that show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heldout.contamination.matching.passages import Passage
from heldout.contamination.matching.rephrasing import Likeness
from heldout.contamination.matching.runs import RunIndex, in_shared_runs
from heldout.contamination.matching.sightings import Sightings
from heldout.contamination.matching.words import Words
from heldout.contamination.overlap.record import LEVELS, Item, Pair

# A small part of an item that the corpus has in this many places is a stock phrase, such as a licence.
_STOCK_PLACES = 20
_STOCK_SHARE = 0.5


@dataclass(frozen=True)
class Match:
    item: Item
    passage: Passage


def copied(items: Words, runs: RunIndex, seen: Sightings, files: Sequence[str]) -> dict[int, Match]:
    matches = {}
    for row, passage in seen.copies.items():
        is_exact = -passage.rank > items.sizes[row]
        # A match of the whole item counts its boilerplate too.
        covered = 1.0 if -passage.rank >= items.sizes[row] else -passage.rank / int(runs.own_sizes[row])
        if covered >= _STOCK_SHARE or seen.places[row] < _STOCK_PLACES:
            matches[row] = _match(row, passage, files, level="exact" if is_exact else "run", covered=covered)
    return matches


def rephrased(likenesses: Mapping[int, Likeness], files: Sequence[str]) -> dict[int, Match]:
    return {
        row: _match(
            row, passage, files, level="rephrased", similarity=round(similarity, 4), margin=round(margin, 4)
        )
        for row, (passage, similarity, margin, is_enough) in likenesses.items()
        if is_enough
    }


def pairs(texts: Sequence[str], runs: RunIndex, matches: Mapping[int, Match]) -> tuple[Pair, ...]:
    def order(match: Match) -> tuple[int, float, int]:
        item = match.item
        return LEVELS.index(item.level or "rephrased"), -(item.covered or item.margin or 0), item.row

    found = []
    for match in sorted(matches.values(), key=order):
        row = match.item.row
        words = Words.of([texts[row], match.passage.text])
        own, other = np.split(words.hashes, words.firsts[1:2])
        length = {"exact": len(own), "run": int(runs.lengths[row])}.get(match.item.level or "", 1)
        marks = in_shared_runs(own, other, min(length, len(own)))
        found.append(Pair(row=row, item=words.pieces(0, marks[0]), passage=words.pieces(1, marks[1])))
    return tuple(found)


def _match(row: int, passage: Passage, files: Sequence[str], **figures: Any) -> Match:
    return Match(Item(row=row, flagged=True, file=files[passage.file], line=passage.line, **figures), passage)
