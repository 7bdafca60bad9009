"""heldout.trace"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from heldout.api.config import combine, read_config
from heldout.api.files import PathLike
from heldout.api.keywords import TraceKeywords
from heldout.api.kinds import check_rule_names
from heldout.schema.exceptions import HeldoutError
from heldout.scripts.settings import TraceSettings
from heldout.tracing.log import Log, Read
from heldout.tracing.running import Launch, run_script
from heldout.tracing.watching import watch

if TYPE_CHECKING:
    from heldout.api.report import Report
    from heldout.schema.audit import AuditRecord

# What a settings file says of the data and the job. The script decides the rest: its model, its split, its columns.
_FOR_AUDIT = {"time", "same", "close", "location", "categorical", "baseline", "slice", "expect", "repeats"}
_FOR_AUDIT |= {"cost", "miss_cost", "false_alarm_cost", "cost_unit", "volume"}


class Run:
    """What `heldout.trace` gives. Its `report` is there once the block has ended."""

    _report: "Report | None" = None

    @property
    def report(self) -> "Report":
        if self._report is None:
            raise HeldoutError(
                "The report is made when the block ends without an error. Read it after the block."
            )
        return self._report


@contextmanager
def trace(*, config: PathLike | None = None, **settings: Unpack[TraceKeywords]) -> Iterator[Run]:
    """Find leaks in the code of a block: in how it reads, splits, fits and scores. Then audit its model.

    The block gives the results that it gives untraced. `replay` needs a whole script, so only the command has it.

    >>> import heldout
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> cars = heldout.datasets.cars()
    >>> x, y = cars.select("weight", "horsepower"), cars["mpg"]
    >>> with heldout.trace(audit=False) as run:
    ...     score = DecisionTreeRegressor().fit(x, y).score(x[300:], y[300:])
    >>> [finding.rule for finding in run.report.findings if finding.is_alarm]
    ['trained-on-test']
    """
    parsed, run = _parsed(config, settings), Run()
    if settings.get("replay"):
        raise HeldoutError(
            "A block cannot be run again. Put it in a script, and run: heldout trace SCRIPT --replay"
        )
    name = Path(sys._getframe(2).f_code.co_filename).name
    with watch() as log:
        yield run
    run._report = _report(name, log, None, parsed.model_copy(update={"replay": False}), config)


def trace_script(
    script: Path, arguments: Sequence[str], config: Path | None, given: Mapping[str, Any]
) -> "Report":
    settings = _parsed(config, given)
    log, launch = run_script(script, arguments)
    return _report(str(script), log, launch, settings, config)


def _parsed(config: PathLike | None, given: Mapping[str, Any]) -> TraceSettings:
    settings = TraceSettings.parse(combine(TraceSettings, config, given))
    check_rule_names(settings)
    return settings


def _report(
    name: str, log: Log, launch: Launch | None, settings: TraceSettings, config: PathLike | None
) -> "Report":
    from heldout.api.boundary import discreet, guarded
    from heldout.api.records import judged
    from heldout.api.report import Report
    from heldout.scripts.job import measure_script

    stored = read_config(Path(config)) if config else {}
    audit = partial(_audit, **{name: stored[name] for name in _FOR_AUDIT & stored.keys()})
    with guarded(), discreet(examples=settings.examples):
        record = judged("trace", measure_script(name, log, launch, settings, audit))
    read = [event.path for event in log.of(Read) if event.path]
    return Report(record, [name, *read, *log.opened, *filter(None, [config])])


def _audit(data: Any, **settings: Any) -> "AuditRecord":
    from heldout.api.audit import audit
    from heldout.schema.audit import AuditRecord

    record = audit(data, **settings)._record
    assert isinstance(record, AuditRecord)
    return record
