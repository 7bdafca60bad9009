"""The report of a trace."""

from typing import TYPE_CHECKING

from heldout.reports.kind import Kind
from heldout.scripts.blocks import trace_blocks
from heldout.scripts.record import TraceRecord
from heldout.scripts.rules import RULES
from heldout.scripts.rules.verdict import judge_script
from heldout.scripts.settings import TraceSettings

if TYPE_CHECKING:
    from heldout.render.page import Page


def _page(record: TraceRecord) -> "Page":
    from heldout.scripts.page import trace_page

    return trace_page(record)


KIND = Kind(
    record=TraceRecord,
    settings=TraceSettings,
    rules=RULES,
    judge=judge_script,
    blocks=trace_blocks,
    page=_page,
)
