"""Whether the model was fitted on the rows that it is scored on."""

from heldout.scripts.case import Case
from heldout.scripts.leaks.record import SeenRows
from heldout.scripts.places import place_of


def measure(case: Case) -> SeenRows:
    trials = case.evaluation.trials
    seen = [case.lineage.shared(t.train, t.test, t.train_target, t.actual) for t in trials]
    last = trials[-1]
    return SeenRows(
        model=type(last.model).__name__,
        place=place_of(last.source.line if last.source else case.evaluation.line),
        fitted_rows=last.train.rows,
        seen_rows=sum(int(rows.sum()) for rows in seen),
    )
