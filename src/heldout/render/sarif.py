"""Findings as SARIF 2.1.0, from which a code host annotates the lines of a pull request."""

import json
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

from heldout.schema.findings import Finding, Place

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"fail": "error", "warn": "warning", "note": "note", "accepted": "note"}


def sarif_text(
    findings: Sequence[Finding], titles: Mapping[str, str], version: str, default: Place | None
) -> str:
    """A finding with no line of its own stands at `default`. One that follows from another is left out."""
    shown = [finding for finding in findings if (finding.is_shown and not finding.cause) or finding.broken]
    skipped = [finding for finding in findings if finding.status == "skipped"]
    rules = [
        {"id": name, "shortDescription": {"text": titles.get(name, name)}}
        for name in dict.fromkeys(finding.rule for finding in shown)
    ]
    run = {
        "tool": {"driver": {"name": "heldout", "version": version, "rules": rules}},
        # No results must not read as a pass where nothing was checked.
        "invocations": [
            {
                "executionSuccessful": len(skipped) < len(findings),
                "toolExecutionNotifications": [
                    {"level": "note", "message": _message(f"Skipped {finding.rule}: {finding.summary}")}
                    for finding in skipped
                ],
            }
        ],
        "results": [_result(finding, finding.place or default) for finding in shown],
    }
    return (
        json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2, ensure_ascii=False)
        + "\n"
    )


def _message(text: str) -> dict[str, str]:
    for character in "\\[]":  # Square brackets would make a link.
        text = text.replace(character, f"\\{character}")
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _uri(file: str) -> str:
    path = PurePath(file)
    return path.as_uri() if path.is_absolute() else quote(path.as_posix())


def _result(finding: Finding, place: Place | None) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": finding.rule,
        "level": _LEVELS.get(finding.status, "warning"),
        "message": _message(" ".join(filter(None, [finding.summary, finding.remedy]))),
    }
    if place:
        # A cell's lines are not those of the notebook's file.
        region = {"startLine": place.line if place.cell is None else 1}
        result["locations"] = [
            {"physicalLocation": {"artifactLocation": {"uri": _uri(place.file)}, "region": region}}
        ]
    if finding.status == "accepted":
        result["suppressions"] = [{"kind": "external"}]
    return result
