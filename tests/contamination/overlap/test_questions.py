"""Short and multiple-choice questions, their siblings, and scripts without spaces. The sentences are model-written."""

import json
import re

import pytest
from helpers import finding, status

import heldout


def search(items, corpus, **settings):
    return heldout.overlap(items, {"text": corpus}, **settings)


def outcomes(report):
    return [item.level or item.outcome for item in report.items]


def test_a_short_question_is_told_from_its_look_alikes():
    item = ["Which river flows through Budapest?"]
    for passage, outcome in {
        "Budapest has which river flowing through it?": "rephrased",
        "Which river flows through Florence?": "not found",
        "Budapest lies on a wide river.": "not found",
    }.items():
        assert outcomes(search(item, [passage])) == [outcome]


def test_three_outcomes_and_no_item_is_called_clean(tmp_path):
    items = ["Who first walked on the Moon?", "Why do leaves turn red in the autumn?", "Who won?"]
    report = search(
        items, ["Say who first walked on the moon."], clean=tmp_path / "rest.txt", results=[1, 0, 0]
    )
    assert [(item.outcome, item.flagged) for item in report.items] == [
        ("found", True),
        ("not found", False),
        ("too short", False),
    ]
    assert (tmp_path / "rest.txt").read_text().splitlines() == items[1:]
    assert re.search(r"1 is too short to judge. 1 was not found, but .* misses about \d+% of", report.summary)
    assert status(report, "short-items") == "note"
    assert not re.findall(r"(?i)\bclean\b", str(report).replace(str(tmp_path), "") + report.to_markdown())


def test_items_that_are_all_too_short_are_no_pass():
    report = search(["Who won?", "Define entropy."], ["Which side was the winner?"])
    assert (report.verdict, status(report, "short-items"), status(report, "rephrased-items")) == (
        "warn",
        "warn",
        "skipped",
    )


def test_more_rephrasings_are_expected_to_be_missed_where_look_alikes_abound(texts):
    items = texts(40, 30)
    halves = [
        " ".join(sorted(item.split()[start::2])) + f" {start} {at}"
        for item in items
        for start in range(2)
        for at in range(2)
    ]
    plain, crowded = (search(items, corpus).rephrasing.miss_rate for corpus in (texts(200, 30), halves))
    assert crowded > 2 * plain


SHARED = "Every subgroup of a cyclic group of finite order is itself cyclic and normal in that whole group."
SIBLINGS = [
    f"{SHARED} A ring without zero divisors is a field.",
    f"{SHARED} The kernel of any homomorphism is an ideal.",
]


@pytest.mark.parametrize(
    ("passage", "level"),
    [
        (SIBLINGS[0], "exact"),
        (
            "Finite order makes every subgroup of a cyclic group itself normal in the whole. A ring is a field.",
            "rephrased",
        ),
    ],
)
def test_a_passage_flags_only_the_sibling_that_it_is_most_like(passage, level):
    report = search(SIBLINGS, [passage])
    assert (outcomes(report), report.items[1].sibling) == ([level, "not found"], 0)
    assert search(SIBLINGS[1:], [passage]).items[0].flagged


def test_siblings_with_the_same_words_are_told_apart_by_their_signs():
    items = [
        f"Find the degree of the field extension Q(sqrt(2){sign} sqrt(3)) over Q." for sign in (",", " +")
    ]
    report = search(items, ["Over Q, what degree has the extension Q(sqrt(2) + sqrt(3)) as a field?"])
    assert [item.flagged for item in report.items] == [False, True]


def test_siblings_that_both_leaked_and_an_item_that_is_there_twice_are_all_found():
    reworded = (
        "Homomorphisms have ideals as kernels. A finite cyclic group has each subgroup cyclic and normal."
    )
    assert outcomes(search(SIBLINGS, [SIBLINGS[0], reworded])) == ["exact", "rephrased"]
    assert outcomes(search(SIBLINGS[1:] * 2, [reworded])) == ["rephrased"] * 2


QUESTIONS = [
    "Capital of Mongolia?",
    "Which of these is true?",
    "Which of these is true?",
    "What is lying under oath called?",
]
CHOICES = [
    ["Astana", "Ulaanbaatar", "Bishkek"],
    ["Whales lay eggs", "Spiders have wings", "Bats are mammals"],
    ["Copper is magnetic", "Gold rusts quickly", "Mercury is liquid"],
    ["Perjury", "Libel", "Forgery"],
]
ANSWERS = [1, 2, 2, 0]
CORPUS = [
    "Quiz time. Capital of Mongolia? A. Astana B. Ulaanbaatar C. Bishkek. Answer: B",
    "Which of these is true? (a) Whales lay eggs (b) Spiders have wings (c) Bats are mammals",
    "Name the crime of giving false testimony under oath. Perjury, libel or forgery? It is perjury.",
]
LAYOUTS = {
    "a list and an index": {"choices": CHOICES, "answer": ANSWERS},
    "a record and a letter": {
        "choices": [{"text": each, "label": list("ABC")} for each in CHOICES],
        "answerKey": ["ABC"[at] for at in ANSWERS],
    },
    "a field each, and the text": {
        **dict(zip("ABC", zip(*CHOICES, strict=True), strict=True)),
        "Answer": [each[at] for each, at in zip(CHOICES, ANSWERS, strict=True)],
    },
    "counted from 1": {
        **dict(zip(("option1", "option2", "option3"), zip(*CHOICES, strict=True), strict=True)),
        "label": [str(at + 1) for at in ANSWERS],
    },
}


def written(tmp_path, fields):
    rows = zip(QUESTIONS, *fields.values(), strict=True)
    path = tmp_path / "quiz.jsonl"
    path.write_text(
        "\n" + "".join(json.dumps(dict(zip(["question", *fields], row, strict=True))) + "\n" for row in rows)
    )
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_choices_and_answers_are_evidence(layout, tmp_path):
    report = search(written(tmp_path, LAYOUTS[layout]), CORPUS, field="question")
    assert outcomes(report) == ["exact", "exact", "not found", "rephrased"]
    assert [item.beside for item in report.items] == ["answer", "choices", None, "answer"]
    assert [item.item_line for item in report.items] == [2, 3, 4, 5]


def test_the_fields_can_be_named_or_turned_off(tmp_path):
    path = written(tmp_path, {"offered": CHOICES, "right": ANSWERS, "choices": [["a", "b"]] * 4})
    assert (
        search(path, CORPUS, field="question", choices="offered", answer="right").items[0].beside == "answer"
    )
    assert outcomes(search(path, CORPUS, field="question", choices="none"))[::3] == ["too short", "not found"]
    with pytest.raises(heldout.HeldoutError, match="has no field 'ofered'"):
        search(path, CORPUS, field="question", choices="ofered")


def test_a_wrong_key_or_a_number_from_the_question_is_not_the_answer():
    quiz = {"question": [QUESTIONS[0]], "choices": CHOICES[:1], "answer": ["B"]}
    assert search(quiz, [CORPUS[0][:-1] + "C"], field="question").items[0].beside == "choices"
    sums = {
        "question": ["Half of 6 cakes are eaten by 3 boys. How many are left?"],
        "answer": ["6 / 2 = 3\n#### 3"],
    }
    seen = [
        search(sums, [sums["question"][0] + end], field="question").items[0].beside
        for end in ("", " Answer: 3")
    ]
    assert seen == ["neither", "answer"]


UNSPACED = {
    "Thai": ("แม่น้ำสายใดไหลผ่านกรุงเวียนนาและบูดาเปสต์", "คำถามวันนี้คือ", "ตอบแม่น้ำดานูบ"),
    "Lao": ("ແມ່ນ້ຳສາຍໃດໄຫຼຜ່ານນະຄອນຫຼວງວຽງຈັນ", "ຄຳຖາມ", "ຄຳຕອບ"),
    "Khmer": ("តើទន្លេណាហូរកាត់រាជធានីភ្នំពេញ", "សំណួរ", "ចម្លើយ"),
    "Burmese": ("ရန်ကုန်မြို့ကိုမည်သည့်မြစ်ဖြတ်စီးသနည်း", "မေးခွန်း", "အဖြေ"),
}


@pytest.mark.parametrize("script", UNSPACED)
def test_a_copy_is_found_in_any_script_without_spaces(script):
    item, before, after = UNSPACED[script]
    for copy in (item, f"{item[:9]} {item[9:15]}\u200b{item[15:]}"):
        assert outcomes(search([item], [before + copy + after])) == ["exact"]
    assert outcomes(search([item], [before + item[:15] + after])) == ["not found"]
    assert outcomes(search([item[:8]], [before + item])) == ["too short"]


def test_a_thai_question_in_another_order_is_a_rephrasing():
    other = ["วันนี้อากาศร้อนมากและไม่มีฝนตกเลยทั้งวัน", "แม่ของฉันชอบทำอาหารไทยให้ทุกคนในครอบครัวกิน"]
    item = [UNSPACED["Thai"][0]]
    assert outcomes(search(item, [*other, "บูดาเปสต์และกรุงเวียนนามีแม่น้ำสายใดไหลผ่าน"])) == ["rephrased"]
    assert outcomes(search(item, other)) == ["not found"]


def test_the_page_shows_a_sample_from_the_most_doubtful_to_the_surest(texts):
    items = texts(300, 30)
    corpus = [
        f"{texts(1, 40)[0]} {' '.join(reversed(item.split()[row % 9 :]))}. {texts(1, 900)[0]}"
        for row, item in enumerate(items)
    ]
    report = search(items, corpus)
    page, margins = report.to_html(), [item.margin for item in report.items if item.margin]
    shown = [float(margin) for margin in re.findall(r"<figcaption>Item \d+: .*?margin ([\d.]+\d)", page)]
    assert len(margins) > 250
    assert (len(shown), shown) == (12, sorted(shown))
    assert (shown[0], shown[-1]) == pytest.approx((min(margins), max(margins)), abs=0.006)
    assert page.count("[…]") > 12
    assert "--json overlap.json" in page
    assert finding(report, "rephrased-items").status == "warn"


def test_a_corpus_that_is_laid_out_like_the_benchmark_gives_its_choices_and_answers_too(tmp_path):
    corpus = {"question": QUESTIONS[:2], "choices": CHOICES[:2], "answer": ["B", None]}
    report = heldout.overlap(written(tmp_path, LAYOUTS["a list and an index"]), corpus, field="question")
    assert [(item.level, item.beside) for item in report.items[:3]] == [
        ("exact", "answer"),
        ("exact", "choices"),
        (None, None),
    ]


def test_a_file_with_no_header_is_given_names(tmp_path):
    rows = (
        ",".join([question, *choices, "ABC"[at]])
        for question, choices, at in zip(QUESTIONS, CHOICES, ANSWERS, strict=True)
    )
    (tmp_path / "quiz.csv").write_text("\n".join(rows))
    report = search(tmp_path / "quiz.csv", CORPUS, names="question,A,B,C,answer", field="question")
    assert [(item.item_line, item.beside) for item in report.items[:2]] == [(1, "answer"), (2, "choices")]


@pytest.mark.parametrize("field", ["question", ["question", "choices"]])
@pytest.mark.parametrize("labels", ["ABC", "123", ["", "", ""]])
def test_a_copy_with_its_choices_is_exact_in_the_fastest_scan_and_on_its_own_line(labels, field, tmp_path):
    sides = zip(QUESTIONS, CHOICES, "BCAB", strict=True)
    blocks = (
        f"{text}\n" + "".join(map("{} {}\n".format, labels, choices)) + f"Answer: {key}"
        for text, choices, key in sides
    )
    (tmp_path / "quiz.txt").write_text(f"{QUESTIONS[3]}\n" + "\n\n".join(blocks))
    path = written(tmp_path, LAYOUTS["a list and an index"])
    report = heldout.overlap(path, tmp_path / "quiz.txt", field=field, rephrased=False)
    assert [(item.level, item.line) for item in report.items] == [("exact", line) for line in (2, 8, 14, 20)]
    assert [item.beside for item in report.items] == ["answer", "answer", "choices", "choices"]


def test_a_copy_of_the_benchmark_has_every_item_and_every_answer(tmp_path):
    path = written(tmp_path, LAYOUTS["a list and an index"])
    (tmp_path / "copy.jsonl").write_text(path.read_text())
    report = heldout.overlap(path, tmp_path / "copy.jsonl", field="question", rephrased=False)
    assert {(item.level, item.beside) for item in report.items} == {("exact", "answer")}


def test_other_choices_or_another_operator_make_another_item():
    quiz = {"question": [QUESTIONS[1], "Compute 12 + 4"], "choices": [CHOICES[1], ["16", "8", "48"]]}
    corpus = [f"{QUESTIONS[1]} A. Mars is red B. Venus has rings", "Compute 12 - 4. A. 16 B. 8 C. 48"]
    assert outcomes(search(quiz, corpus, field="question")) == ["not found", "run"]


def test_the_next_items_number_is_not_the_answer():
    sums = {"question": ["Half of six cakes are eaten by some boys. How many are left?"], "answer": ["3"]}
    assert (
        search(sums, [f"2. {sums['question'][0]}\n3. Who ate them?"], field="question").items[0].beside
        == "neither"
    )


def test_answers_that_are_marked_in_a_list_or_numbered_among_letters():
    marked = {"question": QUESTIONS[:1], "mc1_targets": [{"choices": CHOICES[0], "labels": [0, 1, 0]}]}
    mixed = {"question": QUESTIONS[::3], "choices": CHOICES[::3], "answerKey": ["2", "A"]}
    for quiz in (marked, mixed):
        assert search(quiz, CORPUS, field="question").items[0].beside == "answer"
