"""Where the thresholds for rephrased items come from, and what they find on GSM8K.

    python -m benchmarks.rephrasing calibrate
    python -m benchmarks.rephrasing gsm8k FOLDER

`calibrate` reads no GSM8K. It needs Debian's diatheke, sword-text-kjv, sword-text-web and wordnet-base.
Each text's items are searched for in the rest of that text, and a threshold is the least, in hundredths, at
which no text has over 2% of its clean items flagged. There is one for prose, and one for items with numbers.

FOLDER holds gsm8k-test.jsonl, gsm8k-train.jsonl and gsm8k-rephrased.jsonl, whose line i rewords test question i.
"""

import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import mode
from unittest.mock import patch

import numpy as np

from heldout.contamination.matching import rephrasing
from heldout.contamination.matching.numbers import count_numbers
from heldout.contamination.matching.runs import RunIndex
from heldout.contamination.matching.words import Words
from tests.simulated.rephrasings import PROSE, SUMS, found_share, gsm8k_study, search, study

METHODS = {"LEXICAL": {}, "SEMANTIC": {"semantic": True}}
ITEMS, DOCUMENTS, MOST_FLAGGED = 1000, 7000, 0.02
BOOKS = ("Genesis", "Judges", "Ruth", "Esther", "Job", "John", "Acts", "Romans")


def drawn(texts, shortest, longest):
    fitting = sorted({text for text in texts if shortest <= len(text.split()) <= longest})
    return [fitting[at] for at in np.random.default_rng(0).permutation(len(fitting))]


def verses(module):
    found = {}
    for book in BOOKS:
        text = subprocess.check_output(["diatheke", "-b", module, "-f", "plain", "-k", book], text=True)
        parts = re.split(rf"({book} \d+:\d+):", text.replace(f"({module})", ""))
        found |= {key: " ".join(verse.split()) for key, verse in zip(parts[1::2], parts[2::2], strict=True)}
    return found


def bible():
    """Prose without numbers: King James verses, half of which the corpus has in the World English Bible's words."""
    old, new = verses("engKJV2006eb"), verses("engWEB2015eb")
    keys = {text: key for key, text in old.items() if key in new}
    items = drawn(keys, 20, 80)[:ITEMS]
    reworded = [new.pop(keys[item]) for item in items]
    return study(items, new.values(), dict(list(enumerate(reworded))[::2]))


def clean_study(texts, *, numbered):
    texts = drawn(texts, 12, 100)
    items = [text for text in texts if (len(set(re.findall(r"\d+", text))) >= 2) == numbered][:ITEMS]
    chosen = set(items)
    rest = sorted(
        (text for text in texts if text not in chosen), key=lambda text: numbered != has_digits(text)
    )
    return study(items, rest[:DOCUMENTS], {})


def has_digits(text):
    return any(map(str.isdigit, text))


def glosses():
    lines = Path("/usr/share/wordnet/data.noun").read_text().splitlines()
    return [line.partition(" | ")[2].strip() for line in lines]


def templated(templates):
    """Items and corpus come from the same templates, which are model-written, but never with the same fillings."""
    random = np.random.default_rng(0)
    lines = Path("/usr/share/wordnet/index.noun").read_text().splitlines()
    nouns = random.choice([word for line in lines if (word := line.partition(" ")[0]).isalpha()], 500)
    return [
        random.choice(templates).format(*random.choice(nouns, 3), n=random.integers(2, 200, 3))
        for _ in range(ITEMS + DOCUMENTS)
    ]


def development_texts():
    return {
        "Bible": bible(),
        "WordNet": clean_study(glosses(), numbered=False),
        "WordNet, with numbers": clean_study(glosses(), numbered=True),
        "Templates": clean_study(templated(PROSE), numbered=False),
        "Templates, with numbers": clean_study(templated(SUMS), numbered=True),
    }


def have_numbers(items):
    counts = count_numbers(Words.of(items, stems=True), RunIndex(Words.of(items)).is_boilerplate)
    return (counts >= rephrasing.NUMBERED).tolist()


def unbarred(case, name):
    """Every item's best match by this method alone, however poor."""
    methods = {
        other: rephrasing.Method(
            *(bar._replace(least_margin=-1 if other == name else 2) for bar in getattr(rephrasing, other))
        )
        for other in METHODS
    }
    with patch.multiple(rephrasing, **methods):
        return search(case, **METHODS[name])


def calibrate():
    cases = development_texts()
    numbered = {text: have_numbers(case.items) for text, case in cases.items()}
    flagged = {text: {} for text in cases}  # `semantic` adds to what the default finds
    print("| Method | Text | Threshold | Clean items flagged | Found |\n|---|---|--:|--:|--:|")
    for name in METHODS:
        found, clean, least = {}, {}, {False: 0, True: 0}
        for text, case in cases.items():
            found[text], kind = unbarred(case, name), mode(numbered[text])
            # An item that shares a run is judged at that level.
            clean[text] = [
                item
                for item in found[text]
                if item.row not in case.planted and item.covered is None and numbered[text][item.row] == kind
            ]
            while np.mean([(item.margin or -1) >= least[kind] for item in clean[text]]) > MOST_FLAGGED:
                least[kind] = round(least[kind] + 0.01, 2)
        for text, case in cases.items():
            for item in found[text]:
                if item.covered or (item.margin or -1) >= least[numbered[text][item.row]]:
                    flagged[text].setdefault(item.row, item)
            false = np.mean([item.row in flagged[text] for item in clean[text]])
            recall = f"{found_share(case, flagged[text].values()):.1%}" if case.planted else ""
            print(f"| {name.lower()} | {text} | {least[mode(numbered[text])]} | {false:.1%} | {recall} |")


def gsm8k(folder):
    print("| Method | Rephrased | Found | Other half flagged, at any level |\n|---|---|--:|--:|")
    for (name, settings), (first, half) in product(METHODS.items(), enumerate(("even", "odd"))):
        case = gsm8k_study(folder, first)
        found = search(case, **settings)
        false = np.mean([item.flagged for item in found if item.row not in case.planted])
        recall = found_share(case, [item for item in found if item.flagged])
        print(f"| {name.lower()} | {half} | {recall:.1%} | {false:.1%} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["calibrate"]:
            calibrate()
        case ["gsm8k", folder]:
            gsm8k(Path(folder))
        case _:
            sys.exit(__doc__)
