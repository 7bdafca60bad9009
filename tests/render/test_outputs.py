import html
import re

import polars as pl
import pytest
from helpers import AWKWARD, REFITS, audit, linear_table, skipping
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import heldout


def text_of(markup):
    return html.unescape(re.sub(r"<style.*?</style>|<[^>]*>", "", markup, flags=re.S))


def test_the_stylesheet_is_no_text():
    assert text_of("<style>\n.warn { color: red }\n</style><p>a &amp; b</p>") == "a & b"


def test_the_page_is_small_self_contained_and_the_same_from_saved_json(cli, cars_report, tmp_path):
    cars_report.save("report.json")
    assert cli("show", "report.json", "--html", "page.html", "--markdown", "page.md").code == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert page == cars_report.to_html()
    assert (tmp_path / "page.md").read_text(encoding="utf-8") == cars_report.to_markdown()
    assert len(page.encode()) < 500_000
    assert not re.search(r"<script|https?://|\bsrc=", page)


def test_the_first_screen_explains_its_two_terms_and_has_no_other(cars_report):
    first = text_of(re.search(r"<header.*</header>", cars_report.to_html(), re.S)[0])
    assert "RMSE is 5.57 mpg on 85 test rows (it could be anywhere from 4.0 mpg to 7.8 mpg)" in first
    assert "RMSE is an average of the misses" in first
    assert "The baseline is the score with no model" in first
    assert "3,285 gallons" in first
    assert not re.search(r"typical|twin|thing\b(?<!Nothing)|R²|interval|variance|VIF|deviation", first)


@skipping(*REFITS, "leaks", "twins", "other_twins")
def test_a_wide_table_makes_a_small_page():
    table = linear_table(300)
    wide = table.with_columns(pl.col("c").shuffle(index).alias(f"noise {index}") for index in range(497))
    assert len(audit(wide, repeats=2).to_html().encode()) < 1_000_000


def test_awkward_text_shows_as_typed(awkward_report):
    page, printed = text_of(awkward_report.to_html()), str(awkward_report)
    markdown = text_of(MarkdownIt().enable("table").render(awkward_report.to_markdown()))
    for text in AWKWARD:
        assert text in page
        assert text in markdown
        assert text[:20] in printed
    assert max(map(len, printed.splitlines())) <= 80


def test_charts_show_dollar_signs_and_markup_as_text(awkward_report):
    drawn = {text_of(label) for label in re.findall(r"<text.*?</text>", awkward_report.to_html(), re.S)}
    assert {f"{name}." for name in AWKWARD[:5]} <= drawn


def test_control_characters_cannot_reach_a_terminal():
    text = str(audit(linear_table().rename({"a": "a\x1b[2J"})))
    assert "\\x1b[2J" in text
    assert "\x1b" not in text


def test_private_data_shows_no_row():
    cars = heldout.datasets.cars()
    report = audit(cars, target="mpg", same="car name", split="random", examples=False)
    outputs = report.to_json() + report.to_html() + report.to_markdown() + str(report)
    assert [name for name in cars["car name"] if name in outputs] == []
    assert not re.search(r"\brow \d", outputs)


def test_tables_are_frames_and_charts_are_figures(cars_report, tmp_path):
    tables, charts = cars_report.tables(), cars_report.charts()
    assert (
        tables["metrics"].row(by_predicate=pl.col("name") == "rmse")[1] == cars_report.metrics["rmse"].value
    )
    assert tables["findings"]["rule"].to_list() == [finding.rule for finding in cars_report.findings]
    assert {"split", "signed-errors", "importance", "effect: weight", "shift: mpg"} <= set(charts)
    assert all(isinstance(chart, Figure) for chart in charts.values())
    bars = charts["importance"].axes[0].patches
    assert bars[0].get_width() == cars_report.importance["weight"].mean


@pytest.mark.parametrize(
    "make",
    [
        lambda: audit({"y": [0.1] * 3, "p": [0.2] * 3}, prediction="p"),
        lambda: audit(linear_table(6)),
        lambda: audit(linear_table(100, noise=0), folds=3),
        lambda: heldout.audit(linear_table(100), target="y", model=lambda rows: 1 / 0),
    ],
    ids=["constant", "tiny", "exact", "raising"],
)
def test_odd_audits_render_in_every_form(make):
    report = make()
    page, markdown, terminal = report.to_html(), report.to_markdown(), str(report)
    # Other findings have statuses too, so the verdict is looked for in the headline.
    assert text_of(re.search(r"<h1>.*</h1>", page)[0]) == f"{report.verdict} {report.summary}"
    assert markdown.startswith(f"### {report.verdict.upper()}: ")
    assert f"{report.verdict.upper()} {report.summary}" in " ".join(terminal.split())
    for text in (text_of(page), markdown, terminal):
        assert not re.search(r"\b(nan|None|inf)\b(?! of| is)", text)


def test_a_notebook_shows_the_page_in_a_frame():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    code = "import heldout\nheldout.audit(heldout.datasets.cars(), target='mpg', time='model year')"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    nbclient.NotebookClient(notebook, timeout=120).execute()
    shown = notebook.cells[0].outputs[-1].data["text/html"]
    assert re.fullmatch(r"<iframe [^<>]*></iframe>", shown)
    assert "Is the test honest?" in shown
