import json

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

import heldout


def study(public, fresh, seed=0, sizes=(1319, 1205)):
    """Counts for models whose true scores are given."""
    random = np.random.default_rng(seed)
    rows = [
        {"model": f"m{index}", "set": name, "correct": random.binomial(size, share), "total": size}
        for name, shares, size in zip(("public", "fresh"), (public, fresh), sizes, strict=True)
        for index, share in enumerate(shares)
    ]
    return pl.DataFrame(rows)


SKILL = np.linspace(0.05, 0.95, 20)


def test_the_interval_is_newcombes():
    reference = pytest.importorskip("statsmodels.stats.proportion")
    counts = {
        "model": list("aabb"),
        "set": ["public", "fresh"] * 2,
        "correct": [56, 48, 5, 5],
        "total": [70, 80, 9, 9],
    }
    model = heldout.gap(counts).models[0]
    expected = reference.confint_proportions_2indep(56, 70, 48, 80, method="newcomb", alpha=0.05 / 2)
    assert (model.drop, model.low, model.high) == pytest.approx((0.2, *expected))


def test_models_with_no_true_drop_are_seldom_flagged():
    flagged = [any(m.flagged for m in heldout.gap(study(SKILL, SKILL, seed)).models) for seed in range(200)]
    assert np.mean(flagged) <= 0.05


def test_a_harder_set_is_a_note_and_one_models_extra_drop_a_warning():
    harder = expit(logit(SKILL) - 0.5)
    report = heldout.gap(study(SKILL, harder))
    assert (report.verdict, report.findings[0].status) == ("pass", "note")
    harder[12] -= 0.15
    report = heldout.gap(study(SKILL, harder))
    assert (report.verdict, report.findings[0].columns) == ("warn", ("m12",))


def test_the_smallest_drop_is_found_four_times_in_five():
    drop = heldout.gap(study([0.5], [0.5])).smallest_drop
    found = [
        heldout.gap(study([0.5 + drop / 2], [0.5 - drop / 2], seed)).models[0].flagged for seed in range(150)
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.1)


def test_per_item_rows_give_what_their_counts_do(cli, tmp_path):
    rows = [
        f"org/Small-{size};{name};{item < right}"
        for size in "12"
        for name, right in [("GSM", 30), ("New", 20)]
        for item in range(40)
    ]
    (tmp_path / "items.csv").write_text("\n".join(["Model;Set;Correct", *rows]))
    assert "Name the public set" in cli("gap", "items.csv").err
    result = cli("gap", "items.csv", "--public", "gsm", "--json", "r.json", "--html", "r.html")
    report = heldout.load("r.json")
    assert (report.models[0].public, report.models[0].fresh, cli("show", "r.json").out) == (
        0.75,
        0.5,
        result.out,
    )
    assert [(family.family, family.models) for family in report.families] == [("small", 2)]
    assert "public-against-fresh" in report.charts()


@pytest.mark.parametrize(
    ("row", "message"),
    [("m,fresh,7", "line 3: 'correct' must be"), ("m,fresh,", "line 3: 'correct' is missing")],
)
def test_a_bad_row_is_named(cli, tmp_path, row, message):
    (tmp_path / "items.csv").write_text(f"model,set,correct\nm,public,1\n{row}\nm,fresh,0\n")
    assert message in cli("gap", "items.csv").err


def test_harness_logs_count_each_question_once(tmp_path):
    folder = tmp_path / "org__small"
    folder.mkdir()
    for task, right in [("old_set", 8), ("new_set", 5)]:
        samples = [
            {
                "doc_id": item,
                "filter": name,
                "metrics": ["exact_match"],
                "exact_match": float(item < right + bonus),
            }
            for name, bonus in [("strict", 0), ("flexible", 1)]
            for item in range(10)
        ]
        log = folder / f"samples_{task}_2025-01-31T10-00-00.123456.jsonl"
        log.write_text("\n".join(map(json.dumps, samples)))
    (model,) = heldout.gap(tmp_path, public="old_set").models
    assert (model.model, model.public, model.fresh) == ("org/small", 0.8, 0.5)
    assert heldout.gap(tmp_path, public="old_set", score="exact_match,flexible").models[0].public == 0.9
    log.write_text(log.read_text() + "\n{broken")
    with pytest.raises(heldout.HeldoutError, match=r"\.jsonl line 21"):
        heldout.gap(tmp_path, public="old_set")


def test_gsm1k(public_data):
    report = heldout.gap(
        public_data / "gsm1k-gaps.csv", loglikelihood=public_data / "gsm1k-loglikelihoods.tsv"
    )
    assert (report.correlation.models, report.correlation.spearman) == (52, pytest.approx(0.288, abs=5e-4))
    assert report.findings[0].status == "skipped"


def test_a_name_in_two_letter_cases_is_one_model():
    counts = {
        "model": ["Alpha", "ALPHA"],
        "set": ["public", "fresh"],
        "correct": [82, 49],
        "total": [100, 100],
    }
    (model,) = heldout.gap(counts).models
    assert (model.model, model.drop) == ("Alpha", pytest.approx(0.33))
