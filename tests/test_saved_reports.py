"""What users have stored must open in every release. Add files to tests/saved; never change one."""

import json
from pathlib import Path

import jsonschema
import pytest

import heldout
from heldout.api.config import combine
from heldout.schema.settings import Settings

SAVED = Path(__file__).parent / "saved"
SCHEMA = json.loads((Path(__file__).parents[1] / "docs" / "report.schema.json").read_text(encoding="utf-8"))


def holds(now, then):
    """Whether everything that was stored is still there. Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.name)
def test_a_saved_report_opens_whole_and_can_be_shown_and_gated(path):
    stored, report = json.loads(path.read_text(encoding="utf-8")), heldout.load(path)
    assert holds(report.to_dict(), stored)
    jsonschema.validate(stored, SCHEMA)
    jsonschema.validate(report.to_dict(), SCHEMA)
    assert "<h1>" in report.to_html()
    assert not [finding for finding in heldout.load(path, fail_on="note").findings if finding.broken]


def test_a_saved_settings_file_opens():
    settings = Settings.parse(combine(Settings, SAVED / "format-1.toml", {}))
    assert (settings.test_from, settings.close, settings.limit) == (
        "80",
        {"weight": "2%"},
        {"mae where origin": 9},
    )
