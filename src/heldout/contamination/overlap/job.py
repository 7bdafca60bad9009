"""Which of a benchmark's items occur in training text."""

import codecs
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from heldout.contamination.matching import rephrasing
from heldout.contamination.matching.embeddings import Embedder
from heldout.contamination.matching.leads import LeadIndex
from heldout.contamination.matching.passages import Passage
from heldout.contamination.matching.runs import SHORTEST_INSIDE, SHORTEST_RUN, RunIndex
from heldout.contamination.matching.sightings import Sightings
from heldout.contamination.matching.words import Words
from heldout.contamination.overlap import levels
from heldout.contamination.overlap.corpus_scan import Scanner, scan_corpus
from heldout.contamination.overlap.record import (
    Corpus,
    Item,
    Overlaps,
    OverlapSettings,
    Rephrasing,
)
from heldout.contamination.reading.benchmark import Benchmark
from heldout.contamination.reading.corpus import CorpusFile
from heldout.contamination.reading.corpus_blocks import CorpusReading, read_blocks
from heldout.contamination.reading.item_results import read_item_results
from heldout.jobs.versions import versions
from heldout.schema import words
from heldout.schema.exceptions import HeldoutError
from heldout.tables.cells import listed

_GUESSES_SHOWN = 3
_WORDS_EMBEDDED = 1_000_000  # some minutes' work; beyond it, only what the scan picked is embedded


def run_overlap(
    benchmark: Benchmark,
    files: Sequence[CorpusFile],
    results: Any,
    settings: OverlapSettings,
    sources: Sequence[str],
    notes: Sequence[str],
) -> Overlaps:
    # All that can be refused is refused before the long pass.
    items, stems = Words.of(benchmark.texts), Words.of(benchmark.texts, stems=True)
    if not items.sizes.all():
        raise HeldoutError(
            f"{benchmark.place(int(items.sizes.argmin()))}: this item has no words. Mend or remove it."
        )
    answers, answer_notes = (
        (None, []) if results is None else read_item_results(results, settings.score, benchmark)
    )
    embedder = Embedder(settings.embedding_model) if settings.semantic else None

    runs = RunIndex(items)
    leads = LeadIndex(stems, runs.is_boilerplate) if settings.rephrased else None
    overlap = 4 * max(map(len, benchmark.texts)) + 1000
    reading = CorpusReading(
        settings.corpus_field, benchmark.fields, _encoding(settings.corpus_encoding), overlap
    )
    seen = scan_corpus(Scanner(runs, leads, reading), files, settings.scheduler)
    names = [file.name for file in files]
    if not seen.words.total():
        raise HeldoutError(
            f"The corpus is empty: there are no words in {words.listing(names)}. Name the training text."
        )

    matches = levels.copied(items, runs, seen, names)
    notes = [*notes, *_corpus_notes(files, seen), *_item_notes(items, runs, len(seen.copies) - len(matches))]
    fields: dict[str, Any] = {"skipped": {}}
    if settings.rephrased:
        rows = [row for row in np.flatnonzero(runs.own_sizes >= SHORTEST_RUN).tolist() if row not in matches]
        judge = rephrasing.Rephrasings(stems, runs.is_boilerplate)
        closest = judge.narrowed(seen.leads)
        matches |= levels.rephrased(
            judge.by_words({row: closest[row] for row in rows if row in closest}), names
        )
        if embedder:
            # Embeddings miss some light rewordings among texts of one style, so they only add to the above.
            rows = [row for row in rows if row not in matches]
            passages, note = _passages_to_embed(rows, closest, files, reading, items, seen)
            matches |= levels.rephrased(
                judge.by_meaning(_own_texts(rows, items, runs), passages, embedder), names
            )
            notes.append(note)
        method = rephrasing.SEMANTIC if embedder else rephrasing.LEXICAL
        fields["rephrasing"] = Rephrasing(
            method="semantic" if embedder else "lexical",
            least_margin=method.prose.least_margin,
            least_margin_with_numbers=method.numbered.least_margin,
        )
    else:
        fields["skipped"]["rephrasing"] = "`rephrased` is off, so a reworded item goes unseen."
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
        notes=(*(f"The benchmark: {note}" for note in benchmark.cells.notes), *notes, *answer_notes),
        items=tuple(
            matches[row].item if row in matches else Item(row=row, flagged=False)
            for row in range(len(items.sizes))
        ),
        pairs=levels.pairs(benchmark.texts, runs, matches) if settings.examples else (),
        versions=versions(),
        stages=tuple(name for name in fields if name != "skipped"),
        **fields,
    )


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


def _own_texts(rows: Sequence[int], items: Words, runs: RunIndex) -> dict[int, str]:
    marks = np.split(runs.is_boilerplate, items.firsts[1:-1])
    return {
        row: "".join(text for text, marked in items.pieces(row, marks[row]) if not marked) for row in rows
    }


def _passages_to_embed(
    rows: Sequence[int],
    closest: Mapping[int, Sequence[Passage]],
    files: Sequence[CorpusFile],
    reading: CorpusReading,
    items: Words,
    seen: Sightings,
) -> tuple[list[Passage], str]:
    if seen.words.total() > _WORDS_EMBEDDED:
        return [passage for row in rows for passage in closest.get(row, ())], (
            f"The corpus has over {_WORDS_EMBEDDED:,} words, so only the passages that share most words with each "
            "item were embedded."
        )
    passages, size = (
        [passage for row in rows for passage in closest.get(row, ())[:1]],
        int(np.median(items.sizes)),
    )
    for number, file in enumerate(files):
        for block in read_blocks(file, reading, set(), {}):
            passages += rephrasing.sentence_windows(Words.split(block()), number, max(size, SHORTEST_RUN))
    return passages, "The whole corpus was embedded."


def _corpus_notes(files: Sequence[CorpusFile], seen: Sightings) -> list[str]:
    formats = Counter(file.format for file in files if file.format != "a frame")
    read = [f"{words.count(count, 'file')} as {name}" for name, count in formats.items()]
    notes = [f"The corpus: read {words.listing(read)}."] if read else []
    guesses = sorted(seen.guesses.items())
    notes += [f"In {name}: {note}" for name, note in guesses[:_GUESSES_SHOWN]]
    if others := [name for name, _ in guesses[_GUESSES_SHOWN:]]:
        notes.append(f"The encoding was also guessed for {listed(others)}.")
    if seen.fields:
        notes.append(
            f"The corpus's text is that of {listed(sorted(seen.fields))}; `corpus_field` overrides this."
        )
    if empty := [file.name for number, file in enumerate(files) if not seen.words[number]]:
        notes.append(f"There are no words in {words.listing(empty)}.")
    return notes


def _item_notes(items: Words, runs: RunIndex, stock: int) -> list[str]:
    counts = {
        "Boilerplate, which many items share, was ignored in {}.": (runs.own_sizes < items.sizes).sum(),
        "A stock phrase, which is all over the corpus, was ignored in {}.": stock,
        f"Only a match of every word counts for {{}} with under {SHORTEST_RUN} words besides boilerplate.": (
            runs.own_sizes < SHORTEST_RUN
        ).sum(),
        f"Only a whole document counts as a copy of {{}} with under {SHORTEST_INSIDE} words.": (
            items.sizes < SHORTEST_INSIDE
        ).sum(),
    }
    return [text.format(words.count(int(count), "item")) for text, count in counts.items() if count]
