"""What a release offered, and what users stored with it, must work in every later one.

tests/saved holds reports that released code wrote, and tests/saved/surface each release's public names.
Add files there; never change one.
"""

import inspect
import json
from operator import attrgetter
from pathlib import Path

import jsonschema
import pytest
import typer

import heldout
from heldout.api.config import combine
from heldout.cli.commands import app
from heldout.schema.settings import Settings

SAVED = Path(__file__).parent / "saved"


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


SCHEMA = read(Path(__file__).parents[1] / "docs" / "report.schema.json")
VALIDATOR = jsonschema.validators.validator_for(SCHEMA)(SCHEMA)
RELEASES = [read(path) for path in sorted((SAVED / "surface").glob("*.json"))]
each_report = pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.name)


def released(part):
    return [entry for release in RELEASES for entry in release[part].items()]


def losses(now, then, where=""):
    """The places at which a stored value is gone or changed. Later releases may add fields."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            yield from losses(now[name], value, f"{where}.{name}") if name in now else [f"{where}.{name}"]
    elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        for index, pair in enumerate(zip(now, then, strict=True)):
            yield from losses(*pair, f"{where}[{index}]")
    elif now != then:
        yield where


def test_the_schema_is_valid():
    VALIDATOR.check_schema(SCHEMA)


def test_a_lost_value_is_noticed():
    then = {"a": [{"b": 1, "c": 2}], "d": [1, 2]}
    assert list(losses({"a": [{"b": 3, "e": 2}], "d": [1]}, then)) == [".a[0].b", ".a[0].c", ".d"]


@each_report
def test_a_saved_report_opens_whole_and_can_be_shown_and_gated(path):
    stored, report = read(path), heldout.load(path)
    assert not list(losses(report.to_dict(), stored))
    assert all(hasattr(report, field) for field in stored)
    VALIDATOR.validate(stored)
    VALIDATOR.validate(report.to_dict())
    assert "<h1>" in report.to_html()
    again = heldout.load(path, require=[*stored["settings"]["require"], stored["findings"][0]["rule"]])
    assert again.passed == report.passed
    assert {f.rule for f in again.findings if f.broken} == {f.rule for f in report.findings if f.broken}


@each_report
def test_tables_and_charts_keep_their_keys(path):
    report = heldout.load(path)
    tables = report.tables()
    for name, columns in dict(released("tables"))[path.name].items():
        assert set(columns) <= set(tables[name].columns)
    assert set(dict(released("charts"))[path.name]) <= set(report.charts())


def test_a_saved_settings_file_opens():
    settings = Settings.parse(combine(Settings, SAVED / "format-1.toml", {}))
    assert (settings.test_from, settings.close, settings.limit) == (
        "80",
        {"weight": "2%"},
        {"mae where origin": 9},
    )


def test_public_names_and_their_arguments_stay():
    assert {name for release in RELEASES for name in release["names"]} <= set(heldout.__all__)
    for name, arguments in released("calls"):
        parameters = inspect.signature(attrgetter(name)(heldout)).parameters.values()
        now = [str(p.replace(annotation=p.empty)) for p in parameters if p.name != "self"]
        assert now[: len(arguments)] == arguments, name


def is_unknown(job, keyword):
    """Every call is refused, for the keyword, its value or the file. A value of None would never be looked at."""
    files = ["absent.csv"] * (2 if job == "overlap" else 1)
    sides = {"champion": "a", "challenger": "b"} if job == "compare" else {}
    source = [SAVED / "format-1-audit.json"] if job == "load" else files
    with pytest.raises(heldout.HeldoutError) as caught:
        getattr(heldout, job)(*source, **sides | {keyword: object()})
    return f"no setting '{keyword}'" in str(caught.value)


def test_keywords_stay():
    for job, keywords in released("keywords"):
        assert [name for name in [*keywords, "bogus"] if is_unknown(job, name)] == ["bogus"], job


def test_flags_stay():
    commands = typer.main.get_command(app).commands
    for name, flags in released("flags"):
        assert set(flags) <= {f for p in commands[name].params for f in (*p.opts, *p.secondary_opts)}, name


def test_rule_names_stay(cli):
    assert {name for release in RELEASES for name in release["rules"]} <= set(cli("rules").out.split())
