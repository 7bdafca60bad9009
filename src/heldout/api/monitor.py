"""heldout.monitor"""

from typing import Any, Unpack

from heldout.api.boundary import discreet, guarded
from heldout.api.config import combine
from heldout.api.files import PathLike
from heldout.api.inputs import files_read
from heldout.api.keywords import MonitorKeywords
from heldout.api.own_parts import parts_of
from heldout.api.records import judged
from heldout.api.report import Report
from heldout.monitoring.job import run_monitor
from heldout.monitoring.settings import MonitorSettings


@guarded()
def monitor(
    reference: Any, new: Any, *, config: PathLike | None = None, **settings: Unpack[MonitorKeywords]
) -> Report:
    """Tell whether a model's score still holds on new rows, before their labels arrive.

    `reference` has labelled rows that the model was not trained on. `new` needs no labels, and any that it has are
    scored. Give the fitted `model`, or the `prediction` column that both tables have. `report.estimate` is the score
    to expect: an estimate, which cannot see a change in how the target follows from the inputs.

    >>> import heldout, numpy as np
    >>> x, noise = np.random.default_rng(0).uniform(-1, 1, (2, 2000))
    >>> reference = {"x": x, "y": x + noise * np.where(x > 0, 3, 1), "p": x}
    >>> new = {"x": x[x > 0], "p": x[x > 0]}
    >>> report = heldout.monitor(reference, new, target="y", prediction="p")
    >>> report.verdict, round(report.estimate.reference, 1), round(report.estimate.value, 1)
    ('fail', 1.3, 1.7)
    """
    chosen = combine(MonitorSettings, config, settings)
    parsed, given, rules = parts_of(MonitorSettings, chosen, settings, ["model"])
    with discreet(examples=parsed.examples):
        record = judged("monitor", run_monitor(reference, new, given, parsed))
        return Report(record, files_read(reference, config, {**chosen, "test": new}))._under(rules)
