"""The script's model and rows, as the ordinary audit takes them."""

from collections.abc import Callable

from heldout.schema.audit import AuditRecord
from heldout.schema.exceptions import CannotMeasureError, HeldoutError
from heldout.scripts.case import Case
from heldout.scripts.handoff.ways import ways_to_audit

_PASSED_ON = {"accept", "threshold", "limit", "task", "positive", "unit", "title", "seed", "examples"}


def hand_off(case: Case, audit: Callable[..., AuditRecord]) -> AuditRecord:
    """The first way that the audit can follow."""
    if not case.settings.audit:
        raise CannotMeasureError("`audit` is off.")
    task = "classification" if case.evaluation.is_classification else "regression"
    chosen = case.settings.model_dump(include=_PASSED_ON, exclude_unset=True)
    reason = ""
    for data, settings, notes in ways_to_audit(case):
        try:
            record = audit(data, **{"task": task} | settings | chosen)
        except HeldoutError as error:
            reason = reason or str(error)
            continue
        if "model" not in record.broken:
            model = record.model.model_copy(update={"notes": (*notes, *record.model.notes)})
            return record.model_copy(update={"model": model})
        reason = reason or record.broken["model"]
    raise CannotMeasureError(f"The script's rows could not be audited. {reason}")
