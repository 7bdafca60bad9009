"""Which of a benchmark's items occur in training text."""

import codecs
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from heldout._arrays import Bools
from heldout.contamination.matching import rephrasing
from heldout.contamination.matching.embeddings import Embedder
from heldout.contamination.matching.leads import LeadIndex
from heldout.contamination.matching.runs import RunIndex
from heldout.contamination.matching.sightings import Sightings
from heldout.contamination.matching.words import Words
from heldout.contamination.overlap import levels
from heldout.contamination.overlap.corpus_scan import Scanner, scan_corpus
from heldout.contamination.overlap.notes import corpus_notes, item_notes
from heldout.contamination.overlap.record import (
    Corpus,
    Item,
    Overlaps,
    OverlapSettings,
    Rephrasing,
)
from heldout.contamination.overlap.rewordings import WORDS_EMBEDDED, Rewordings, whole_corpus
from heldout.contamination.overlap.sought import Sought
from heldout.contamination.reading.benchmark import Benchmark
from heldout.contamination.reading.choices import read_quiz
from heldout.contamination.reading.corpus import CorpusFile
from heldout.contamination.reading.corpus_blocks import CorpusReading
from heldout.contamination.reading.item_results import read_item_results
from heldout.jobs.versions import versions
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError

_PARTLY_EMBEDDED = (
    f"The corpus has over {WORDS_EMBEDDED:,} words, so only the passages that share most words with each item "
    "were embedded."
)


def run_overlap(
    benchmark: Benchmark,
    files: Sequence[CorpusFile],
    results: Any,
    settings: OverlapSettings,
    sources: Sequence[str],
    notes: Sequence[str],
) -> Overlaps:
    # All that can be refused is refused before the long pass.
    sought = Sought(benchmark.texts, read_quiz(benchmark, settings.choices, settings.answer))
    items = Words.of(sought.copies)
    if not items.sizes.all():
        raise HeldoutError(
            f"{benchmark.place(int(items.sizes.argmin()))}: this item has no words. Mend or remove it."
        )
    answers, answer_notes = (
        (None, []) if results is None else read_item_results(results, settings.score, benchmark)
    )
    embedder = Embedder(settings.embedding_model) if settings.semantic else None

    runs, wording = RunIndex(sought.copies, sought.tails, sought.variants), sought.wording
    leads = LeadIndex(wording.stems, wording.is_boilerplate, sought.tails) if settings.rephrased else None
    overlap = 4 * max(map(len, [*runs.texts, *wording.texts])) + 1000 + 10 * int(sought.tails.max())
    reading = CorpusReading(
        settings.corpus_field,
        benchmark.fields,
        _encoding(settings.corpus_encoding),
        overlap,
        sought.fields_besides,
    )
    seen = scan_corpus(Scanner(runs, leads, reading), files, settings.scheduler)
    names = [file.name for file in files]
    if not seen.words.total():
        raise HeldoutError(
            f"The corpus is empty: there are no words in {words.listing(names)}. Name the training text."
        )

    matches = levels.copied(runs, seen, names)
    stock, siblings = len({*runs.rows[list(seen.copies)].tolist()} - {*matches}), dict[int, int]()
    notes = [
        *(f"The benchmark: {note}" for note in benchmark.cells.notes),
        *sought.quiz.notes,
        *notes,
        *corpus_notes(files, seen),
    ]
    fields: dict[str, Any] = {"skipped": {}}
    if settings.rephrased:
        shared = {row: match.passage for row, match in matches.items() if match.item.level == "run"}
        rewordings = Rewordings(sought, seen.leads, shared)
        siblings = rewordings.siblings_runs()
        matches = {row: match for row, match in matches.items() if row not in siblings}
        found = rewordings.by_words({*np.flatnonzero(wording.can_be_judged).tolist()} - {*matches})
        if embedder:
            is_small = seen.words.total() <= WORDS_EMBEDDED
            found = rewordings.by_meaning(
                found, embedder, whole_corpus(files, reading, wording) if is_small else None
            )
            notes.append("The whole corpus was embedded." if is_small else _PARTLY_EMBEDDED)
        matches |= levels.rephrased(found, wording.texts, names)
        siblings |= {row: each.sibling for row, each in found.items() if each.sibling is not None}
        fields["rephrasing"] = _rephrasing(found, is_semantic=embedder is not None)
    else:
        fields["skipped"]["rephrasing"] = "`rephrased` is off, so a reworded item goes unseen."
    # Records like the benchmark's keep their answers in a field of their own.
    if sought.quiz.fields and seen.fields == {*benchmark.fields} - {*sought.quiz.fields, "text"}:
        notes.append(
            "No answers were looked for. If the corpus has a field for them, add it to `corpus_field`."
        )
    else:
        matches = levels.with_answers(matches, sought.quiz)
    notes += item_notes(items, runs, stock, len({*siblings} - {*matches}))
    if answers is None:
        fields["skipped"]["scores"] = "Give each item's result with `results`."
    else:
        from heldout.contamination.overlap.seen_scores import measure_scores  # It brings SciPy with it.

        fields["scores"] = measure_scores(answers, matches)
    return Overlaps(
        settings=settings,
        source=benchmark.cells.source,
        corpus_sources=tuple(sources),
        corpus=Corpus(files=len(files), documents=_documents(files, seen), words=seen.words.total()),
        notes=(*notes, *answer_notes),
        items=_items(benchmark, matches, siblings, wording.can_be_judged),
        pairs=levels.pairs(runs, matches) if settings.examples else (),
        versions=versions(),
        stages=tuple(name for name in fields if name != "skipped"),
        **fields,
    )


def _rephrasing(found: Mapping[int, rephrasing.Likeness], *, is_semantic: bool) -> Rephrasing:
    method = rephrasing.SEMANTIC if is_semantic else rephrasing.LEXICAL
    misses = [each.miss for each in found.values() if each.span is None]
    return Rephrasing(
        method="semantic" if is_semantic else "lexical",
        least_margin=method.prose.least_margin,
        least_margin_with_numbers=method.numbered.least_margin,
        least_margin_of_short_questions=method.question.least_margin,
        miss_rate=round(float(np.mean(misses)), 3) if misses else None,
    )


def _items(
    benchmark: Benchmark,
    matches: Mapping[int, levels.Match],
    siblings: Mapping[int, int],
    can_be_judged: Bools,
) -> tuple[Item, ...]:
    places, items = benchmark.cells.places, []
    for row, is_judged in enumerate(can_be_judged.tolist()):
        line = int(places.number[row]) if places.labels == ("line",) else None
        outcome: Literal["not found", "too short"] = "not found" if is_judged else "too short"
        item = (
            matches[row].item
            if row in matches
            else Item(row=row, flagged=False, outcome=outcome, sibling=siblings.get(row))
        )
        items.append(item.model_copy(update={"item_line": line}))
    return tuple(items)


def _encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        "".encode(name).decode(name)
        return codecs.lookup(name).name
    except LookupError:
        raise HeldoutError(
            f"`corpus_encoding` cannot be '{name}'. Give one such as utf-8 or cp1252."
        ) from None


def _documents(files: Sequence[CorpusFile], seen: Sightings) -> int:
    """A plain text file is one document, in however many blocks it was read."""
    return sum(1 if files[file].format == "plain text" else count for file, count in seen.documents.items())
