"""Why R² can look poor for a good model."""

from heldout.schema.audit import Measurements

_LOW_R2 = 0.5


def explain_r2(m: Measurements) -> str | None:
    """R² looks poor when the test mean has moved, though the model may be far ahead of any real rival."""
    r2, rmse, baseline, flat = m.metrics.get("r2"), m.metrics.get("rmse"), m.baseline, m.flat_line
    if (
        not (r2 and rmse and baseline and flat)
        or r2.value is None
        or rmse.value is None
        or flat.constant is None
    ):
        return None
    if m.settings.quantile or r2.value >= _LOW_R2 or rmse.value >= baseline.rmse:
        return None
    opening = (
        f"R² is only {r2.value:.2f} because it compares the model (RMSE {m.amount(rmse.value)}) with a flat "
        f"line at the test rows' own mean, {m.amount(flat.constant)} (RMSE {m.amount(flat.rmse)})."
    )
    if baseline.rmse < 1.1 * flat.rmse:
        return f"{opening} Most of the variation from row to row is not explained."
    return (
        f"{opening} Nobody knew that mean in advance. The real alternative, {baseline.label}, "
        f"has an RMSE of {m.amount(baseline.rmse)}."
    )
