"""The page of a search for overlap."""

from matplotlib.axes import Axes

from heldout.contamination.overlap import blocks, evidence
from heldout.contamination.overlap.record import Level, OverlapRecord
from heldout.render import charts
from heldout.render.blocks import Bullets, paragraphs
from heldout.render.charts import BLUE, ORANGE
from heldout.render.page import (
    Chart,
    Code,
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
from heldout.schema.base import Estimate

_PAIRS = 12
# Of the pairs. The doubtful levels come first.
_SHARES: dict[Level, int] = {"rephrased": 4, "run": 2, "exact": 1}
_CHARACTERS = 400
_MEANINGS: dict[Level, str] = {
    "rephrased": "Similarity runs from 0, for nothing in common, to 1. Some passage is always rather like an item, so "
    "what counts is the margin: how much more similar this one is than the runners-up in the corpus. The smaller the "
    "margin, the likelier it is a mere look-alike.",
    "run": "Covered is the share of the item's words that lie in long runs which the passage has too.",
    "exact": "The corpus has every word of these items, in order.",
}
_LISTING = """import heldout

report = heldout.load("overlap.json")
for pair in report.pairs:
    print(report.items[pair.row])
    for side in (pair.item, pair.passage):
        print("".join(text for text, _ in side))"""
_MODELS = 6


def overlap_page(record: OverlapRecord) -> Page:
    findings: list[Part] = [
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
            Section("Has the model seen its test?", findings),
            *_samples(record),
            rules_section(record),
            Section("How it was done", method),
        ],
    )


def _sentences(record: OverlapRecord) -> list[str]:
    scores = [
        f.summary for f in record.findings if f.rule == "seen-items-score-higher" and f.status != "skipped"
    ]
    why = "A model can answer from memory what it was trained on. Only the text that was given here was searched."
    return [why, *scores, *blocks.sentences(record)]


def _samples(record: OverlapRecord) -> list[Section]:
    shares = {level: share for level, share in _SHARES.items() if record.at(level)}
    sizes = {level: _PAIRS * share // sum(shares.values()) for level, share in shares.items()}
    sections = [Section(blocks.TITLES[level], _sample(record, level, size)) for level, size in sizes.items()]
    if all(size >= len(record.at(level)) for level, size in sizes.items()):
        return sections
    rest = "Save the report with `--json overlap.json`. Its `items` have the place of every find"
    if not record.pairs:
        return [*sections, Section("The other finds", paragraphs(f"{rest}."))]
    return [
        *sections,
        Section("The other finds", [*paragraphs(f"{rest}, and its `pairs` have the texts:"), Code(_LISTING)]),
    ]


def _sample(record: OverlapRecord, level: Level, size: int) -> list[Part]:
    picked, count = list(evidence.sample(record, level, size)), len(record.at(level))
    which = f"Here are {len(picked)} of the {count:,}" if len(picked) < count else "They are listed"
    order = (
        f" {which}, from the most doubtful to the surest."
        if level != "exact"
        else f" {which}." * (len(picked) < count)
    )
    marks = " Shared words are marked, and […] stands where a text is cut." * bool(record.pairs)
    pairs: list[Part] = [
        Passages(
            evidence.title(item),
            [
                (evidence.own_place(record, item), evidence.shown(pair.item, _CHARACTERS)),
                (evidence.place(item), evidence.shown(pair.passage, _CHARACTERS, pair.is_cut)),
            ],
        )
        for item, pair in picked
        if pair
    ]
    return [
        *paragraphs(_MEANINGS[level] + order + marks),
        *(pairs or [blocks.place_grid(record, [item for item, _ in picked])]),
    ]


def _scores_chart(record: OverlapRecord) -> Chart | None:
    bars = [
        (f"{scores.model}, {side}" if scores.model else side, score, colour)
        for scores in record.scores[:_MODELS]
        for side, score, colour in (("flagged", scores.flagged, ORANGE), ("the others", scores.clean, BLUE))
        if score and scores.difference
    ]
    if not bars:
        return None

    def draw(axes: Axes) -> None:
        names, scores, colours = zip(*bars, strict=True)
        percents = [Estimate(value=100 * s.value, low=100 * s.low, high=100 * s.high) for s in scores]
        charts.bars(axes, names, percents, colours)
        axes.set_xlabel("right answers (%)")

    title = "The score on the flagged items and on the others"
    return Chart(
        "flagged-against-clean", title, "As in the table below.", draw, charts.bars_height(len(bars))
    )
