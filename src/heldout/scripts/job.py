"""From the log of a script to its measurements."""

from collections.abc import Callable
from typing import Any

from heldout.jobs.stages import run_measures
from heldout.jobs.versions import versions
from heldout.schema.audit import AuditRecord
from heldout.schema.exceptions import CannotMeasureError
from heldout.scripts.case import Case
from heldout.scripts.handoff import hand_off
from heldout.scripts.leaks import measure_early_steps, measure_resampling, measure_seen_rows
from heldout.scripts.places import place_of
from heldout.scripts.record import Traced
from heldout.scripts.replay import measure_replay
from heldout.scripts.rows import Lineage
from heldout.scripts.score import ScriptScore
from heldout.scripts.scoring import find_evaluation
from heldout.scripts.settings import TraceSettings
from heldout.scripts.tuning import measure_tuning
from heldout.tracing.hooks.scores import SUMMARIES
from heldout.tracing.log import Log
from heldout.tracing.running import Launch

_MEASURES: dict[str, Callable[[Case], Any]] = {
    "seen_rows": measure_seen_rows,
    "early_steps": measure_early_steps,
    "resampling": measure_resampling,
    "tuning": measure_tuning,
    "replay": measure_replay,
}


def measure_script(
    name: str, log: Log, launch: Launch | None, settings: TraceSettings, audit: Callable[..., AuditRecord]
) -> Traced:
    """`audit` takes what `heldout.audit` does."""
    known: dict[str, Any] = {
        "settings": settings,
        "script": name,
        "arguments": launch.arguments if launch else (),
        "notes": tuple(dict.fromkeys(log.faults)),
        "versions": versions(),
    }
    lineage = Lineage(log, settings.target)
    try:
        case = Case(settings, log, lineage, find_evaluation(log, lineage), launch)
    except CannotMeasureError as reason:
        return Traced(**known, skipped=dict.fromkeys([*_MEASURES, "score", "audit"], str(reason)))
    measures = {**_MEASURES, "audit": lambda case: hand_off(case, audit)}
    return Traced(**known, score=_score(case), **run_measures(measures, case))


def _score(case: Case) -> ScriptScore:
    found = case.evaluation
    return ScriptScore(
        metric=SUMMARIES.get(found.metric, found.metric),
        reported=found.reported,
        higher_is_better=found.higher_is_better,
        place=place_of(found.line),
        train_rows=found.trials[-1].train.rows,
        test_rows=sum(trial.test.rows for trial in found.trials),
        folds=len(found.trials),
        is_own_metric=found.is_own_metric,
    )
