"""The pairs of texts that a report shows: a sample, from the most doubtful to the surest."""

import re
from collections.abc import Iterator
from itertools import accumulate

from heldout.contamination.overlap.record import Item, Level, OverlapRecord, Pair, Pieces
from heldout.schema import words

_CUT = "[…]"
_BEFORE = 60  # characters kept before the first shared word of a long text
_BESIDE = {
    "answer": "its answer is there too",
    "choices": "its choices are there too, but no answer was seen",
    "neither": "no answer was seen beside it",
}


def sample(record: OverlapRecord, level: Level, size: int) -> Iterator[tuple[Item, Pair | None]]:
    """More are from the doubtful end, where a reader's judgement is needed."""
    found = sorted(record.at(level), key=lambda item: item.covered or item.margin or 0)
    size, pairs = min(size, len(found)), {pair.row: pair for pair in record.pairs}
    places = (at + round((at / max(1, size - 1)) ** 2 * (len(found) - size)) for at in range(size))
    return ((found[at], pairs.get(found[at].row)) for at in places)


def title(item: Item) -> str:
    return ". ".join(
        filter(None, [f"Item {item.row}: {closeness(item)}", _BESIDE.get(item.beside or "", "").capitalize()])
    )


def closeness(item: Item) -> str:
    if item.level == "rephrased":
        return f"similarity {item.similarity:.2f}, margin {item.margin:.2f}"
    return f"{words.percent(item.covered or 0)} covered"


def own_place(record: OverlapRecord, item: Item) -> str:
    return record.source + f", line {item.item_line}" * bool(item.item_line)


def place(item: Item) -> str:
    name = item.file or ""
    has_rows = name.lower().endswith((".parquet", ".pq", ".arrow")) or name.startswith("the frame")
    # A .json file holds either an array, or a record on each line.
    return (
        f"{name}, {'row' if has_rows else 'record' if name.lower().endswith('.json') else 'line'} {item.line}"
    )


def shown(pieces: Pieces, most: int, is_cut: tuple[bool, bool] = (False, False)) -> Pieces:
    """At most so many characters, on one line, with a mark wherever text was cut off."""
    flowing = [(re.sub(r"\s+", " ", text), is_marked) for text, is_marked in pieces]
    ends = list(accumulate(len(text) for text, _ in flowing))
    first = next(
        (end - len(text) for (text, is_marked), end in zip(flowing, ends, strict=True) if is_marked), 0
    )
    start = max(0, min(first - _BEFORE, ends[-1] - most)) if ends else 0
    kept = [
        (text[max(0, start - end + len(text)) : max(0, start + most - end + len(text))], is_marked)
        for (text, is_marked), end in zip(flowing, ends, strict=True)
    ]
    before = [(f"{_CUT} ", False)] * (is_cut[0] or start > 0)
    after = [(f" {_CUT}", False)] * (is_cut[1] or start + most < max(ends, default=0))
    return (*before, *(piece for piece in kept if piece[0]), *after)
