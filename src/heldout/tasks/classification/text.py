"""A classifier's own figures, in words and tables."""

from collections.abc import Mapping, Sequence

from heldout.render.blocks import Block, Grid, paragraphs
from heldout.schema import words
from heldout.schema.audit import AuditRecord, Measurements
from heldout.schema.base import Estimate
from heldout.schema.confusion import ClassResult, Confusion
from heldout.schema.cutoff import Prices
from heldout.schema.doubtful import DoubtfulRow
from heldout.schema.findings import Question
from heldout.tasks.classification.wording import on_folds, per_volume, rows_of, sentence

MOST_IN_A_MATRIX = 5  # classes
_ROWS = 5


def single_predictions(m: Measurements) -> str | None:
    found = m.confusion
    if found is None:
        return None
    if m.positive is not None:
        yes, no = found.sides(m.positive)
        return (
            f"Of {rows_of(m, yes.name, yes.rows)}, it finds {yes.found:,} and misses {yes.rows - yes.found:,}; "
            f"of {words.count(no.rows, 'other')}, it wrongly flags {no.rows - no.found:,}."
        )
    right, weakest = sum(each.found for each in found.by_class), found.weakest_first[0]
    said = f"It names the right class in {right:,} of {words.count(found.rows, 'row')}"
    if weakest.found == weakest.rows:
        return f"{said}."
    return f"{said}, and does worst where {m.target} is {weakest.name}: it finds {weakest.found:,} of {weakest.rows:,}."


def class_blocks(record: AuditRecord) -> Mapping[Question, Sequence[Block]]:
    wrong: list[Block] = []
    if found := record.confusion:
        wrong += paragraphs(confusion_sentence(record, found))
        wrong += [matrix_grid(record, found)] if len(found.by_class) <= MOST_IN_A_MATRIX else []
        wrong += many_class_grids(found, _ROWS) if len(found.by_class) > MOST_IN_A_MATRIX else []
    wrong += filter(None, [price_grid(record)])
    doubted = [doubt_figures(row) for row in doubted_rows(record)[:_ROWS]]
    return {"good": [Grid(["Labels to check", *DOUBT_HEADER], doubted, 3)] if doubted else [], "wrong": wrong}


def confusion_sentence(m: Measurements, found: Confusion) -> str:
    cutoff = "" if found.cutoff is None else f"It flags a row at {words.exact(found.cutoff)} or above. "
    weights = " Counts are of rows, and percentages are weighted." * bool(m.settings.weight)
    return f"{cutoff}{single_predictions(m)}{weights}"


def matrix_grid(m: Measurements, found: Confusion) -> Grid:
    """Of two classes, the positive one is first."""
    order = sorted(range(len(found.by_class)), key=lambda at: found.by_class[at].name != m.positive)
    classes = [found.by_class[at] for at in order]
    rows = [
        [f"Is {each.name}", *(f"{found.counts[at][other]:,}" for other in order), _share(each.recall)]
        for at, each in zip(order, classes, strict=True)
    ]
    rows.append(["Rightly called", *(_share(each.precision) for each in classes), ""])
    return Grid(["", *(f"Called {each.name}" for each in classes), "Found"], rows, is_small=True)


def many_class_grids(found: Confusion, most: int) -> list[Grid]:
    weakest = found.weakest_first[:most]
    mix_ups = [[each.actual, each.predicted, f"{each.rows:,}"] for each in found.mix_ups[:most]]
    return [
        class_grid("Weakest classes" if len(weakest) < len(found.by_class) else "Class", weakest),
        *([Grid(["Commonest mix-ups", "Taken for", "Rows"], mix_ups, 2, is_small=True)] if mix_ups else []),
    ]


def class_grid(title: str, classes: Sequence[ClassResult]) -> Grid:
    rows = [[each.name, f"{each.rows:,}", _share(each.recall), _share(each.precision)] for each in classes]
    return Grid([title, "Rows", "Found (recall)", "Rightly called (precision)"], rows, is_small=True)


def _share(share: float | None) -> str:
    return "–" if share is None else words.percent(share)


def price_grid(record: AuditRecord, *, is_wide: bool = False) -> Grid | None:
    """A wide one gives intervals their own columns. It takes a page's whole width, and becomes cards on a phone."""
    found, volume = record.cutoff, record.settings.volume
    if found is None:
        return None
    ways = {
        "at_used": "The model's labels"
        if found.used is None
        else f"Cutoff in use, {words.exact(found.used)}",
        "at_best": f"Best cutoff, {words.exact(found.best or 0)}",
        "everyone": "Acting on everyone",
        "no_one": "Acting on no one",
    }
    if found.best is None or is_withheld(record, "costly-cutoff"):
        del ways["at_best"]

    def cells(prices: Prices, way: str) -> list[str]:
        cost = Estimate(**{name: end and end * volume for name, end in getattr(prices, way)})
        amount, span = words.amount(cost.value, record.settings.cost_unit), words.span(cost)
        return [amount, span] if is_wide else [amount + f" ({span})" * bool(span)]

    columns = {f"On {words.count(found.on_test.rows, 'test row')}": found.on_test}
    columns |= {sentence(on_folds(found.on_folds.rows)): found.on_folds} if found.on_folds else {}
    header = [name for column in columns for name in [column, *["95% interval"] * is_wide]]
    rows = [
        [name, *(c for prices in columns.values() for c in cells(prices, way))] for way, name in ways.items()
    ]
    return Grid([f"Cost {per_volume(record)}", *header], rows, is_small=not is_wide)


def is_withheld(record: AuditRecord, rule: str) -> bool:
    return any(finding.rule == rule and finding.is_withheld for finding in record.findings)


DOUBT_HEADER = ("Label", "Likeliest", "How sure")


def doubted_rows(record: AuditRecord) -> Sequence[DoubtfulRow]:
    """None unless the labels are in doubt."""
    is_told = any(finding.rule == "doubtful-labels" and finding.is_shown for finding in record.findings)
    return record.doubtful_labels.worst if record.doubtful_labels and is_told else ()


def doubt_figures(row: DoubtfulRow) -> list[str]:
    return [row.place, row.label, row.likeliest, words.percent(row.probability)]
