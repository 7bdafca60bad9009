"""What some of a corpus showed. Its size depends on the benchmark, and not on the corpus."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

from heldout.contamination.matching.leads import LEADS
from heldout.contamination.matching.passages import Passage


@dataclass
class Sightings:
    copies: dict[int, Passage] = field(default_factory=dict)  # by item: where most of it stands word for word
    places: Counter[int] = field(default_factory=Counter)  # by item: how many share a run with it
    leads: dict[int, list[Passage]] = field(default_factory=dict)  # by item: the best first
    documents: Counter[int] = field(default_factory=Counter)  # by file
    words: Counter[int] = field(default_factory=Counter)  # by file
    fields: set[str] = field(default_factory=set)
    guesses: dict[str, str] = field(default_factory=dict)  # by file name: a note on its encoding

    def merge(self, other: Self) -> Self:
        """Take in another's. The order of merging makes no difference."""
        for item, passage in other.copies.items():
            self.copies[item] = min(passage, self.copies.get(item, passage))
        for item, passages in other.leads.items():
            # Copies of one text must not crowd out the runners-up.
            distinct: dict[str, Passage] = {}
            for passage in sorted([*self.leads.get(item, ()), *passages]):
                distinct.setdefault(passage.text, passage)
            self.leads[item] = list(distinct.values())[:LEADS]
        self.places.update(other.places)
        self.documents.update(other.documents)
        self.words.update(other.words)
        self.fields |= other.fields
        self.guesses |= other.guesses
        return self
