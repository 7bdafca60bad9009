"""A classifier's own figures, on the page."""

from collections.abc import Mapping, Sequence

from heldout.render.blocks import Grid, Paragraph
from heldout.render.page import folded
from heldout.render.questions import Exhibit, charted, exhibits
from heldout.schema.audit import AuditRecord
from heldout.schema.findings import Question
from heldout.tasks.classification import charts, text

_EXAMPLE_COLUMNS = 4
_ROWS = 8


def class_exhibits(record: AuditRecord) -> Mapping[Question, Sequence[Exhibit]]:
    cost_chart = None if text.is_withheld(record, "costly-cutoff") else charts.cost_chart(record)
    wrong = [
        *_confusion(record),
        *charted(charts.roc_chart(record), charts.precision_chart(record), charts.reliability_chart(record)),
        *charted(cost_chart),
        *exhibits(["costly-cutoff"], text.price_grid(record, is_wide=True)),
    ]
    rows, doubts = _surest_misses(record), record.doubtful_labels
    if text.doubted_rows(record):
        return {"good": exhibits(["doubtful-labels"], *rows), "wrong": wrong}
    if doubts and doubts.is_own:
        wrong += exhibits([], *folded("The mistakes that it was surest of", rows))
    return {"wrong": wrong}


def _confusion(record: AuditRecord) -> list[Exhibit]:
    found = record.confusion
    if found is None:
        return []
    parts = exhibits([], Paragraph(text.confusion_sentence(record, found)))
    if len(found.by_class) <= text.MOST_IN_A_MATRIX:
        return parts + exhibits([], text.matrix_grid(record, found))
    every = [text.class_grid("Class", found.by_class)] if len(found.by_class) > _ROWS else []
    return parts + exhibits(
        [], *text.many_class_grids(found, _ROWS), *folded(f"All {len(found.by_class)} classes", every)
    )


def _surest_misses(record: AuditRecord) -> list[Grid]:
    if not (worst := record.doubtful_labels.worst if record.doubtful_labels else ()):
        return []
    columns = list(worst[0].values)[:_EXAMPLE_COLUMNS]
    rows = [[*text.doubt_figures(row), *(row.values[name] for name in columns)] for row in worst]
    return [Grid(["", *text.DOUBT_HEADER, *columns], rows, 3)]
