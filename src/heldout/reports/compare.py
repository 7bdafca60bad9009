"""The report of a comparison."""

from typing import TYPE_CHECKING

from heldout.render.compare_blocks import compare_blocks
from heldout.reports.kind import Kind
from heldout.reports.upgrades import upgrade_audit
from heldout.rules.compare_verdict import judge_comparison
from heldout.rules.good.over_limit import over_limit
from heldout.rules.honest.unproven_gain import unproven_gain
from heldout.rules.wrong.worse_slice import worse_slice
from heldout.schema.compare import CompareRecord
from heldout.schema.settings import CompareSettings
from heldout.tasks import TASK_RULES, in_own_terms, is_of_task

if TYPE_CHECKING:
    from heldout.render.page import Page


def _page(record: CompareRecord) -> "Page":
    from heldout.render.compare_page import compare_page

    return compare_page(record)


KIND = Kind(
    record=CompareRecord,
    settings=CompareSettings,
    rules=(
        *(rule for rule in TASK_RULES if rule.question == "honest"),
        unproven_gain,
        worse_slice,
        over_limit,
    ),
    judge=judge_comparison,
    blocks=compare_blocks,
    page=_page,
    upgrade=upgrade_audit,
    applies=is_of_task,
    adapt=in_own_terms,
)
