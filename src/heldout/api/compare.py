"""heldout.compare"""

from typing import Any, Unpack

from heldout.api.boundary import discreet, guarded
from heldout.api.config import combine
from heldout.api.files import PathLike
from heldout.api.inputs import files_read
from heldout.api.keywords import CompareKeywords
from heldout.api.own_parts import parts_of
from heldout.api.records import judged
from heldout.api.report import Report
from heldout.jobs.compare import SIDES, run_comparison
from heldout.schema.settings import CompareSettings


@guarded()
def compare(data: Any, *, config: PathLike | None = None, **settings: Unpack[CompareKeywords]) -> Report:
    """Decide whether `challenger` should replace `champion`, from their scores on the same rows.

    Each is a column or an array of predictions, or anything that `model` takes in `audit`, whose other
    settings apply too. `report.decision` is `promote` or `keep`, and `report.difference` is the challenger's
    score minus the champion's, with its interval.

    Here boosting wins on a random split, but not surely on later cars:

    >>> import heldout
    >>> heldout.compare(heldout.datasets.cars(), target="mpg", champion="linear", challenger="boosting").decision
    'keep'
    """
    chosen = combine(CompareSettings, config, settings)
    parsed, given, rules = parts_of(CompareSettings, chosen, settings, SIDES)
    with discreet(examples=parsed.examples):
        measured, live = run_comparison(data, given, parsed)
        return Report(judged("compare", measured), files_read(data, config, chosen), live)._under(rules)
