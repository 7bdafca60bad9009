"""The short form of a gap study, for the terminal and Markdown."""

from heldout.contamination.gap.record import GapRecord, ModelGap
from heldout.render.blocks import Banner, Block, Bullets, Findings, Grid, checks, paragraphs, section
from heldout.schema import words

_ROWS = 12


def gap_blocks(record: GapRecord) -> list[Block]:
    rest = len(record.models) - _ROWS
    more = paragraphs(f"{words.count(rest, 'more model')} in the JSON and the page." if rest > 0 else None)
    return [
        Banner(record.verdict, record.summary, subject(record)),
        Findings(record.told()),
        *paragraphs(*sentences(record), correlation_sentence(record)),
        *section("Drops, in points", [model_grid(record, _ROWS), *more]),
        *section("Families", family_grid(record)),
        *checks(record),
        *section("How it was done", [Bullets(record.notes)] if record.notes else []),
    ]


def subject(record: GapRecord) -> tuple[str]:
    return (f"{record.source} · {words.count(len(record.models), 'model')} · public against fresh questions",)


def sentences(record: GapRecord) -> list[str]:
    common = "Without three models or more, that cannot be told from having seen the questions."
    if record.common_drop is not None:
        common = f"The typical model here drops by {words.points(record.common_drop)}."
    found = [f"A harder fresh set lowers every model. {common}"]
    if record.smallest_drop is not None:
        found.append(
            f"Sets of this size reliably show a drop of {words.points(record.smallest_drop)} or more."
        )
    return found


def correlation_sentence(record: GapRecord) -> str | None:
    found = record.correlation
    if found is None:
        has_some = any(model.loglikelihood is not None for model in record.models)
        return (
            "A rank correlation needs five models that differ in log-likelihood and in drop."
            if has_some
            else None
        )
    return (
        f"Over {found.models} models, the rank correlation between the log-likelihood of the public set and the "
        f"drop is {found.spearman:.3f} ({found.low:.2f} to {found.high:.2f}; p = {found.p_value:.2g})."
    )


def model_grid(record: GapRecord, most: int) -> Grid:
    rows = [_cells(record, model) for model in record.models[:most]]
    header = [name for name, cell in rows[0].items() if cell is not None]
    marked = [at for at, model in enumerate(record.models[:most]) if model.flagged]
    return Grid(header, [[row[name] or "" for name in header] for row in rows], marked=marked)


def _cells(record: GapRecord, model: ModelGap) -> dict[str, str | None]:
    def in_points(share: float | None) -> str | None:
        return None if share is None else f"{100 * share:z.1f}"

    against_median = None if record.common_drop is None else model.drop - record.common_drop
    return {
        "Model": model.model,
        "Public": in_points(model.public),
        "Fresh": in_points(model.fresh),
        "Drop": in_points(model.drop),
        "Interval": None if model.low is None else f"{in_points(model.low)} to {in_points(model.high)}",
        "Over the common": in_points(model.excess.value if model.excess else against_median),
    }


def family_grid(record: GapRecord) -> list[Block]:
    rows = [
        [family.family, str(family.models), f"{100 * family.drop:z.1f}"]
        for family in record.families
        if family.models > 1
    ]
    return [Grid(["Family", "Models", "Mean drop"], rows)] if rows else []
