"""A forecast's scores part by part, in an audit or a comparison."""

from collections.abc import Sequence

from heldout.render.blocks import Block, Grid
from heldout.schema.audit import Measurements
from heldout.schema.forecast import PartScore


def backtest_grids(m: Measurements, rival: str, most: int) -> list[Block]:
    """Each has at most so many rows, spread over the folds and the steps."""
    if (found := m.backtest) is None:
        return []
    is_by_origin = m.settings.origin and m.split.kind in {"origins", "none"}
    worst = found.by_series[:most]
    series = (
        "Series, the worst first"
        if len(worst) == found.series
        else f"The {len(worst)} worst of {found.series:,} series"
    )
    tables = {
        "Origin" if is_by_origin else "Fold": _spread(found.by_fold, most),
        "Steps ahead": _spread(found.by_step, max(most, 8)),
        series: worst if found.series > 1 else (),
    }
    return [_grid(m, title, parts, rival) for title, parts in tables.items() if parts]


def _spread(parts: Sequence[PartScore], most: int) -> Sequence[PartScore]:
    return parts if len(parts) <= most else [parts[at * (len(parts) - 1) // (most - 1)] for at in range(most)]


def _grid(m: Measurements, title: str, parts: Sequence[PartScore], rival: str) -> Grid:
    def shown(metric: str, value: float | None) -> str:
        return "" if value is None else m.metrics[metric].shown(value)

    own = m.settings.metric
    besides = [name for name in ("wape", "mase") if name != own]
    rows = [
        [
            *(part.label, f"{part.rows:,}", shown(own, part.score), shown(own, part.rival) + _where(part)),
            *(shown(name, getattr(part, name)) for name in besides),
        ]
        for part in parts
    ]
    return Grid([title, "Rows", m.metric_label, rival, *(m.metrics[name].label for name in besides)], rows)


def _where(part: PartScore) -> str:
    return f" (in {part.rival_rows:,})" * (part.rival is not None and part.rival_rows < part.rows)
