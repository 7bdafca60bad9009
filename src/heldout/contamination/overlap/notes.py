"""What a search for overlap read, guessed and left out."""

from collections import Counter
from collections.abc import Sequence

from heldout.contamination.matching.runs import SHORTEST_INSIDE, RunIndex
from heldout.contamination.matching.sightings import Sightings
from heldout.contamination.matching.words import Words
from heldout.contamination.reading.corpus import CorpusFile
from heldout.schema import words
from heldout.tables.cells import listed

_GUESSES_SHOWN = 3


def corpus_notes(files: Sequence[CorpusFile], seen: Sightings) -> list[str]:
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


def item_notes(items: Words, runs: RunIndex, stock: int, siblings: int) -> list[str]:
    counts = {
        "Boilerplate, which many items share, was ignored in {}.": (
            runs.own_sizes[: len(items.sizes)] < items.sizes
        ).sum(),
        "A stock phrase, which is all over the corpus, was ignored in {}.": stock,
        "A passage that is more like another item did not count against {}.": siblings,
        f"Only a whole document counts as a copy of {{}} with under {SHORTEST_INSIDE} words.": runs.is_tiny[
            : len(items.sizes)
        ].sum(),
    }
    return [text.format(words.count(int(count), "item")) for text, count in counts.items() if count]
