"""The page of a search for overlap."""

import re

from matplotlib.axes import Axes

from heldout.contamination.overlap import blocks
from heldout.contamination.overlap.record import LEVELS, Level, OverlapRecord, Pieces
from heldout.render import charts
from heldout.render.blocks import Bullets, paragraphs
from heldout.render.charts import BLUE, ORANGE
from heldout.render.page import (
    Chart,
    Page,
    Part,
    Passages,
    Section,
    gallery,
    next_steps,
    rules_section,
    told,
    versions_sentence,
)
from heldout.render.repeat import command
from heldout.schema import words
from heldout.schema.base import Estimate

_PAIRS = 100
_MODELS = 6


def overlap_page(record: OverlapRecord) -> Page:
    evidence: list[Part] = [
        *told(record),
        *gallery(blocks.level_grid(record), _scores_chart(record)),
        *blocks.score_grid(record),
    ]
    method: list[Part] = [
        Bullets(blocks.method(record)),
        command("overlap", [record.source, *record.corpus_sources], record.settings),
        versions_sentence(record.versions),
    ]
    return Page(
        status=record.verdict,
        summary=record.summary,
        subject=blocks.subject(record),
        sentences=_sentences(record),
        steps=next_steps(record),
        sections=[
            Section("Has the model seen its test?", evidence),
            *(Section(blocks.TITLES[level], _pairs(record, level)) for level in LEVELS if record.at(level)),
            rules_section(record),
            Section("How it was done", method),
        ],
    )


def _sentences(record: OverlapRecord) -> list[str]:
    scores = [
        f.summary for f in record.findings if f.rule == "seen-items-score-higher" and f.status != "skipped"
    ]
    why = "A model can answer from memory what it was trained on. Only the text that was given here was searched."
    return list(filter(None, [why, *scores, blocks.clean_sentence(record)]))


def _pairs(record: OverlapRecord, level: Level) -> list[Part]:
    """The closest pairs side by side, and the places of the rest."""
    pairs = blocks.pairs_at(record, level)[:_PAIRS]
    parts: list[Part] = []
    for pair in pairs:
        item = record.items[pair.row]
        sides = [(record.source, _flowing(pair.item)), (blocks.place(item), _flowing(pair.passage))]
        parts.append(Passages(f"Item {item.row}: {blocks.closeness(item)}", sides))
    shown = {pair.row for pair in pairs}
    if rest := [item for item in record.at(level) if item.row not in shown]:
        more = f"The JSON has the text of {words.count(len(rest), 'more pair')}." if pairs else None
        parts += [*paragraphs(more), blocks.place_grid(rest)]
    return parts


def _flowing(pieces: Pieces) -> Pieces:
    """The page would show a line break as its escape, which is right for a name but not for prose."""
    return tuple((re.sub(r"\s+", " ", text), marked) for text, marked in pieces)


def _scores_chart(record: OverlapRecord) -> Chart | None:
    bars = [
        (f"{scores.model}, {side}" if scores.model else side, score, colour)
        for scores in record.scores[:_MODELS]
        for side, score, colour in (("flagged", scores.flagged, ORANGE), ("clean", scores.clean, BLUE))
        if score and scores.difference
    ]
    if not bars:
        return None

    def draw(axes: Axes) -> None:
        names, scores, colours = zip(*bars, strict=True)
        percents = [Estimate(value=100 * s.value, low=100 * s.low, high=100 * s.high) for s in scores]
        charts.bars(axes, names, percents, colours)
        axes.set_xlabel("right answers (%)")

    title = "The score on flagged and on clean items"
    return Chart(
        "flagged-against-clean", title, "As in the table below.", draw, charts.bars_height(len(bars))
    )
