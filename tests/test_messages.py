"""What users read, word for word. After a deliberate change, run with --snapshot-update and read the diff.

Only public names and the command are used here, so these hold however the code behind them is arranged.
"""

import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import audit, finding
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

import heldout

# Unlike a Generator, RandomState gives the same numbers in every version of NumPy.
A, B, C, NOISE = np.random.RandomState(0).normal(size=(4, 400))
ROW = np.arange(400)
TRUTH = 3 * A - 2 * B
TABLE = pl.DataFrame({"a": A, "b": B, "c": C, "y": TRUTH + NOISE})

FILES = {
    "t.csv": "day,kind,x,p,y\n"
    + "".join(f"{n},{'ab'[n % 2]},{n % 7 - 2},{n % 4},{n % 5}\n" for n in range(40)),
    "empty.csv": "",
    "header.csv": "x,y\n",
    "bare.csv": "1,2\n3,4\n5,6\n",
    "ragged.csv": "x,y\n1,2\n3,4\n5,6,7\n8,9\n",
    "quote.csv": 'x,y\n1,2\n"3,4\n5,6\n',
    "word.csv": "x,y\n" + "".join(f"{n},{n}.5\n" for n in range(30)) + "30,soon\n",
    "dates.csv": "day,y\n" + "".join(f"0{n}/0{n % 3 + 1}/2024,{n}\n" for n in range(1, 10)),
    "marks.csv": "x;y\n1;1,234\n2;2,345\n3;3,456\n",
    "other.csv": "z,y\n1,2\n3,4\n",
    "typo.toml": 'taget = "y"\n',
    "trust.toml": "trust_model = true\n",
    "items.txt": "Who first walked on the Moon, and in which year?\n",
    "corpus.jsonl": '{"body": "Armstrong."}\n',
    "shares.csv": "model,set,correct,total\nm,public,0.8,100\nm,fresh,0.7,100\n",
}
AUDIT = "audit t.csv --target y"
BAD_COMMANDS = {
    "no file": "audit absent.csv --target y",
    "empty file": "audit empty.csv --target y",
    "only a header": "audit header.csv --target y",
    "no header": "audit bare.csv --target y",
    "too many fields": "audit ragged.csv --target y",
    "unclosed quote": "audit quote.csv --target y",
    "word in the target": "audit word.csv --target y",
    "day or month first": "audit dates.csv --target y --time day",
    "decimal or thousands": "audit marks.csv --target y",
    "test table lacks a column": f"{AUDIT} --test other.csv",
    "no target": "audit t.csv",
    "misspelt target": "audit t.csv --target knid",
    "target is a category": "audit t.csv --target kind --task regression",
    "misspelt dropped column": f"{AUDIT} --drop dya",
    "negative weight": f"{AUDIT} --weight x",
    "unknown metric": f"{AUDIT} --metric error",
    "unknown model": f"{AUDIT} --model boostng",
    "untrusted pickle": f"{AUDIT} --model model.pkl",
    "model and prediction": f"{AUDIT} --model linear --prediction p",
    "unknown split": f"{AUDIT} --split rnadom",
    "time split without time": f"{AUDIT} --split time",
    "group split without same": f"{AUDIT} --split group",
    "bad split column": f"{AUDIT} --split column:kind",
    "no test rows": f"{AUDIT} --time day --test-from 900",
    "no training rows": f"{AUDIT} --time day --test-from 0",
    "test too large": f"{AUDIT} --test-size 500",
    "bad tolerance": f"{AUDIT} --close x=near",
    "bad expectation": f"{AUDIT} --expect x=sideways",
    "cost names no column": f"{AUDIT} --cost 'actual - predictd'",
    "unknown rule": f"{AUDIT} --require biased-error",
    "acceptance without a reason": f"{AUDIT} --accept drift",
    "unknown limit": f"{AUDIT} --limit rsme=3",
    "output over input": f"{AUDIT} --json t.csv",
    "no settings file": f"{AUDIT} --config absent.toml",
    "misspelt key": f"{AUDIT} --config typo.toml",
    "file grants trust": f"{AUDIT} --config trust.toml",
    "misspelt challenger": "compare t.csv --target y --champion p --challenger dya",
    "not a report": "show t.csv",
    "no such rule to explain": "rules target-leek",
    "corpus lacks the field": "overlap items.txt corpus.jsonl",
    "accuracies for counts": "gap shares.csv",
}
BAD_CALLS = {
    "misspelt keyword": lambda: heldout.audit(TABLE, taget="y"),
    "not a table": lambda: heldout.audit(42, target="y"),
    "X and y differ in length": lambda: heldout.audit((TABLE.drop("y"), TRUTH[:10])),
    "classifier": lambda: heldout.audit(TABLE, target="y", model=LogisticRegression(), task="regression"),
    "no challenger": lambda: heldout.compare(TABLE, target="y", champion="a"),
}
# Where a message quotes the operating system or the JSON parser, whose words are not ours to pin.
FOREIGN = r"(?<=Could not read absent\.toml: ).*(?=\.)|(?<=is not a JSON report \().*(?=\))"


@pytest.mark.parametrize("case", BAD_COMMANDS)
def test_bad_command(case, cli, snapshot):
    for name, text in FILES.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("model.pkl").write_bytes(pickle.dumps(LinearRegression()))
    result = cli(*shlex.split(BAD_COMMANDS[case]))
    assert (result.code, result.out) == (2, "")
    assert re.sub(FOREIGN, "<reason>", result.err.removesuffix("\n")) == snapshot


@pytest.mark.parametrize("case", BAD_CALLS)
def test_bad_call(case, snapshot):
    with pytest.raises(heldout.HeldoutError) as caught:
        BAD_CALLS[case]()
    assert str(caught.value) == snapshot


def printed(result):
    """The exit code and the text. The floor rests on a boosted model, so it is masked, with its scale."""
    text = re.sub(r"(?<= 0 )[─├●┤]+", "<scale>", result.out)
    text = re.sub(r"floor (about|at most) [\d.]+", "floor <masked>", text)
    # The estimate also decides the wording of its paragraph, and where the lines break.
    text = re.sub(r"(?m)^  .*best possible model.*(\n.+)*", "  <the floor's paragraph>", text)
    return f"exit code {result.code}\n\n{text}"


def test_the_demo(cli, snapshot):
    assert printed(cli("demo")) == snapshot


def test_a_leak(cli, snapshot):
    # A leak with no blur would leave only rounding errors to print.
    TABLE.with_columns(invoice=2 * pl.col("y") + 0.05 * NOISE[::-1] + 0.02 * C).write_csv("sales.csv")
    assert printed(cli("audit", "sales.csv", "--target", "y")) == snapshot


def test_a_comparison(cli, snapshot):
    TABLE.with_columns(week=ROW // 100, old=TRUTH + 0.7 * C, new=TRUTH).write_csv("log.csv")
    command = "compare log.csv --target y --time week --champion old --challenger new"
    assert printed(cli(*command.split())) == snapshot


ITEMS = [
    "Which river runs through both Vienna and Budapest on its way to the sea?",
    "A baker sells 14 loaves on Monday and twice as many on Tuesday, then gives away 3. How many are gone?",
    "A cyclist rides 36 kilometres in 90 minutes. At that pace, how long do 60 kilometres take?",
    "Name the lightest metal, and say why it must be stored under oil.",
]
CORPUS = [
    "Quiz night! WHICH RIVER RUNS THROUGH BOTH VIENNA AND BUDAPEST ON ITS WAY TO THE SEA? The Danube.",
    "A baker sells 14 loaves on Monday and twice as many on Tuesday, then shuts the shop.",
    "In 90 minutes a cyclist covers 36 kilometres. How long will 60 take at the same pace?",
]


def test_an_overlap(cli, snapshot):
    Path("items.txt").write_text("\n".join(ITEMS), encoding="utf-8")
    pl.DataFrame({"text": CORPUS}).write_ndjson("crawl.jsonl")
    assert printed(cli("overlap", "items.txt", "crawl.jsonl")) == snapshot


def test_a_gap(cli, snapshot):
    counts = {
        "model": ["ash-7b", "ash-7b", "ash-70b", "ash-70b", "elm", "elm"],
        "set": ["public", "fresh"] * 3,
        "correct": [820, 690, 900, 893, 610, 600],
        "total": [1000] * 6,
    }
    pl.DataFrame(counts).write_csv("counts.csv")
    assert printed(cli("gap", "counts.csv")) == snapshot


def audited(settings=None, table=TABLE, **columns):
    """An audit to run later, of the table with these columns added or replaced."""
    return lambda: audit(table.with_columns(**columns), repeats=3, **(settings or {}))


GIVEN = {"prediction": "p"}
SEEN = [f"Tell me about the {n}th stone, item{n}, of wall{n}." for n in range(80)]
# For each rule, a report in which it fires. The demo and the other texts above have the rest.
FIRING = {
    "twins-across-split": audited({"same": "patient", "split": "random"}, patient=ROW // 4),
    "future-in-train": audited({"time": "day", "split": "random"}, day=ROW),
    "target-leak": audited(GIVEN, p=TRUTH, rest=pl.col("y") - pl.col("a")),
    "id-as-feature": audited(n=ROW, y=TRUTH + NOISE + ROW / 30),
    "placeholder-values": audited(GIVEN, p=TRUTH, c=np.where(ROW % 20, C, -200)),
    "capped-target": audited(GIVEN, p=TRUTH, y=pl.col("y").clip(None, 4)),
    "no-better-than-baseline": audited(y=NOISE),
    "room-to-improve": audited({"model": lambda rows: 3 * rows["a"]}),
    "overfit": audited({"model": KNeighborsRegressor(1)}, y=A + 2 * NOISE),
    "small-test-set": audited(GIVEN, p=TRUTH + 100 * (ROW == 7)),
    "conflicting-twins": audited(table=pl.concat([TABLE, TABLE[:100].with_columns(pl.col("y") + 10)])),
    "over-limit": audited(GIVEN | {"limit": {"rmse": 0.5}}, p=TRUTH),
    "biased-errors": audited(GIVEN, p=TRUTH - 1),
    "weak-slice": audited(
        GIVEN, region=pl.Series(["north", "south", "east", "west"] * 100), p=TRUTH - 3 * (ROW % 4 == 0)
    ),
    "contradicts-expectation": audited({"expect": {"b": "up"}}),
    "sign-flip": audited(b=0.8 * A + 0.6 * B, y=3 * A - (0.8 * A + 0.6 * B) + NOISE),
    "harmful-feature": audited(
        {"test": TABLE[200:].with_columns(pl.col("y") + 4 * pl.col("b"))}, table=TABLE[:200]
    ),
    "extrapolation": audited(
        {"test": TABLE[300:].with_columns(pl.col("a") + 8, pl.col("y") + 24)}, table=TABLE[:300]
    ),
    "worse-slice": lambda: heldout.compare(
        TABLE.with_columns(old=TRUTH, new=TRUTH + 3 * (ROW % 4 == 0), shop=pl.Series(list("pqrs") * 100)),
        target="y",
        champion="old",
        challenger="new",
    ),
    "seen-items-score-higher": lambda: heldout.overlap(
        SEEN, {"text": SEEN[:40]}, results=[n < 40 or n % 2 == 0 for n in range(80)], rephrased=False
    ),
}


@pytest.mark.parametrize("rule", FIRING)
def test_a_finding(rule, snapshot):
    found = finding(FIRING[rule](), rule)
    assert found.status in ("fail", "warn", "note")
    # Decimals and shares may rest on a refit or a resample. The rules' own tests check the figures.
    told = f"{found.status}: {found.summary}" + (f"\n→ {found.remedy}" if found.remedy else "")
    assert re.sub(r"(?<=anywhere from )[\d.]+ to \d+|\d[\d.]*%|\d+\.\d+", "#", told) == snapshot
