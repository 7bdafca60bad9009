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
from heldout.tasks import TASK_RULES, TASKS, in_own_terms, is_of_task

if TYPE_CHECKING:
    from heldout.render.page import Page


def _judge(m: Measurements, findings: Sequence[Finding]) -> dict[str, Any]:
    return judge_audit(m, findings) | {"r2_explanation": TASKS[m.task]().explain_score(m)}


def _page(record: AuditRecord) -> "Page":
    from heldout.render.audit_page import audit_page

    task = TASKS[record.task]()
    return audit_page(record, task.exhibits(record), task.single_predictions(record))


KIND = Kind(
    record=AuditRecord,
    settings=Settings,
    rules=(*TASK_RULES, over_limit),
    judge=_judge,
    blocks=lambda record: audit_blocks(record, TASKS[record.task]().blocks(record)),
    page=_page,
    upgrade=upgrade_audit,
    applies=is_of_task,
    adapt=lambda rule, measured: told_of_sample(in_own_terms(rule, measured), measured),
)
