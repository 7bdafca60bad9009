"""A classifier's own figures, in words and tables."""

from collections.abc import Mapping, Sequence

from heldout.render.blocks import Block
from heldout.schema.audit import AuditRecord
from heldout.schema.findings import Question


def single_predictions(record: AuditRecord) -> str | None:
    return None


def class_blocks(record: AuditRecord) -> Mapping[Question, Sequence[Block]]:
    return {}
