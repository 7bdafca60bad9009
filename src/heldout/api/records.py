"""Each kind of record: how it is read, judged again and laid out."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pydantic import ValidationError

from heldout.contamination.gap.blocks import gap_blocks
from heldout.contamination.gap.record import GapRecord
from heldout.contamination.gap.rules.verdict import judge_gaps
from heldout.contamination.overlap.blocks import overlap_blocks
from heldout.contamination.overlap.record import OverlapRecord
from heldout.contamination.overlap.rules.verdict import judge_overlaps
from heldout.render.audit_blocks import audit_blocks
from heldout.render.blocks import Block
from heldout.render.compare_blocks import compare_blocks
from heldout.rules.audit_verdict import judge_audit
from heldout.rules.compare_verdict import judge_comparison
from heldout.rules.gate import check_rule_names
from heldout.schema.audit import AuditRecord
from heldout.schema.compare import CompareRecord
from heldout.schema.exceptions import HeldoutError
from heldout.schema.gate import Gate

if TYPE_CHECKING:
    from heldout.render.page import Page

AnyRecord = AuditRecord | CompareRecord | GapRecord | OverlapRecord
_BY_KIND: dict[str, type[AnyRecord]] = {
    kind.model_fields["kind"].default: kind for kind in get_args(AnyRecord)
}


def read(path: Path) -> AnyRecord:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise HeldoutError(f"Could not read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise HeldoutError(f"{path} is not a JSON report ({error}). Save one with --json.") from None
    if not isinstance(stored, dict) or "format" not in stored:
        raise HeldoutError(f"{path} is not a heldout report. Save one with --json.")
    kind = _BY_KIND.get(str(stored.get("kind", "audit")))
    if stored["format"] != 1 or kind is None:
        raise HeldoutError(f"{path} is of a format or kind that this heldout does not know. Upgrade it.")
    try:
        return kind.model_validate(stored)
    except ValidationError as error:
        first = error.errors()[0]
        raise HeldoutError(
            f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."
        ) from None


def regated(record: AnyRecord, gate: Mapping[str, Any]) -> AnyRecord:
    """The record under other gate settings. With none that differ, its stored findings stand."""
    settings = record.settings.changed(Gate.parse(gate))
    if dict(settings) == dict(record.settings):
        return record
    check_rule_names(settings)
    match changed := record.model_copy(update={"settings": settings}):
        case AuditRecord():
            return judge_audit(changed)
        case CompareRecord():
            return judge_comparison(changed)
        case GapRecord():
            return judge_gaps(changed)
        case OverlapRecord():
            return judge_overlaps(changed)


def blocks(record: AnyRecord) -> list[Block]:
    match record:
        case AuditRecord():
            return audit_blocks(record)
        case CompareRecord():
            return compare_blocks(record)
        case GapRecord():
            return gap_blocks(record)
        case OverlapRecord():
            return overlap_blocks(record)


def page(record: AnyRecord) -> "Page":
    # Pages bring matplotlib with them.
    from heldout.contamination.gap.page import gap_page
    from heldout.contamination.overlap.page import overlap_page
    from heldout.render.audit_page import audit_page
    from heldout.render.compare_page import compare_page

    match record:
        case AuditRecord():
            return audit_page(record)
        case CompareRecord():
            return compare_page(record)
        case GapRecord():
            return gap_page(record)
        case OverlapRecord():
            return overlap_page(record)
