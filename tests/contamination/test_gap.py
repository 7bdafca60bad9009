import json
from xml.etree import ElementTree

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


def gap_of(tmp_path, *lines, **settings):
    (tmp_path / "results.csv").write_text("\n".join(lines))
    return heldout.gap(tmp_path / "results.csv", **settings)


@pytest.mark.parametrize("name", ["correct", "accuracy"])
def test_two_columns_are_gaps_only_if_named_so_or_unnamed(tmp_path, name):
    with pytest.raises(heldout.HeldoutError, match="no column 'set'"):
        gap_of(tmp_path, f"model,{name}", "a,0.9", "b,0.8")
    for header in (["model,drop"], []):
        assert gap_of(tmp_path, *header, "a,0.09", "b,0.08").models[0].drop == 0.09
    assert heldout.gap([("a", 0.09), ("b", 0.08)]).models[0].drop == 0.09


@pytest.mark.parametrize(
    "lines",
    [
        ("model,set,correct", "a,public,0.92", "a,fresh,0.55"),
        ("model,set,correct,total", "a,public,82.1,1319", "a,fresh,55.3,1205"),
    ],
)
def test_accuracies_are_refused(tmp_path, lines):
    with pytest.raises(heldout.HeldoutError, match=r"line 2: .* accuracy.* count .*'total'"):
        gap_of(tmp_path, *lines)


def test_partial_credit_over_many_items_is_read(tmp_path):
    (model,) = gap_of(tmp_path, "model,set,correct", *["a,public,0.75", "a,fresh,0.5"] * 20).models
    assert model.drop == 0.25


def test_the_date_in_its_name_tells_the_later_log(tmp_path):
    for run, task, year, right in [(1, "public", 2025, 1), (1, "fresh", 2025, 0), (2, "public", 2024, 0)]:
        log = tmp_path / f"run{run}" / "m" / f"samples_{task}_{year}-01-01T00-00-00.0.jsonl"
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text(json.dumps({"doc_id": 0, "acc": right}))
    report = heldout.gap(tmp_path)
    assert (report.models[0].public, "public_2024" in report.notes[0]) == (1, True)


def test_names_that_look_like_numbers_stay_apart(tmp_path):
    counts = [f"{model},{name},70,100" for model in ("3.1", "3.10") for name in ("public", "fresh")]
    for lines in (["model,set,correct,total", *counts], ["3.1,0.2", "3.10,0.1"]):
        assert [model.model for model in gap_of(tmp_path, *lines).models] == ["3.1", "3.10"]
    with pytest.raises(heldout.HeldoutError, match="line 6: 'model' is missing"):
        gap_of(tmp_path, "model,set,correct,total", *counts, ",public,70,100")


def test_a_real_drop_under_the_threshold_is_not_called_chance(tmp_path):
    report = gap_of(tmp_path, "model,set,correct,total", "a,public,900000,1000000", "a,fresh,885000,1000000")
    assert report.verdict == "pass"
    assert all("threshold of 2.0 points" in text for text in (report.summary, report.findings[0].summary))


def test_the_loglikelihood_is_the_mean_over_public_rows(tmp_path):
    lines = ["model,set,correct,loglikelihood", "a,new,0,-9", "a,old,1,-1", "a,old,1,-1", "a,old,0,-4"]
    assert gap_of(tmp_path, *lines, public="old").models[0].loglikelihood == -2


def test_a_repeated_line_of_counts_counts_once(tmp_path):
    lines = ["model,set,correct,total,part", "a,public,80,100,x", "a,fresh,60,100,x"]
    once, twice, parts = (gap_of(tmp_path, *lines, *more) for more in ([], lines[1:], ["a,public,80,100,y"]))
    assert once.models == twice.models != parts.models
    assert "Dropped 2 repeated lines" in " ".join(twice.notes)


def test_gaps_without_counts_are_no_pass(cli, tmp_path):
    (tmp_path / "gaps.csv").write_text("model,gap\na,0.3\nb,0.01\n")
    result = cli("gap", "gaps.csv", "--json", "r.json", "--junit", "r.xml")
    report = heldout.load("r.json")
    assert (result.code, report.verdict, report.passed) == (0, "warn", True)
    for text in (result.out, report.to_markdown(), report.to_html()):
        assert "Nothing was tested" in text
        assert "PASS" not in text
    assert all(case.find("skipped") is not None for case in ElementTree.parse("r.xml").iter("testcase"))
    assert cli("gap", "gaps.csv", "--fail-on", "warn").code == 1
