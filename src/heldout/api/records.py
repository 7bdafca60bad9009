"""Reading a record, and judging it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from heldout.api.kinds import KINDS, check_rule_names, kind_named
from heldout.reports.kind import Kind
from heldout.rules.judge import run_rules, unfounded
from heldout.rules.overrides import Overrides
from heldout.rules.own import replayed
from heldout.schema.exceptions import HeldoutError
from heldout.schema.gate import Gate
from heldout.schema.privacy import as_stored


def read(path: Path) -> Any:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise HeldoutError(f"Could not read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise HeldoutError(f"{path} is not a JSON report ({error}). Save one with --json.") from None
    if not isinstance(stored, dict) or "format" not in stored:
        raise HeldoutError(f"{path} is not a heldout report. Save one with --json.")
    name = str(stored.get("kind", "audit"))
    if stored["format"] != 1 or name not in KINDS:
        raise HeldoutError(f"{path} is of a format or kind that this heldout does not know. Upgrade it.")
    kind = kind_named(name)
    try:
        record = kind.record.model_validate(stored)  # An upgrade may count on the shape.
        return kind.record.model_validate(kind.upgrade(stored) | {"stages": _made(record, kind)})
    except ValidationError as error:
        first = error.errors()[0]
        raise HeldoutError(
            f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from None


def _made(record: Any, kind: Kind) -> list[str]:
    """The stages whose measurements are in the file. The first release listed none, so its rules tell."""
    needed = {name: None for rule in kind.rules_for(record) for name in rule.needs}
    stages = record.stages if "stages" in record.model_fields_set else needed
    failed = {*record.skipped, *record.broken}
    return [name for name in stages if name in record.model_fields_set and name not in failed]


def judged(name: str, measured: Any) -> Any:
    """The record of this kind, from its measurements or from an earlier record."""
    kind, overrides = kind_named(name), Overrides(measured.settings)
    rules = [
        rule
        for rule in kind.rules_for(measured)
        if not rule.only_with or getattr(measured.settings, rule.only_with)
    ]
    rules = [*(kind.adapt(rule, measured) for rule in rules), *map(replayed, measured.own_rules)]
    findings = run_rules(rules, measured, overrides)
    unused = overrides.unused({rule.name for rule in rules})
    fields = {"findings": findings, "unused_acceptances": unused, **kind.judge(measured, findings)}
    return kind.record(**dict(measured) | fields)


def regated(record: Any, gate: Mapping[str, Any]) -> Any:
    """The record under other gate settings. With none that differ its findings stand, but never its gate."""
    given = Gate.parse(gate)
    if given.limit:
        given = given.model_copy(update={"limit": as_stored(given.limit, record.settings.limit)})
    settings = record.settings.changed(given)
    if dict(settings) == dict(record.settings):
        return _gated_by_findings(record)
    check_rule_names(settings, [said.rule for said in record.own_rules])
    if metrics := getattr(record, "metrics", None):
        settings.check_limits(metrics)
    changes: dict[str, Any] = {"settings": settings}
    if record.kind == "trace" and record.audit:  # The trace's own gate requires rules of either.
        changes["audit"] = regated(
            record.audit, {name: value for name, value in gate.items() if name != "require"}
        )
    return judged(record.kind, record.model_copy(update=changes))


def _gated_by_findings(record: Any) -> Any:
    kind = kind_named(record.kind)
    lacking = {rule.name: finding for rule in kind.rules_for(record) if (finding := unfounded(rule, record))}
    findings = (*(lacking.pop(finding.rule, finding) for finding in record.findings), *lacking.values())
    fields = kind.judge(record, findings)
    if findings == record.findings and all(
        fields[name] == getattr(record, name) for name in ("verdict", "passed")
    ):
        del fields["summary"]  # It holds, and an earlier release may have worded it otherwise.
    return record.model_copy(update=fields | {"findings": findings})
