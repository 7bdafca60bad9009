from heldout.rules.contrast import contrast
from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.slices import Slice

# A slice's RMSE over that of the other rows: what it must be, and what it must be beyond doubt.
_MUCH_NOISIER = (1.8, 1.4)
# Less is enough in a slice so large that mending it would remove this share of the squared error.
_COSTLY, _NOISIER = 0.18, (1.35, 1.2)
_LARGE_BIAS = 0.5  # in RMSEs of the other rows


@rule(
    "wrong",
    needs=["slices"],
    reads=["error_growth", "baselines", "metrics"],
    quantity="share of the squared error that mending the slice would remove",
    threshold=0.05,
)
def weak_slice(m: Measurements, threshold: float) -> list[Outcome]:
    """The model does much worse on some kind of row.

    What: Rows that meet a condition on one or two columns have larger errors than the others, or errors that
    lean another way, beyond what chance gives over the whole search. It is a `warn` if mending the slice would
    remove a twentieth of the squared error, and its RMSE is 1.8 times that of the other rows or its bias differs
    from theirs by half their RMSE. In a slice that is worth 18% of the squared error, 1.35 times is enough.
    Milder slices are a `note`, as are errors that grow with the prediction.

    Why: An overall score averages over everyone. Those in a weak slice get a worse model than was reported,
    and a bias there is a pattern that the model could have learned.

    Example: Where smoker is yes and bmi ≥ 30, predictions are 7,000 too low on average.

    Remedy: For a bias, give the model the condition as an input, or use one that learns interactions. For
    scatter, find an input that explains those rows, or quote a wider range for them.
    """
    if m.is_exact:
        return [Outcome("pass", "The predictions are exact, but for rounding.")]
    outcomes = [_outcome(m, slice_, threshold) for slice_ in m.slices]
    if (growth := m.error_growth) and growth.grows:
        summary = (
            f"Errors grow with the prediction: they scatter by {m.amount(growth.small_spread)} in the fifth of "
            f"rows with the smallest predictions, and by {m.amount(growth.large_spread)} in the fifth with the largest."
        )
        remedy = "Quote errors relative to the prediction, or model the logarithm of the target."
        outcomes.insert(0, Outcome("note", summary, remedy=remedy))
    return outcomes or [
        Outcome("pass", "No condition on one or two columns marks rows with clearly worse errors.")
    ]


def _outcome(m: Measurements, s: Slice, threshold: float) -> Outcome:
    rmse, bias = s.rmse_estimate, s.bias_estimate
    assert rmse
    assert bias
    assert s.other_rmse is not None
    if s.weak_by == "bias":
        is_large = abs(bias.value - (s.other_bias or 0)) >= _LARGE_BIAS * s.other_rmse
        side = "low" if bias.value > 0 else "high"
        what = f"predictions are {m.amount(abs(bias.value))} too {side} on average"
        gist = f"it aims too {side} where {s.label}"
        remedy = f"Give the model '{s.label}' as an input, or use a model that learns interactions."
    else:
        times, surely = _NOISIER if (s.excess_share or 0) >= _COSTLY else _MUCH_NOISIER
        is_large = (
            rmse.value >= times * s.other_rmse
            and (rmse.low or 0) >= surely * s.other_rmse
            and (s.spread_ratio or 0) >= surely
        )
        what = contrast(m, rmse, s.other_rmse, s.score, s.other_score)
        gist = f"it does much worse where {s.label}"
        remedy = f"Find an input that explains the rows where {s.label}, or quote a wider range for them."
    # A number is often dropped because it comes with the answer, and then errors lean along it for any model.
    is_hindsight = s.weak_by == "bias" and any(
        name in m.settings.drop and m.data.columns[name].type == "number" for name in s.columns
    )
    return Outcome(
        "warn" if is_large and not is_hindsight and (s.excess_share or 0) >= threshold else "note",
        f"Where {s.label}, {what}: {words.count(s.rows, 'row')}, {words.percent(s.row_share)} of the test, "
        f"with {words.percent(s.error_share or 0)} of the squared error.",
        columns=s.columns,
        observed=s.excess_share,
        gist=gist,
        remedy=remedy,
        # A stretch of time that goes wrong is what drift looks like. Other slices stand on their own.
        because=["drift"] if m.settings.time in s.columns else [],
    )
