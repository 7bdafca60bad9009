"""Findings as SARIF 2.1.0, from which a code host annotates the lines of a pull request."""

import json
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from heldout.schema.findings import Finding, Place

_LEVELS = {"fail": "error", "warn": "warning", "note": "note", "accepted": "note"}


def sarif_text(
    findings: Sequence[Finding], titles: Mapping[str, str], version: str, default: Place | None
) -> str:
    """A finding with no line of its own stands at `default`. `titles` are those of the rules."""
    shown = [finding for finding in findings if finding.is_shown or finding.broken]
    rules = [
        {"id": name, "shortDescription": {"text": titles.get(name, name)}}
        for name in dict.fromkeys(finding.rule for finding in shown)
    ]
    run = {
        "tool": {"driver": {"name": "heldout", "version": version, "rules": rules}},
        "results": [_result(finding, finding.place or default) for finding in shown],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2, ensure_ascii=False) + "\n"


def _result(finding: Finding, place: Place | None) -> dict[str, Any]:
    text = " ".join(filter(None, [finding.summary, finding.remedy]))
    for character in "\\[]":  # Square brackets would make a link.
        text = text.replace(character, f"\\{character}")
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "level": _LEVELS.get(finding.status, "warning"),
        "message": {"text": text.replace("{", "{{").replace("}", "}}")},
    }
    if place:
        # A cell's lines are not those of the notebook's file.
        region = {"startLine": place.line if place.cell is None else 1}
        result["locations"] = [
            {"physicalLocation": {"artifactLocation": {"uri": quote(place.file)}, "region": region}}
        ]
    if finding.status == "accepted":
        result["suppressions"] = [{"kind": "external"}]
    return result
