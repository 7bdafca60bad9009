"""The report of a gap."""

from typing import TYPE_CHECKING

from heldout.contamination.gap.blocks import gap_blocks
from heldout.contamination.gap.record import GapRecord, GapSettings
from heldout.contamination.gap.rules.fresh_set_drop import fresh_set_drop
from heldout.contamination.gap.rules.verdict import judge_gaps
from heldout.reports.kind import Kind

if TYPE_CHECKING:
    from heldout.render.page import Page


def _page(record: GapRecord) -> "Page":
    from heldout.contamination.gap.page import gap_page

    return gap_page(record)


KIND = Kind(
    record=GapRecord,
    settings=GapSettings,
    rules=(fresh_set_drop,),
    judge=judge_gaps,
    blocks=gap_blocks,
    page=_page,
)
