"""The report of monitoring."""

from typing import TYPE_CHECKING

from heldout.monitoring.blocks import monitor_blocks
from heldout.monitoring.record import MonitorRecord
from heldout.monitoring.rules import RULES
from heldout.monitoring.settings import MonitorSettings
from heldout.monitoring.verdict import judge_monitoring
from heldout.reports.kind import Kind

if TYPE_CHECKING:
    from heldout.render.page import Page


def _page(record: MonitorRecord) -> "Page":
    from heldout.monitoring.page import monitor_page

    return monitor_page(record)


KIND = Kind(
    record=MonitorRecord,
    settings=MonitorSettings,
    rules=RULES,
    judge=judge_monitoring,
    blocks=monitor_blocks,
    page=_page,
)
