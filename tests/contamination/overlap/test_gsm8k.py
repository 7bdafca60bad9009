"""What is known of GSM8K. benchmarks/rephrasing.py has the slower study of `semantic`."""

import numpy as np
from simulated.rephrasings import found_share, gsm8k_study, read_field, search

import heldout


def test_rephrasings_mixed_into_the_training_set(public_data):
    case = gsm8k_study(public_data)
    found = search(case)
    assert found_share(case, [item for item in found if item.flagged]) >= 0.85
    assert np.mean([item.flagged for item in found if item.row not in case.planted]) <= 0.02


def test_every_copy_inside_a_long_document_is_found(public_data):
    test = read_field(public_data / "gsm8k-test.jsonl", "question")
    train = read_field(public_data / "gsm8k-train.jsonl", "answer")
    documents = [" ".join([*train[row : row + 9], item, *train[-9:]]) for row, item in enumerate(test)]
    found = heldout.overlap(test, {"text": documents}, rephrased=False).items
    assert [(item.level, item.line) for item in found] == [("exact", row + 1) for row in range(1319)]


def test_the_known_near_copies_are_found_with_no_alarm(public_data):
    train = public_data / "gsm8k-train.jsonl"
    report = heldout.overlap(public_data / "gsm8k-test.jsonl", train, field="question")
    assert (report.items[632].line, report.verdict) == (21, "pass")
    fresh = heldout.overlap(public_data / "gsm1k_public_50.csv", train, field="question")
    assert fresh.items[38].line == 800
