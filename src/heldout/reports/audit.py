"""The report of an audit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from heldout.render.audit_blocks import audit_blocks
from heldout.reports.kind import Kind
from heldout.reports.upgrades import upgrade_audit
from heldout.rules.audit_verdict import judge_audit
from heldout.rules.good.over_limit import over_limit
from heldout.rules.of_sample import told_of_sample
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.findings import Finding
from heldout.schema.settings import Settings
from heldout.tasks import choose_task

if TYPE_CHECKING:
    from heldout.render.page import Page


def _judge(m: Measurements, findings: Sequence[Finding]) -> dict[str, Any]:
    return judge_audit(m, findings) | {"r2_explanation": choose_task().explain_score(m)}


def _page(record: AuditRecord) -> "Page":
    from heldout.render.audit_page import audit_page

    return audit_page(record, choose_task().charts(record))


KIND = Kind(
    record=AuditRecord,
    settings=Settings,
    rules=(*choose_task().rules, over_limit),
    judge=_judge,
    blocks=audit_blocks,
    page=_page,
    upgrade=upgrade_audit,
    adapt=told_of_sample,
)
