"""Benchmark items with their rephrasings planted in a corpus, and templates for items that only look alike."""

import csv
import json
from typing import NamedTuple

import numpy as np

import heldout

# Both sets of templates are model-written.
PROSE = (
    "If every {0} is heavier than a {1}, and no {2} is, which of the three is the lightest?",
    "Write a short story in which a {0} meets a {1} and together they go looking for a {2}.",
    "Put {0}, {1} and {2} in alphabetical order, and explain how you did it.",
    "Which is the odd one out among {0}, {1} and {2}? Give a reason for your choice.",
)
SUMS = (
    "A shop has {n[0]} boxes of {0}, sells {n[1]} and then orders {n[2]} more. How many has it now?",
    "One {0} costs ${n[0]} and one {1} costs ${n[1]}. What do {n[2]} of each cost in all?",
    "A {0} travels {n[0]} miles in {n[1]} hours. How far does it get in {n[2]} hours?",
    "Share {n[0]} kilos of {0} and {n[1]} kilos of {1} among {n[2]} people. What does each get?",
)


class Study(NamedTuple):
    items: list[str] | dict[str, list]  # the texts, or fields with "question" among them
    corpus: list[str]
    planted: dict[int, int]  # by item: the document that rewords it


def study(items, background, rephrasings):
    """The rephrasings, by item, are shuffled in among the background."""
    documents = [*rephrasings.values(), *background]
    order = np.random.default_rng(0).permutation(len(documents))
    places = np.argsort(order)[: len(rephrasings)].tolist()
    return Study(items, [documents[at] for at in order], dict(zip(rephrasings, places, strict=True)))


def search(case, **settings):
    return heldout.overlap(case.items, {"text": case.corpus}, field="question", **settings).items


def found_share(case, flagged):
    """Of the planted items, those that were traced to their own rephrasing."""
    return sum(case.planted.get(item.row) == item.line - 1 for item in flagged) / len(case.planted)


def read_field(path, name):
    return [json.loads(line)[name] for line in path.read_text(encoding="utf-8").splitlines()]


def gsm8k_study(folder, first=0):
    """The rephrasings of every second test question, mixed into the training questions."""
    test, train = (read_field(folder / f"gsm8k-{side}.jsonl", "question") for side in ("test", "train"))
    # Their labels and answers would set them apart from the training questions.
    reworded = [
        text.removeprefix("Question:").partition("\nAnswer:")[0].strip()
        for text in read_field(folder / "gsm8k-rephrased.jsonl", "text")
    ]
    return study(test, train, dict(list(enumerate(reworded))[first::2]))


def mmlu_study(folder, first=0):
    """The rephrasings of every second question on algebra, mixed into GSM8K's training questions."""
    with (folder / "mmlu-abstract-algebra.csv").open(encoding="utf-8", newline="") as file:
        items = [row[0] for row in csv.reader(file)]
    reworded = list(enumerate(read_field(folder / "mmlu-abstract-algebra-rephrased.jsonl", "text")))[first::2]
    train = read_field(folder / "gsm8k-train.jsonl", "question")
    return study(items, train, {row: text for row, text in reworded if text})
