"""Which of the spans of time that did badly are worth telling."""

from collections.abc import Callable

from heldout.monitoring.record import Monitored, Outlook


def worth_telling(
    m: Monitored, is_bad: Callable[[Outlook], bool], size: Callable[[Outlook], float], margin: float
) -> list[Outlook]:
    """The latest first. A run stands for its periods, and the whole for all that are not worse by the `margin`."""
    whole, latest, periods = m.outlook, m.outlook_of_latest, m.outlook_by_period
    found = [each for each in reversed(periods) if is_bad(each)]
    if latest and is_bad(latest):
        found = [latest, *(each for each in found if each not in periods[-latest.periods :])]
    if whole and is_bad(whole):
        found = [*(each for each in found if size(each) >= size(whole) + margin), whole]
    return found
