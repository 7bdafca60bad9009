"""Where the thresholds for rephrased items come from, and what they find.

    python -m benchmarks.rephrasing calibrate
    python -m benchmarks.rephrasing measure FOLDER

`calibrate` reads neither GSM8K, MMLU nor the questions that are set aside. A threshold is the least, in hundredths, at
which no text has over 2% of its clean items flagged. There is one for each kind of item. Those in use are up to
0.04 stricter, since the errors of `semantic` add to the default's, and templates with numbers are common.

FOLDER holds gsm8k-test.jsonl, gsm8k-train.jsonl and mmlu-abstract-algebra.csv, with gsm8k-rephrased.jsonl and
mmlu-abstract-algebra-rephrased.jsonl, whose line i rewords question i.
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np

import heldout
from benchmarks.rephrasing.texts import bible, development_texts, short_questions, tried_questions
from heldout.contamination.matching import rephrasing
from heldout.contamination.matching.similarity import Wording
from tests.simulated.rephrasings import found_share, gsm8k_study, mmlu_study, search

METHODS = {"LEXICAL": {}, "SEMANTIC": {"semantic": True}}
MOST_FLAGGED = 0.02


def unbarred(case, name, kind):
    """Each item of this kind, with its best match by this method alone, however poor; and whether that is its own."""
    methods = {other: getattr(rephrasing, other) for other in METHODS}
    methods = {
        other: method._replace(
            **{
                each: getattr(method, each)._replace(least_margin=-1 if other == name else 2)
                for each in method._fields[:-1]
            }
        )
        for other, method in methods.items()
    }
    wording = Wording(case.items["question"] if isinstance(case.items, dict) else case.items)
    with patch.multiple(rephrasing, **methods):
        found = search(case, **METHODS[name])
    # An item that shares a run is judged at that level.
    return [
        item for item in found if item.covered is None and rephrasing.LEXICAL.kind(wording, item.row) == kind
    ]


def calibrate():
    print("| Method | Kind | Text | Threshold | Clean items flagged | Rephrasings: mean similarity | SD |")
    for kind, texts in development_texts().items():
        for name in METHODS:
            clean, alike, least = {}, {}, 0
            for text, cases in texts.items():
                found = [
                    (item, case.planted.get(item.row))
                    for case in cases
                    for item in unbarred(case, name, kind)
                ]
                clean[text] = np.array([item.margin or -1 for item, place in found if place is None])
                alike[text] = [item.similarity or 0 for item, place in found if place is not None]
                while np.mean(clean[text] >= least) > MOST_FLAGGED:
                    least = round(least + 0.01, 2)
            for text in texts:
                spread = f"{np.mean(alike[text]):.2f} | {np.std(alike[text]):.2f}" if alike[text] else " | "
                print(
                    f"| {name} | {kind} | {text} | {least} | {np.mean(clean[text] >= least):.1%} | {spread} |",
                    flush=True,
                )


def halves(make, *arguments, **keywords):
    return [make(*arguments, first, **keywords) for first in range(2)]


def measure(folder):
    texts = {
        "GSM8K, even questions": [gsm8k_study(folder, 0)],
        "GSM8K, odd questions": [gsm8k_study(folder, 1)],
        "MMLU's algebra": halves(mmlu_study, folder),
        "Bible": [bible()],
        "Short questions, tried": tried_questions(),
        "Short questions, set aside": halves(short_questions, "set-aside"),
        "The same, with no siblings": halves(short_questions, "set-aside", siblings=0),
        "The same, each with a sibling": halves(short_questions, "set-aside", siblings=1),
        "The same, reworded to avoid their words": halves(
            short_questions, "set-aside", reworded="in_other_words"
        ),
        "Those, with their choices": halves(
            short_questions, "set-aside", reworded="in_other_words", has_choices=True
        ),
    }
    print(
        "| Text | Default: found | Expected | Clean flagged | `semantic`: found | Expected | Clean flagged |"
    )
    for text, cases in texts.items():
        print(f"| {text} |", *(_figures(cases, settings) for settings in METHODS.values()), flush=True)


def _figures(cases, settings):
    """A rephrasing of an item that is too short to judge counts as missed."""
    found, expected, false = [], [], []
    for case in cases:
        report = heldout.overlap(case.items, {"text": case.corpus}, field="question", **settings)
        found += [found_share(case, [item for item in report.items if item.flagged])] * len(case.planted)
        expected.append(1 - report.rephrasing.miss_rate)
        false += [item.flagged for item in report.items if item.row not in case.planted]
    return f"{np.mean(found):.1%} | {np.mean(expected):.0%} | {np.mean(false):.1%} |"


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["calibrate"]:
            calibrate()
        case ["measure", folder]:
            measure(Path(folder))
        case _:
            sys.exit(__doc__)
