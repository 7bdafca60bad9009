"""With `examples` off, no planted marker is in any output, and no figure changes."""

import json
import re
import traceback
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import finding

import heldout
from heldout.jobs.partitions import plan

MARKER = re.compile(r"zq[a-z]|77,?31,?\d\d", re.IGNORECASE)  # 7731xx are the customers' numbers
OUTPUTS = ["--json", "r.json", "--html", "r.html", "--markdown", "r.md", "--junit", "r.xml"]


def people(rows=720):
    """Twelve people, of whom one is hard to predict and common in the test rows."""
    random = np.random.default_rng(0)
    who, is_test = random.integers(12, size=rows), np.arange(rows) % 3 == 0
    who[is_test & (random.random(rows) < 0.2)] = 5
    a, noise = random.normal(size=(2, rows))
    y = 3 * a + 2 * who + noise
    return pl.DataFrame(
        {
            "who": [f"zqw{each}@example.org" for each in who],
            "number": 773100 + 7 * who % 12,
            "remark": [f"zqr {row} said so" for row in range(rows)],
            "region": random.choice(["north", "south"], rows),
            "a": a,
            "y": y + 6 * (who == 5) * random.normal(size=rows),
            "old": y,
            "new": y + 30 * (who == 5) + random.normal(size=rows),
            "side": np.where(is_test, "test", "train"),
        }
    )


def everything(report):
    tables = [str(table.rows()) for table in report.tables().values()]
    return "\n".join([repr(report), report.to_json(), report.to_markdown(), *tables])


def leaks(text):
    # Long decimals hold any digits by chance.
    text = re.sub(r"\.\d+", "", text)
    return {text[max(0, found.start() - 40) : found.end() + 10] for found in MARKER.finditer(text)}


def written(result):
    return "\n".join([result.out, result.err, *(Path(name).read_text("utf-8") for name in OUTPUTS[1::2])])


def figures(report):
    slices = [(piece.rows, piece.metrics) for piece in (*report.slices, *report.named_slices)]
    return report.metrics, slices, [(found.rule, found.status, found.observed) for found in report.findings]


SETTINGS = {
    "target": "y",
    "split": "column:side",
    "same": ["who", "number"],
    "slice": ["who", "remark", "number", "region", "number = 773103", "who = 'zqw1@example.org'"],
    "limit": {"mae where who": 2.5, "mae where who = 'zqw3@example.org'": 2},
}


@pytest.mark.parametrize("partitioned", [False, True])
@pytest.mark.parametrize(
    ("job", "sides"),
    [
        (heldout.audit, {"drop": ["old", "new"]}),
        (heldout.compare, {"champion": "old", "challenger": "new"}),
    ],
)
def test_keys_and_text_are_hidden_and_the_figures_stay(tmp_path, monkeypatch, job, sides, partitioned):
    people().write_parquet(path := tmp_path / "t.parquet")
    if partitioned:
        monkeypatch.setattr(plan, "IN_MEMORY_CELLS", 0)
    shown, private = (job(path, examples=examples, **SETTINGS, **sides) for examples in (True, False))
    assert leaks(everything(shown))
    assert not leaks(everything(private))
    assert not private.broken
    assert figures(private) == figures(shown)
    assert re.search(r"MAE where who is \(hidden \d+\)", finding(private, "over-limit").summary)
    assert "region is north" in [piece.label for piece in private.named_slices]
    assert len({piece.label for piece in private.named_slices if piece.named == "who"}) == 12


@pytest.mark.parametrize(
    "command",
    [["audit", "--prediction", "new"], ["compare", "--champion", "old", "--challenger", "new"]],
    ids=["audit", "compare"],
)
def test_no_file_holds_a_found_key_or_a_quoted_cell(cli, command):
    table = people().rename({"who": "email", "number": "customer"})
    if command[0] == "compare":  # It resamples by the key that it finds, so one person is never surely worse.
        table = table.drop("customer")
    table = table.with_columns(table["a"].cast(pl.String).scatter(5, "zqs"))
    Path("t.csv").write_text(f"Export of zqt\n\n{table.write_csv()}\nPrepared by zqu for the board\n")
    arguments = [*command, "t.csv", "--target", "y", "--split", "column:side", "--slice", "email", *OUTPUTS]
    assert {"zqs", "zqt", "zqu", "zqw"} <= set(
        MARKER.findall(cli(*arguments[:-6]).out + Path("r.json").read_text())
    )
    assert not leaks(written(cli(*arguments, "--no-examples")))
    report = heldout.load("r.json")
    found = report.slices if command[0] == "audit" else report.worse_slices
    assert any("(hidden " in piece.label for piece in found)


def test_a_key_that_is_the_time_or_the_fold_or_holds_a_placeholder():
    table = people().drop("who", "old", "new", "side")
    table = table.with_columns(pl.col("number").replace(773100, 99773100))
    for settings in ({"time": "number", "test_from": 773109}, {"split": "folds:number"}):
        report = heldout.audit(table, target="y", close={"number": 0.5}, examples=False, **settings)
        assert not report.broken
        assert not leaks(everything(report) + report.to_html())


def test_a_private_report_is_gated_again_by_the_same_limits(tmp_path):
    limit = {"mae where who = 'zqw1@example.org'": 50, "mae where who": 50}
    settings = {"target": "y", "prediction": "old", "same": "who", "limit": limit, "examples": False}
    heldout.audit(people(), **settings).save(path := tmp_path / "r.json")
    again = heldout.load(path, limit=limit, fail_on="note")
    assert finding(again, "over-limit").status == "pass"
    assert not leaks(everything(again))
    assert finding(heldout.load(path, limit={"mae where who": 0.1}), "over-limit").status == "fail"


def picky(rows):
    raise ValueError(f"unknown level {rows['who'][0]}")


@pytest.mark.parametrize(
    "settings",
    [
        {"model": picky},
        {"rules": [lambda report: {}["zqk"]]},
        {"target": "who"},
        {"time": "who"},
        {"split": "column:who"},
        {"cost": "who"},
        {"cost": "cast(who as float)"},
        {"slice": "upper(who)"},
    ],
    ids=lambda settings: next(iter(settings)),
)
def test_no_error_quotes_a_cell(settings):
    def said(examples):
        try:
            return everything(heldout.audit(people(60), **{"target": "y", **settings}, examples=examples))
        except heldout.HeldoutError as error:
            return "".join(traceback.format_exception(error, limit=0))

    assert leaks(said(True))
    assert not leaks(said(False))


def test_an_error_in_a_partition_quotes_no_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "IN_MEMORY_CELLS", 0)
    for name, table in (("0", people(60)), ("1", people(60).with_columns(side=pl.col("who")))):
        table.write_parquet(tmp_path / f"{name}.parquet")
    for examples in (True, False):
        with pytest.raises(heldout.HeldoutError) as raised:
            heldout.audit(tmp_path, target="y", split="column:side", examples=examples)
        assert bool(leaks(str(raised.value))) == examples


def test_overlap_quotes_neither_items_nor_cells(cli):
    items = [f"Which river runs through zqi{at} and both of the old capitals?" for at in range(4)]
    rows = "".join(f"{at},{item}\n" for at, item in enumerate(items))
    Path("b.csv").write_text(f"Export of zqt\n\nn,q\n{rows}")
    Path("c.jsonl").write_text(json.dumps({"text": f"Ask zqc: {items[0]}"}))
    arguments = ["overlap", "b.csv", "c.jsonl", "--field", "q", "--no-rephrased", *OUTPUTS]
    assert {"zqt", "zqi"} <= set(MARKER.findall(written(cli(*arguments))))
    assert not leaks(written(cli(*arguments, "--no-examples")))
