"""The report of an overlap search."""

from typing import TYPE_CHECKING

from heldout.contamination.overlap.blocks import overlap_blocks
from heldout.contamination.overlap.record import OverlapRecord, OverlapSettings
from heldout.contamination.overlap.rules.copied_items import copied_items
from heldout.contamination.overlap.rules.rephrased_items import rephrased_items
from heldout.contamination.overlap.rules.seen_items_score_higher import seen_items_score_higher
from heldout.contamination.overlap.rules.shared_runs import shared_runs
from heldout.contamination.overlap.rules.short_items import short_items
from heldout.contamination.overlap.rules.verdict import judge_overlaps
from heldout.reports.kind import Kind

if TYPE_CHECKING:
    from heldout.render.page import Page


def _page(record: OverlapRecord) -> "Page":
    from heldout.contamination.overlap.page import overlap_page

    return overlap_page(record)


KIND = Kind(
    record=OverlapRecord,
    settings=OverlapSettings,
    rules=(copied_items, shared_runs, rephrased_items, short_items, seen_items_score_higher),
    judge=judge_overlaps,
    blocks=overlap_blocks,
    page=_page,
)
