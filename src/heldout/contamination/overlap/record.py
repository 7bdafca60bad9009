"""A benchmark's items, and where they occur in training text."""

from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from heldout.schema.base import Estimate, Record
from heldout.schema.findings import Judgement, Measured
from heldout.schema.gate import Gate
from heldout.schema.options import CommaSeparated, Texts

Level = Literal["exact", "run", "rephrased"]
LEVELS: tuple[Level, ...] = ("exact", "run", "rephrased")
Beside = Literal["answer", "choices", "neither"]
Pieces = tuple[tuple[str, bool], ...]  # a text in pieces, and whether the other side has the piece too


class OverlapSettings(Gate):
    NOT_USED: ClassVar = ("limit",)

    field: Texts = Field((), description="A field of the benchmark that holds the items' text.")
    names: CommaSeparated = Field((), description="Column names for a file with no header, comma-separated.")
    choices: Texts = Field(
        (),
        description="The field with an item's list of choices, or one for each choice, or none. Default: by its name.",
    )
    answer: str | None = Field(
        None, description="The field with an item's answer, or none. Default: by its name."
    )
    corpus_field: Texts = Field(
        (), description="A field of the corpus that holds its text. Default: text, or else as `field`."
    )
    corpus_encoding: str | None = Field(
        None, description="The corpus's text encoding, if it is guessed wrongly."
    )
    rephrased: bool = Field(
        True, description="Look for rephrased items too. Turn it off for the fastest scan."
    )
    semantic: bool = Field(False, description="Judge rephrasings with a sentence embedding model.")
    embedding_model: str = Field(
        "Xenova/all-MiniLM-L6-v2",
        description="The ONNX model for `semantic`: a Hugging Face name or a folder.",
    )
    results: str | None = Field(
        None, description="A table with `correct` for each item, or an lm-evaluation-harness sample log."
    )
    score: str | None = Field(
        None,
        description="In lm-evaluation-harness logs, the metric to read, or METRIC,FILTER. Default: the first.",
    )
    clean: str | None = Field(None, description="A file to write the items that are not flagged to.")
    scheduler: str | None = Field(None, description="The address of a Dask scheduler, to run the work on.")
    examples: bool = Field(
        True, description="Show example rows and quote cells. Turn it off for private data."
    )

    @model_validator(mode="after")
    def _semantic_has_a_level(self) -> Self:
        if self.semantic and not self.rephrased:
            raise ValueError("`semantic` judges rephrasings, but `rephrased` is off. Drop one of the two.")
        return self


class Item(Record):
    """A flagged item has the strongest level at which it was found, and its best match there."""

    row: int  # from 0
    flagged: bool
    outcome: Literal["found", "not found", "too short"] = "not found"
    item_line: int | None = None  # in the benchmark's own file, if that has lines
    level: Level | None = None
    file: str | None = None
    line: int | None = None  # from 1; in Parquet files and frames, the row
    covered: float | None = None  # the share of the item's own words that lie in shared runs
    similarity: float | None = None  # to the rephrasing
    margin: float | None = None  # of that similarity over the runners-up
    # What follows it in the text that was searched, if the benchmark has such fields.
    beside: Beside | None = None
    sibling: int | None = None  # of an item that is not flagged: the item that its best passage is more like

    @model_validator(mode="before")
    @classmethod
    def _flagged_is_found(cls, fields: Any) -> Any:
        """Also in a report from before there were outcomes."""
        return (
            {"outcome": "found", **fields} if isinstance(fields, dict) and fields.get("flagged") else fields
        )


class Pair(Record):
    row: int
    item: Pieces
    passage: Pieces
    is_cut: tuple[bool, bool] = (False, False)  # whether the corpus has more before the passage, and after it


class Corpus(Record):
    files: int
    documents: int
    words: int


class Rephrasing(Record):
    """How the rephrased level was run."""

    method: Literal["lexical", "semantic"]
    least_margin: float
    least_margin_with_numbers: float
    least_margin_of_short_questions: float | None = None
    miss_rate: float | None = None  # the share of rephrasings that would go unseen, among the items not found


class Scores(Record):
    """One model's shares of right answers. A side with no items has none."""

    model: str | None
    overall: Estimate
    flagged: Estimate | None
    clean: Estimate | None
    difference: Estimate | None  # flagged minus clean; the intervals of all the models hold together


class Overlaps(Measured):
    settings: OverlapSettings
    source: str
    corpus_sources: tuple[str, ...]
    corpus: Corpus
    notes: tuple[str, ...] = ()
    items: tuple[Item, ...]
    pairs: tuple[Pair, ...] = ()  # by level, the closest first
    rephrasing: Rephrasing | None = None
    scores: tuple[Scores, ...] = ()

    def that_are(self, outcome: str) -> list[Item]:
        return [item for item in self.items if item.outcome == outcome]

    def at(self, level: Level) -> list[Item]:
        return [item for item in self.items if item.level == level]


class OverlapRecord(Overlaps, Judgement):
    kind: Literal["overlap"] = "overlap"
