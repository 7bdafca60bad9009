"""Whether to trust the score, the honest one, and the steps to take."""

import re

import numpy as np
import polars as pl
import pytest
from helpers import REFITS, audit, linear_table, skipping
from sklearn.base import clone
from sklearn.metrics import root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import heldout
from heldout.render.flags import with_flags_apart
from tests.render.test_outputs import text_of

ADVICE = [stage for stage in REFITS if stage != "inflation"]


def header(report):
    return " ".join(text_of(re.search(r"<header.*</header>", report.to_html(), re.S)[0]).split())


def patients():
    """Only recalling a patient by their height predicts anything."""
    random, patient = np.random.default_rng(0), np.arange(30).repeat(10)
    height, level = random.normal(size=(2, 30))[:, patient]
    table = {"patient": [f"P{each}" for each in patient], "height": height}
    return pl.DataFrame(table | {"y": level + 0.1 * random.normal(size=300)})


@skipping(*ADVICE)
def recalled(table=None, **settings):
    table = patients() if table is None else table
    return audit(table, model=KNeighborsRegressor(1), inputs="height", repeats=1, **settings)


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2"])
def test_the_honest_score_leads_in_every_form_and_says_that_guessing_does_as_well(metric):
    report = recalled(metric=metric)
    honest, label = report.trust.honest, report.metrics[metric].label
    assert (report.trust.answer, honest.beats_baseline) == ("no", False)
    assert honest.score.value == pytest.approx(
        recalled(metric=metric, same="patient", folds=5).metrics[metric].value
    )
    assert re.match(rf"On a new patient, it does (worse|no better) than guessing: {label} ", report.summary)
    for text in (header(report), " ".join(str(report).split()), report.to_markdown()):
        assert re.search(r"Can I trust this score\?\W+No, not on a new patient", text)
        assert "it could be anywhere from" in text
        assert "best possible" not in text


def test_todays_practice_is_scored_on_the_honest_tests_rows():
    table = patients().with_columns(today=pl.col("y") + np.random.default_rng(1).normal(size=300) / 2)
    honest = recalled(table, baseline="today").trust.honest
    assert honest.baseline == pytest.approx(root_mean_squared_error(table["y"], table["today"]))
    assert honest.standing == "does worse than today's practice (today)"


def test_an_accepted_leak_no_longer_leads_but_is_still_a_condition():
    report = recalled(accept={"twins-across-split": "We only see known patients."})
    assert (report.trust.answer, report.trust.honest) == ("partly", None)
    assert "We only see known patients" in report.trust.sentence
    assert "On a new patient, it does" in header(report)
    assert "accepted" in report.summary


@skipping(*ADVICE)
def test_a_sound_score_is_trusted_even_when_it_is_poor():
    report = audit(linear_table().drop("a", "b"), repeats=1)
    assert (report.verdict, report.trust.answer, report.trust.is_flattered) == ("fail", "yes", False)


@skipping(*REFITS)
def test_a_score_on_a_few_of_the_rows_is_not_drawn_as_good():
    table = linear_table().with_columns(p=pl.when(pl.col("c") > 1).then(3 * pl.col("a") - 2 * pl.col("b")))
    report = audit(table, prediction="p", split="random")
    assert re.findall(r'class="mark (\w+)"', report.to_html()) == ["flattered", "baseline"]
    assert "No: " in report.trust.sentence


@skipping(*ADVICE)
def test_every_alarm_is_a_step_and_the_leak_comes_first():
    table = linear_table().with_columns(
        copy=2 * pl.col("y"), d=pl.when(pl.col("c") > 1.5).then(-999).otherwise("c")
    )
    report = audit(table, repeats=1, limit="mae=-1", rules=[lambda report: False])
    alarms = [finding.rule for finding in report.findings if finding.is_alarm]
    steps = report._page().steps
    assert len(alarms) > 4
    assert sorted(rule for step in steps for rule in (step.rule, *dict(step.consequences))) == sorted(alarms)
    assert steps[0].rule == "target-leak"
    assert not re.search(r"\de-1\d", text_of(report.to_html()) + str(report))


def test_a_comparison_is_told_on_the_honest_split():
    models = {"champion": "linear", "challenger": KNeighborsRegressor(1)}
    report = heldout.compare(patients(), target="y", inputs="height", **models)
    honest = report.trust.honest
    assert report.difference.high < 0 < honest.difference.value
    assert [step.rule for step in report._page().steps][:2] == ["twins-across-split", "unproven-gain"]
    assert f"worse by {honest.difference.value:.3g}" in header(report)
    bars = report.charts()["standing"].axes[0].patches
    assert [bar.get_width() for bar in bars] == [honest.difference.value, report.difference.value]


def test_a_leak_that_favours_the_champion_does_not_lead():
    report = heldout.compare(
        patients(), target="y", inputs="height", champion=KNeighborsRegressor(1), challenger="linear"
    )
    assert (report.decision, report.difference.low > 0) == ("keep", True)
    assert report.summary.startswith("On a new patient, the challenger is ")
    assert "neither model beats guessing" in report.summary


def test_accepting_the_inflation_alone_leaves_the_honest_score_in_the_lead():
    assert recalled(accept={"inflated-score": "Known."}).summary.startswith("On a new patient")


@pytest.fixture(scope="module")
def exposed():
    """A tree that has seen the test rows, one of which is also a training row."""
    table = linear_table(300).to_pandas()
    table.iloc[-1] = table.iloc[0]
    return (
        table[:200],
        table[200:],
        DecisionTreeRegressor(random_state=0).fit(table.drop(columns="y"), table.y),
    )


def test_a_model_that_saw_the_test_is_told_by_its_clone_in_the_chosen_metric(exposed):
    train, test, tree = exposed
    with skipping(*(set(REFITS) - {"exposure"})):
        honest = audit(train, test=test, model=tree, metric="r2", repeats=1).trust.honest
    again = clone(tree).fit(train.drop(columns="y"), train.y)
    assert honest.score.low < honest.score.value == pytest.approx(again.score(test.drop(columns="y"), test.y))


def test_a_champion_that_saw_the_test_is_not_trusted(exposed):
    train, test, tree = exposed
    report = heldout.compare(train, test=test, target="y", champion=tree, challenger="linear")
    assert (report.trust.answer, report.trust.is_flattered) == ("unknown", True)
    assert "But the champion may have seen the test rows" in report.summary
    assert "On the test that is in doubt" in header(report)


def test_predictions_alone_are_trusted_only_on_a_condition():
    table = linear_table().with_columns(p=3 * pl.col("a") - 2 * pl.col("b"))
    with skipping("challenge", "floor", "confirmation"):
        assert audit(table, prediction="p", split="random").trust.sentence.startswith("Only if the test rows")


@skipping(*REFITS)
def test_in_a_comparison_the_costs_of_slices_add_up_to_the_total():
    table = linear_table().with_columns(
        old=0 * pl.col("a"), new=3 * pl.col("a"), up=pl.col("a") > 1, w=pl.col("c").abs()
    )
    cost = {"cost": "actual - predicted", "decide_by": "cost", "volume": 1000, "slice": "up", "weight": "w"}
    report = heldout.compare(table, target="y", champion="old", challenger="new", **cost)
    parts = [report._record.in_total(each).champion for each in report.slice_scores]
    assert sum(parts) == pytest.approx(report.standing.champion.value)
    assert f"{parts[0]:,.0f}" in str(report)


@pytest.fixture(scope="module")
def biased():
    """Low by 6 in one of four regions, of which the model knows nothing; `kind` adds 0 to 19."""
    random = np.random.default_rng(0)
    table = linear_table(3000).with_columns(
        region=pl.Series(random.choice(list("nsew"), 3000)), level=pl.Series(random.integers(0, 20, 3000))
    )
    table = table.with_columns(
        y=pl.col("y") + 6 * (pl.col("region") == "n") + pl.col("level"), kind=pl.format("k{}", "level")
    )
    with skipping(*REFITS):
        cost = {"cost": "abs(actual - predicted)", "cost_unit": "$", "volume": 1000, "slice": "region"}
        return audit(table.drop("level"), inputs=["c", "b", "a", "kind"], repeats=2, **cost)


def test_a_biased_slice_is_charted_by_its_bias(biased):
    assert biased.slices[0].weak_by == "bias"
    assert biased.charts()["slices"].axes[0].patches[0].get_width() == biased.slices[0].bias


def test_the_costs_of_slices_add_up_to_the_total(biased):
    assert sum(piece.cost_part for piece in biased.named_slices) == pytest.approx(biased.cost.gross)
    assert f"${biased.named_slices[0].cost_part:,.0f}" in str(biased)


def test_a_categorys_chart_gives_its_direction_and_what_it_leaves_out(biased):
    title = next(chart.title for chart in biased._page().charts() if chart.name == "effect: kind")
    high, gap, low = re.match(
        r"Where kind is k(\d+), it predicts ([\d.]+) more than for k(\d+) ", title
    ).groups()
    assert float(gap) == pytest.approx(int(high) - int(low), abs=1.5)
    assert "only the 12 commonest values" in title


def test_the_worst_rows_show_the_columns_that_matter_first(biased):
    assert list(biased.errors.worst[0].values) == ["kind", "a", "b", "c"]


def test_an_input_that_does_nothing_has_no_chart_on_the_page(biased):
    assert "effect: c" in biased.charts()
    assert "The effect of c." not in biased.to_html()
    assert "The effect of a." in biased.to_html()


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Test it: --same 'subject#' --folds 5.", ["--same 'subject#'", "--folds 5"]),
        ("Use --area 0.5, without --folds.", ["--area 0.5", "--folds"]),
        ("refit=False (--no-refit) compares; a--b is no flag", ["--no-refit"]),
        ("--drop 'it'\"'\"'s so' now", ["--drop 'it'\"'\"'s so'"]),
    ],
)
def test_a_flag_is_kept_with_its_value(text, flags):
    pieces = with_flags_apart(text)
    assert [piece for piece, is_flag in pieces if is_flag] == flags
    assert "".join(piece for piece, _ in pieces) == text
