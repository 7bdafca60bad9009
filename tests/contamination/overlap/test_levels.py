"""What is found at each level, against brute force and planted copies. The sentences here are model-written."""

import re

import numpy as np
import pytest
from helpers import alarms, finding, status
from hypothesis import given
from hypothesis import strategies as st
from simulated.rephrasings import PROSE, SUMS

import heldout
from heldout.contamination.matching.words import Words

RULES = ("copied-items", "shared-runs", "rephrased-items")


def search(items, corpus, **settings):
    return heldout.overlap(items, {"text": corpus}, **settings)


def levels(report):
    return [item.level for item in report.items]


def test_each_level_is_found_in_its_document_and_its_rule_fires(planted):
    report = search(planted.items, planted.corpus)
    assert levels(report) == planted.levels
    assert [item.line for item in report.items[:30]] == list(range(1, 90, 3))
    assert {item.covered for item in report.items[10:20]} == {0.5}
    assert [status(report, rule) for rule in RULES] == ["fail", "warn", "warn"]


def test_a_clean_benchmark_passes(texts):
    report = search(texts(200, 30), texts(500, 200))
    assert (report.verdict, [status(report, rule) for rule in RULES]) == ("pass", ["pass"] * 3)


def test_a_few_items_are_a_milder_finding(planted, texts):
    report = search([*planted.items[::10], *texts(200, 30)], planted.corpus)
    assert [status(report, rule) for rule in RULES] == ["warn", "note", "note"]


def test_a_level_that_was_not_run_is_no_pass(planted):
    report = search(planted.items[20:], planted.corpus, rephrased=False, require="rephrased-items")
    assert (status(report, "rephrased-items"), report.passed) == ("skipped", False)


@pytest.mark.parametrize("seed", range(3))
def test_copies_and_runs_are_those_of_brute_force(seed):
    random = np.random.default_rng(seed)

    def draw(size):
        return [f"w{word}" for word in random.integers(50, size=size)]

    items, corpus = [draw(random.integers(5, 40)) for _ in range(80)], []
    for item in items:
        start, cut = random.integers(3, size=2) * random.integers(10, size=2)
        before, after = random.integers(2, size=2) * 20
        corpus.append([*draw(before), *item[start : len(item) - cut], *draw(after)])
    text = " | ".join(" ".join(["", *document, ""]) for document in corpus)

    def level(item):
        length = min(13, max(8, -(-4 * len(item) // 5)))
        runs = (item[at : at + length] for at in range(len(item) - length + 1))
        if f" {' '.join(item)} " in text:
            return "exact"
        return "run" if any(f" {' '.join(run)} " in text for run in runs) else None

    report = search(list(map(" ".join, items)), list(map(" ".join, corpus)), rephrased=False)
    assert levels(report) == list(map(level, items))
    assert set(levels(report)) == {"exact", "run", None}


@given(st.lists(st.text("abAB1é -.\n—", max_size=30), min_size=1, max_size=5))
def test_words_are_those_of_a_regular_expression(documents):
    plain = [re.findall(r"\w+", text.lower().replace("é", "e")) for text in documents]
    words, flat = Words.of(documents), [word for text in plain for word in text]
    hashes = words.hashes.tolist()
    assert words.sizes.tolist() == list(map(len, plain))
    assert list(map(hashes.index, hashes)) == list(map(flat.index, flat))


@pytest.mark.parametrize(
    ("item", "document"),
    [
        ("Zoë’s café sold 1,200 ﬁne cakes", "So: ZOE'S  CAFE sold 1200\nfine cakes!"),
        ("Какая река течёт через Вену?", "Вопрос: какая РЕКА течет через Вену"),
        ("哪条河流经维也纳和布达佩斯？", "问题是哪条河流经维也纳和布达佩斯答案是多瑙河"),
    ],
)
def test_spelling_makes_no_difference(item, document):
    assert levels(search([item], [document])) == ["exact"]


def test_a_copy_does_not_span_two_documents():
    assert levels(search(["one two three four five six"], ["one two three", "four five six"])) == [None]


def test_a_very_short_item_must_be_a_whole_document():
    assert levels(search(["Who won?", "Why not?"], ["Ask who won the cup.", "why not"])) == [None, "exact"]


def test_an_instruction_that_every_item_has_is_ignored(texts):
    instruction = "Answer the following question, thinking step by step, and end your reply with the result."
    items, corpus = ([f"{instruction} {text}" for text in texts(count, 20)] for count in (50, 300))
    report = search(items, [*corpus, items[7]])
    assert [item.row for item in report.items if item.flagged] == [7]
    assert "Boilerplate" in " ".join(report.notes)


def test_a_stock_phrase_is_ignored(texts):
    (phrase,), (own,) = texts(1, 14), texts(1, 40)
    corpus = [f"{text} {phrase}" for text in texts(30, 40)]
    assert [levels(search([f"{own} {phrase}"], part)) for part in (corpus, corpus[:2])] == [[None], ["run"]]


@pytest.mark.parametrize("templates", [PROSE, SUMS], ids=["prose", "sums"])
def test_other_fillings_of_a_template_raise_no_alarm(templates, texts):
    random, nouns = np.random.default_rng(1), sorted(set(texts(1, 1000)[0].replace(".", "").split()))
    filled = [
        random.choice(templates).format(*random.choice(nouns, 3), n=random.integers(2, 200, 3))
        for _ in range(2000)
    ]
    assert alarms(search(filled[:200], filled[200:])) == []


REWORDED = {
    "Explain why the leaves of deciduous trees turn yellow and red in autumn before they fall to the ground.": (
        "In autumn, deciduous trees have leaves that go red and yellow and then fall. Explain why."
    ),
    "A ferry takes three trips a day with 140 passengers, each of whom pays $12. What are its daily takings?": (
        "Each passenger on a ferry is charged twelve dollars, and it makes 3 crossings daily carrying 140 people."
    ),
    "Which naturalist sailed on the Beagle and later wrote a book about the origin of species?": (
        "The library closes early on Sundays, and a book may be borrowed for a month."
    ),
}


def test_rephrasings_are_found_with_and_without_numbers():
    assert levels(search(list(REWORDED), list(REWORDED.values()))) == ["rephrased", "rephrased", None]


def test_several_rephrasings_do_not_hide_each_other(planted):
    words, random = planted.items[40].replace(".", "").split(), np.random.default_rng(0)
    copies = [" ".join(random.permutation(words)[2:]) for _ in range(8)]
    assert levels(search(planted.items, [*planted.corpus, *copies]))[40] == "rephrased"


def test_embeddings_find_a_rephrasing_with_no_words_in_common(embedding_model):
    items = ["What should a physician do when a child has a very high fever?", *REWORDED]
    corpus = ["How ought doctors to treat kids whose temperature is extremely high?", *REWORDED.values()]
    assert levels(search(items, corpus))[0] is None
    report = search(items, corpus, embedding_model=embedding_model)
    assert (levels(report), report.rephrasing.method) == (["rephrased"] * 3 + [None], "semantic")


def test_a_folder_with_no_model_is_refused(tmp_path):
    pytest.importorskip("onnxruntime")
    with pytest.raises(heldout.HeldoutError, match=r"has no tokenizer\.json"):
        search(["a b c"], ["a b c"], embedding_model=tmp_path)


def test_scores_on_flagged_and_clean_items(planted):
    reference = pytest.importorskip("statsmodels.stats.proportion")
    report = search(planted.items, planted.corpus, results=[True] * 28 + [False] * 20 + [True] * 12)
    (scores,) = report.scores
    for side, right in ((scores.flagged, 28), (scores.clean, 12)):
        expected = (right / 30, *reference.proportion_confint(right, 30, method="wilson"))
        assert (side.value, side.low, side.high) == pytest.approx(expected)
    lifted = finding(report, "seen-items-score-higher")
    assert (lifted.status, lifted.observed) == ("warn", pytest.approx(40 / 60 - 12 / 30))


@pytest.mark.parametrize(("results", "expected"), [([1, 0] * 30, "pass"), (None, "skipped")])
def test_equal_scores_raise_no_alarm(planted, results, expected):
    assert (
        status(search(planted.items, planted.corpus, results=results), "seen-items-score-higher") == expected
    )


@pytest.mark.parametrize(
    ("own", "other", "level"),
    [
        ("12 + 7 / 3", "12 - 7 * 3", "run"),
        ("12 - 7", "12 / 7", "run"),
        ("x < y", "x <= y", "run"),
        ("-5", "5", "run"),
        ("width + height", "width - height", "run"),
        ("12 \u00d7 7 \u00f7 3 \u2212 x ≤ 2**3", "12*7/3-x <= 2^3", "exact"),
        ("12 + 7", "**12** +\n> 7", "exact"),
        ("12 - 7", "12\n- 7", "exact"),
        ("a well-known 10-year-old and/or COVID-19", "a well known 10 year old, and or - COVID 19", "exact"),
        ("pages 3-4: 1, 2", "*pages* 3\u20134\n- 1\n- 2", "exact"),
    ],
)
def test_operators_count_and_other_punctuation_does_not(own, other, level):
    (item,) = search([f"What is the value of {own} ?"], [f"So what is the value of {other}?"]).items
    assert (item.level, item.covered) == (level, 1)


@pytest.mark.parametrize("item", ["What is the value of 12 + 7?", "12 + 7"])
def test_a_look_alike_hides_no_true_copy(item):
    alike = item.replace("+", "-")
    (found,) = search([item], [alike, alike, item, alike]).items
    assert (found.level, found.line) == ("exact", 3)
    assert levels(heldout.overlap([item], [{"text": [alike]}, {"text": [item]}])) == ["exact"]
    assert levels(search([item], [alike, item[:-3], item[-3:], "1 + 12 + 7"])) == ["run"]
