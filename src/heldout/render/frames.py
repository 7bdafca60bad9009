"""A record's lists as Polars frames."""

from typing import Any

import polars as pl

from heldout.schema.findings import Judgement


def frames(record: Judgement) -> dict[str, pl.DataFrame]:
    """Each field that lists records, or maps names to them, under the field's name."""
    fields = record.model_dump(mode="json")
    fields["worst"] = (fields.get("errors") or fields.get("doubtful_labels") or {}).get("worst")
    fields |= {name: (fields.get("confusion") or {}).get(name) for name in ("by_class", "mix_ups")}
    fields |= {name: (fields.get("backtest") or {}).get(name) for name in ("by_fold", "by_step", "by_series")}
    found = {name: _rows(value) for name, value in fields.items()}
    # Not strict, since a pair of text and truth value has no one type.
    return {
        name: pl.json_normalize(rows, infer_schema_length=None, strict=False)
        for name, rows in found.items()
        if rows
    }


def _rows(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, dict) and all(isinstance(item, dict) for item in value.values()):
        return [{"name": name, **item} for name, item in value.items()]
    return value if isinstance(value, list) and all(isinstance(item, dict) for item in value) else []
