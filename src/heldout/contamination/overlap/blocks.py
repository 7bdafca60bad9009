"""The short form of a search for overlap, for the terminal and Markdown."""

from collections.abc import Sequence

from heldout.contamination.overlap import evidence
from heldout.contamination.overlap.record import LEVELS, Item, Level, OverlapRecord, Pieces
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
        *paragraphs(*sentences(record)),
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
    others = [
        row("Not found", len(record.that_are("not found"))),
        row("Too short to judge", len(record.that_are("too short"))),
    ]
    return Grid(["Outcome", "Items", "Share"], rows + others)


def sentences(record: OverlapRecord) -> list[str]:
    """On what is missed, on the answers that were seen, and on the file of the other items."""
    said, known = [], [item for item in record.items if item.beside]
    if record.rephrasing and record.rephrasing.miss_rate is not None:
        helps = ", though `semantic` finds more of those" * (record.rephrasing.method == "lexical")
        said.append(f"Rephrasings that were written to avoid an item's words are missed more often{helps}.")
    if known:
        with_answer = sum(item.beside == "answer" for item in known)
        said.append(
            f"The answer was seen beside {with_answer:,} of the {words.count(len(known), 'item')} found."
        )
    if path := record.settings.clean:
        count, short = sum(not item.flagged for item in record.items), len(record.that_are("too short"))
        unjudged = f", {short:,} of them too short to judge" * bool(short)
        said.append(f"Wrote the {words.count(count, 'unflagged item')} to {path}{unjudged}.")
    return said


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
    return [Grid(["Model", "All items", "Flagged", "The others"], rows)] if rows else []


def method(record: OverlapRecord) -> list[str]:
    if record.rephrasing is None:
        return list(record.notes)
    by = "their words and numbers"
    if record.rephrasing.method == "semantic":
        by += f", and then by the embeddings of {record.settings.embedding_model}"
    found = record.rephrasing
    if_short = (
        f", or {found.least_margin_of_short_questions:g} if it is a short question"
        if found.least_margin_of_short_questions
        else ""
    )
    return [
        *record.notes,
        f"Rephrasings were judged by {by}. A passage must beat the runners-up by a margin of {found.least_margin:g}, "
        f"or {found.least_margin_with_numbers:g} if the item has several numbers{if_short}.",
    ]


def place_grid(record: OverlapRecord, items: Sequence[Item]) -> Grid:
    rows = [[evidence.title(item), evidence.own_place(record, item), evidence.place(item)] for item in items]
    return Grid(["Match", "The item", "Found in"], rows, 3)


def _examples(record: OverlapRecord, level: Level) -> list[Block]:
    """The most doubtful pair, and the surest."""
    picked = list(evidence.sample(record, level, _PAIRS))
    shown: list[Block] = [
        Grid(
            [f"{evidence.title(item)} ({evidence.own_place(record, item)})", evidence.place(item)],
            [[_marked(pair.item), _marked(pair.passage, pair.is_cut)]],
            text_columns=2,
        )
        for item, pair in picked
        if pair
    ]
    if picked and not shown:
        shown.append(place_grid(record, [item for item, _ in picked]))
    rest = len(record.at(level)) - len(picked)
    return [*shown, *paragraphs(f"{rest:,} more in the JSON." if rest else None)]


def _marked(pieces: Pieces, is_cut: tuple[bool, bool] = (False, False)) -> str:
    shown = evidence.shown(pieces, _CHARACTERS, is_cut)
    return "".join(f"«{text}»" if is_marked else text for text, is_marked in shown).strip()
