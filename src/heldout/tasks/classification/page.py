"""A classifier's own figures, on the page."""

from collections.abc import Mapping, Sequence

from heldout.render.questions import Exhibit
from heldout.schema.audit import AuditRecord
from heldout.schema.findings import Question


def class_exhibits(record: AuditRecord) -> Mapping[Question, Sequence[Exhibit]]:
    return {}
