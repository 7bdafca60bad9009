"""From what a scan saw to a level for each item, and the pairs that show it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from heldout.contamination.matching.passages import Passage
from heldout.contamination.matching.rephrasing import Likeness
from heldout.contamination.matching.runs import RunIndex, in_shared_runs
from heldout.contamination.matching.sightings import Sightings
from heldout.contamination.matching.words import Words
from heldout.contamination.overlap.beside import beside
from heldout.contamination.overlap.record import LEVELS, Item, Level, Pair
from heldout.contamination.reading.choices import Quiz

# A small part of an item that the corpus has in this many places is a stock phrase, such as a licence.
_STOCK_PLACES = 20
_STOCK_SHARE = 0.5


@dataclass(frozen=True)
class Match:
    item: Item
    passage: Passage
    read: Passage  # that, with what was read after it
    text: str  # of the item, as it was found


def copied(runs: RunIndex, seen: Sightings, files: Sequence[str]) -> dict[int, Match]:
    """A copy outranks a run, and then one with the choices outranks one without."""
    matches: dict[int, Match] = {}
    for at, passage in sorted(seen.copies.items()):
        row, size = int(runs.rows[at]), runs.items.sizes[at]
        level: Level = "exact" if -passage.rank > size else "run"
        # A match of the whole item counts its boilerplate too.
        covered = 1.0 if -passage.rank >= size else -passage.rank / int(runs.own_sizes[at])
        is_outranked = level == "run" and row in matches and matches[row].item.level == "exact"
        if (covered >= _STOCK_SHARE or seen.places[at] < _STOCK_PLACES) and not is_outranked:
            item = _item(row, passage, files, level=level, covered=covered)
            matches[row] = Match(item, passage, passage, runs.texts[at])
    return matches


def rephrased(
    likenesses: Mapping[int, Likeness], texts: Sequence[str], files: Sequence[str]
) -> dict[int, Match]:
    return {
        row: Match(
            _item(
                row,
                span.passage,
                files,
                level="rephrased",
                similarity=round(span.similarity, 4),
                margin=round(margin, 4),
            ),
            *(span.passage, span.lead, texts[row]),
        )
        for row, (span, margin, *_) in likenesses.items()
        if span
    }


def with_answers(matches: Mapping[int, Match], quiz: Quiz) -> dict[int, Match]:
    """Where the answer or the choices are there too, the passage goes on to show them."""
    found = {}
    for row, match in matches.items():
        passage, read = match.passage, match.read
        text = read.text[max(0, read.text.find(passage.text)) :]
        seen = beside(text, quiz, row)
        if seen in {"answer", "choices"}:
            passage = passage._replace(text=text, is_cut=(passage.is_cut[0], read.is_cut[1]))
        found[row] = replace(match, item=match.item.model_copy(update={"beside": seen}), passage=passage)
    return found


def pairs(runs: RunIndex, matches: Mapping[int, Match]) -> tuple[Pair, ...]:
    def order(match: Match) -> tuple[int, float, int]:
        item = match.item
        return LEVELS.index(item.level or "rephrased"), -(item.covered or item.margin or 0), item.row

    found = []
    for match in sorted(matches.values(), key=order):
        row = match.item.row
        words = Words.of([match.text, match.passage.text])
        own, other = np.split(words.hashes, words.firsts[1:2])
        length = {"exact": len(own), "run": int(runs.lengths[row])}.get(match.item.level or "", 1)
        marks = in_shared_runs(own, other, min(length, len(own)))
        found.append(
            Pair(
                row=row,
                item=words.pieces(0, marks[0]),
                passage=words.pieces(1, marks[1]),
                is_cut=match.passage.is_cut,
            )
        )
    return tuple(found)


def _item(row: int, passage: Passage, files: Sequence[str], **figures: Any) -> Item:
    return Item(row=row, flagged=True, file=files[passage.file], line=passage.line, **figures)
