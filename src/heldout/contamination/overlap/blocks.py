"""The short form of a search for overlap, for the terminal and Markdown."""

from heldout.contamination.overlap.record import LEVELS, Item, Level, OverlapRecord, Pair, Pieces
from heldout.render.blocks import Banner, Block, Bullets, Findings, Grid, checks, paragraphs, section
from heldout.schema import words
from heldout.schema.base import Estimate

TITLES: dict[Level, str] = {"exact": "Exact copies", "run": "Shared runs of words", "rephrased": "Rephrased"}
_PAIRS = 2
_CHARACTERS = 400


def overlap_blocks(record: OverlapRecord) -> list[Block]:
    return [
        Banner(record.verdict, record.summary, subject(record)),
        level_grid(record),
        Findings(record.told()),
        *paragraphs(clean_sentence(record)),
        *section("Right answers", score_grid(record)),
        *(block for level in LEVELS for block in section(TITLES[level], _examples(record, level))),
        *checks(record),
        *section("How it was done", [Bullets(method(record))]),
    ]


def subject(record: OverlapRecord) -> tuple[str, str]:
    corpus = record.corpus
    return (
        f"{record.source} · {words.count(len(record.items), 'item')}",
        f"against {words.listing(record.corpus_sources, 2)} · {words.count(corpus.documents, 'document')}, "
        f"{words.count(corpus.words, 'word')}",
    )


def level_grid(record: OverlapRecord) -> Grid:
    def row(title: str, count: int) -> list[str]:
        return [title, f"{count:,}", words.percent(count / len(record.items))]

    rows = [
        row(TITLES[level], len(record.at(level)))
        if record.rephrasing or level != "rephrased"
        else [TITLES[level], "not run", ""]
        for level in LEVELS
    ]
    return Grid(["Level", "Items", "Share"], [*rows, row("Clean", _clean(record))])


def clean_sentence(record: OverlapRecord) -> str | None:
    path = record.settings.clean
    return f"Wrote {words.count(_clean(record), 'clean item')} to {path}." if path else None


def score_grid(record: OverlapRecord) -> list[Block]:
    def cell(score: Estimate | None) -> str:
        return (
            f"{score.value:.1%} ({100 * (score.low or 0):.1f} to {100 * (score.high or 0):.1f})"
            if score
            else "–"
        )

    rows = [
        [s.model or "The model", f"{s.overall.value:.1%}", cell(s.flagged), cell(s.clean)]
        for s in record.scores
    ]
    return [Grid(["Model", "All items", "Flagged", "Clean"], rows)] if rows else []


def method(record: OverlapRecord) -> list[str]:
    if record.rephrasing is None:
        return list(record.notes)
    by = "their words and numbers"
    if record.rephrasing.method == "semantic":
        by += f", and then by the embeddings of {record.settings.embedding_model}"
    return [
        *record.notes,
        f"Rephrasings were judged by {by}, where a passage must beat the runners-up by "
        f"{record.rephrasing.least_margin:g}, or by {record.rephrasing.least_margin_with_numbers:g} if the item "
        "has several numbers.",
    ]


def pairs_at(record: OverlapRecord, level: Level) -> list[Pair]:
    return [pair for pair in record.pairs if record.items[pair.row].level == level]


def place(item: Item) -> str:
    has_rows = (item.file or "").lower().endswith((".parquet", ".pq")) or (item.file or "").startswith(
        "the frame"
    )
    return f"{item.file}, {'row' if has_rows else 'line'} {item.line}"


def closeness(item: Item) -> str:
    if item.level == "rephrased":
        return f"similarity {item.similarity:.2f}, margin {item.margin:.2f}"
    return f"{words.percent(item.covered or 0)} covered"


def place_grid(items: list[Item]) -> Grid:
    return Grid(
        ["Item", "Found in", "Match"], [[str(item.row), place(item), closeness(item)] for item in items], 3
    )


def _clean(record: OverlapRecord) -> int:
    return sum(not item.flagged for item in record.items)


def _examples(record: OverlapRecord, level: Level) -> list[Block]:
    found = record.at(level)
    shown: list[Block] = []
    for pair in pairs_at(record, level)[:_PAIRS]:
        item = record.items[pair.row]
        header = [f"Item {item.row}: {closeness(item)}", place(item)]
        shown.append(Grid(header, [[_marked(pair.item), _marked(pair.passage)]], text_columns=2))
    if found and not shown:
        shown.append(place_grid(found[:_PAIRS]))
    rest = len(found) - _PAIRS
    return [*shown, *paragraphs(f"{rest:,} more in the JSON and the page." if rest > 0 else None)]


def _marked(pieces: Pieces) -> str:
    text = " ".join("".join(f"«{text}»" if marked else text for text, marked in pieces).split())
    return text if len(text) <= _CHARACTERS else f"{text[:_CHARACTERS]}…"
