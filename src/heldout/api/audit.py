"""heldout.audit"""

from typing import Any, Unpack

from heldout.api.boundary import discreet, guarded
from heldout.api.config import combine
from heldout.api.files import PathLike
from heldout.api.inputs import files_read
from heldout.api.keywords import AuditKeywords
from heldout.api.own_parts import parts_of
from heldout.api.records import judged
from heldout.api.report import Report
from heldout.jobs.audit import run_audit
from heldout.schema.settings import Settings


@guarded()
def audit(data: Any, *, config: PathLike | None = None, **settings: Unpack[AuditKeywords]) -> Report:
    """Tell whether a model's score can be believed, and what it is worth.

    `data` is a path, a pandas, Polars or PyArrow frame, or `(X, y)`. The settings are those of
    `heldout audit`, and override the ones in the TOML file `config`. Some also take Python objects: `model` an
    estimator or a function, `prediction` an array, `test` a frame or `(X, y)`, `split` a scikit-learn splitter,
    `metric` a function or a `Metric`, and `rules` functions of the report. Bad input raises `HeldoutError`.

    >>> import heldout
    >>> report = heldout.audit(heldout.datasets.cars(), target="mpg", time="model year", test_from=80)
    >>> round(report.metrics["rmse"].value, 2), round(report.metrics["rmse"].baseline, 2)
    (5.57, 12.44)
    """
    chosen = combine(Settings, config, settings)
    parsed, given, rules = parts_of(Settings, chosen, settings, ["model"])
    with discreet(examples=parsed.examples):
        measured, live = run_audit(data, given, parsed)
        return Report(judged("audit", measured), files_read(data, config, chosen), live)._under(rules)
