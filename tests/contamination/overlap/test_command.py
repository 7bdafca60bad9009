"""The command's files, gate and pages."""

import json
from pathlib import Path
from xml.etree import ElementTree

import polars as pl
import pytest

import heldout


@pytest.fixture
def overlap(cli, planted, write_lines):
    records = [{"question": item, "meta": {"row": row}} for row, item in enumerate(planted.items)]
    Path("test.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    write_lines("train.jsonl", "text", planted.corpus)
    return lambda *flags: cli("overlap", "test.jsonl", "train.jsonl", "--field", "question", *flags)


def test_the_clean_subset_is_the_very_lines(overlap):
    overlap("--clean", "clean.jsonl")
    assert Path("clean.jsonl").read_text().splitlines() == Path("test.jsonl").read_text().splitlines()[30:]


@pytest.mark.parametrize("name", ["clean.csv", "clean.parquet", "clean.json", "clean.tsv", "clean.txt"])
def test_the_clean_subset_passes(overlap, name):
    overlap("--clean", name)
    report = heldout.overlap(name, "train.jsonl", field="question")
    assert (len(report.items), report.verdict) == (30, "pass")


@pytest.mark.parametrize("flags", [("--clean", "test.jsonl"), ("--json", "train.jsonl")])
def test_an_input_is_never_written_over(overlap, flags):
    assert "is an input" in overlap(*flags).err


def test_the_gate_and_show(overlap, cli):
    result = overlap("--json", "r.json", "--junit", "r.xml")
    assert (result.code, cli("show", "r.json").out) == (1, result.out)
    assert "train.jsonl, line 1" in result.out
    stored = json.loads(Path("r.json").read_text(encoding="utf-8"))
    assert [(item["row"], item["flagged"]) for item in stored["items"]] == [(n, n < 30) for n in range(60)]
    cases = ElementTree.parse("r.xml").iter("testcase")
    assert [case.get("name") for case in cases if case.find("failure") is not None] == ["copied-items"]
    accepted = ("show", "r.json", "--accept", "copied-items=scored without them")
    assert (cli(*accepted).code, cli(*accepted, "--fail-on", "warn").code) == (0, 1)


def test_the_shared_words_are_marked(planted):
    report = heldout.overlap(planted.items, {"text": planted.corpus})
    (pair,) = (pair for pair in report.pairs if pair.row == 10)
    assert "".join(text for text, _ in pair.item) == planted.items[10]
    for side in (pair.item, pair.passage):
        marked = " ".join(text for text, is_shared in side if is_shared)
        assert marked.replace(".", "").split() == planted.items[10].replace(".", "").split()[5:20]


def test_a_users_text_is_shown_as_typed(cli, write_lines):
    markdown = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    item = "Is <script>alert(1)</script> safe, or [red]x[/red] a|b *c* `d` & $e$ <img src=x>?"
    pl.DataFrame({"model": ["<b>m</b> $1$"] * 2, "correct": [1, 0]}).write_csv("results.csv")
    inputs = (
        write_lines("b.jsonl", "q", [item, "Why?"]),
        write_lines("a&b.jsonl", "text", [f"\x1b[2J {item} Next\nline"]),
    )
    outputs = ("--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    printed = cli("overlap", *inputs, "--results", "results.csv", *outputs).out
    assert ("[red]x[/red]" in printed, "\x1b" in printed) == (True, False)
    ElementTree.parse("r.xml")
    html, text = (Path(name).read_text(encoding="utf-8") for name in ("r.html", "r.md"))
    assert "Next line" in html
    for page in (html, markdown.render(text)):
        assert not [tag for tag in ("<script>alert", "<img src=x", "<b>m</b>") if tag in page]
        assert "[red]x[/red] a|b *c* `d` &amp; $e$" in page


def test_without_examples_no_text_is_in_the_report(overlap, planted):
    printed = overlap("--no-examples", "--json", "r.json", "--html", "r.html").out
    everything = printed + "".join(Path(name).read_text(encoding="utf-8") for name in ("r.json", "r.html"))
    assert not [word for word in planted.items[0].split() if len(word) > 6 and word in everything.lower()]
