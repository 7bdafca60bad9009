"""Items, and corpora with some of them reworded.

They need Debian's diatheke, sword-text-kjv, sword-text-web and wordnet-base.

The files of short questions are model-written, and so model-labelled. Each question has a plain `rephrasing`, one that
was to avoid its words (`in_other_words`), an answer, wrong choices, and a `sibling`: another question on the same
subject, in the same form, or in the same field.
"""

import csv
import re
import subprocess
from pathlib import Path

import numpy as np

from tests.simulated.rephrasings import PROSE, SUMS, study

ITEMS, DOCUMENTS = 1000, 7000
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


def short_questions(part, first=0, *, reworded="rephrasing", siblings=1 / 3, has_choices=False):
    """Every second question is reworded, among WordNet's definitions and a share of the `siblings`."""
    with Path(__file__).with_name(f"questions-{part}.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    items = {"question": [row["question"] for row in rows]}
    planted = dict(list(enumerate(row[reworded] for row in rows))[first::2])
    with_siblings = [row for at, row in enumerate(rows) if at // 2 % 6 < 6 * siblings]
    others = [row["sibling"] for row in with_siblings]
    if has_choices:
        items["choices"] = [sorted([row["answer"], *row["wrong"].split(" | ")]) for row in rows]
        items["answer"] = [row["answer"] for row in rows]
        listed = ["".join(map("\n{}. {}".format, "ABCD", choices)) for choices in items["choices"]]
        planted = {row: text + listed[row] for row, text in planted.items()}
        others = [f"{row['sibling']}\nAnswer: {row['sibling_answer']}" for row in with_siblings]
    return study(items, [*others, *drawn(glosses(), 5, 40)[:3000]], planted)


def tried_questions():
    return [short_questions(part, first) for part in ("first", "second") for first in range(2)]


def development_texts():
    """By the kind of item that each is for."""
    return {
        "prose": {
            "Bible": [bible()],
            "WordNet": [clean_study(glosses(), numbered=False)],
            "Templates": [clean_study(templated(PROSE), numbered=False)],
        },
        "numbered": {
            "WordNet, with numbers": [clean_study(glosses(), numbered=True)],
            "Templates, with numbers": [clean_study(templated(SUMS), numbered=True)],
        },
        "question": {"Short questions": tried_questions()},
        "phrase": {
            "WordNet, short": [
                study((texts := drawn(glosses(), 5, 15))[:ITEMS], texts[ITEMS:][:DOCUMENTS], {})
            ],
        },
    }
