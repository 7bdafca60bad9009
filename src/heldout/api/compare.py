"""heldout.compare"""

from typing import Any

from heldout.api.audit import files_read
from heldout.api.config import combine, named
from heldout.api.files import PathLike
from heldout.api.kinds import check_rule_names
from heldout.api.records import judged
from heldout.api.report import Report
from heldout.jobs.compare import SIDES, run_comparison
from heldout.schema.settings import CompareSettings


def compare(data: Any, *, config: PathLike | None = None, **settings: Any) -> Report:
    """Decide whether `challenger` should replace `champion`, from their scores on the same rows.

    Each is a column of predictions, or anything that `model` takes in `audit`, whose other settings apply too.

    >>> import heldout
    >>> heldout.compare(heldout.datasets.cars(), target="mpg", champion="linear", challenger="boosting").decision
    'promote'
    """
    chosen = combine(CompareSettings, config, settings)
    parsed = CompareSettings.parse(named(chosen, *SIDES, "test"))
    may_import = [side for side in SIDES if parsed.trust_model or settings.get(side) is not None]
    check_rule_names(parsed)
    measured = run_comparison(data, chosen.get("test"), chosen, parsed, may_import=may_import)
    return Report(judged("compare", measured), files_read(data, config, chosen))
