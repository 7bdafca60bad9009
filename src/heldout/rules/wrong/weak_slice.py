from heldout.rules.contrast import contrast
from heldout.rules.on_folds import confirmed
from heldout.rules.rule import Outcome, rule
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.slices import WORTH_MENDING, Claim, Slice

_SETTLED = 0.9
_RATE = {"low": "seldom", "high": "often"}


@rule(
    "wrong",
    needs=["slices"],
    reads=["error_growth", "baselines", "metrics", "confirmation"],
    quantity="share of the squared error that mending the slice would remove",
    threshold=WORTH_MENDING,
    withheld_by=FLATTERED_TEST,
)
def weak_slice(m: Measurements, threshold: float) -> list[Outcome]:
    """The model does much worse on some kind of row.

    What: Rows that meet a condition on one or two columns have larger errors than the others, or errors that
    lean another way, beyond what chance gives over the whole search. It is a `warn` if mending the slice would
    remove a twentieth of the squared error, and its RMSE is 1.8 times that of the other rows or its bias differs
    from theirs by half their RMSE. In a slice that is worth 18% of the squared error, 1.35 times is enough.
    Milder slices are a `note`, as are errors that grow with the prediction. On a small table, so is a slice
    that falls short of these sizes on repeated folds.

    In a forecast, each error is first set against how much its own series moves, so that a busy series is not weak
    for being busy.

    A classifier's slice is weak where it is worse than its own probabilities claim: a class is more or less
    common than it says, or its likeliest class is wrong more often. Rows that it rightly calls uncertain are not.
    It is a `warn` if the slice is worth a twentieth of the Brier score, and the gap is half the square root of the
    other rows' Brier score: 20 points at 0.16. With labels or scores, a slice that is called wrongly more often
    is a `note`, and a `warn` only if its labels are surely worse than chance.

    Why: An overall score averages over everyone. Those in a weak slice get a worse model than was reported,
    and a bias there is a pattern that the model could have learned.

    Example: Where smoker is yes and bmi ≥ 30, predictions are 7,000 too low on average.

    Remedy: For a bias, give the model the condition as an input, or use one that learns interactions. For
    scatter, find an input that explains those rows, or quote a wider range for them.
    """
    if m.is_exact:
        return [Outcome("pass", "The predictions are exact, but for rounding.")]
    outcomes = [_outcome(m, slice_, threshold) for slice_ in m.slices]
    if m.confirmation:
        pairs = zip(outcomes, m.slices, m.confirmation.slices, strict=True)
        outcomes = [_on_folds(m, *each, threshold) for each in pairs]
    if (growth := m.error_growth) and growth.grows and not m.settings.series:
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
    if s.weak_by == "bias":
        leaning = (
            f"predicts class {s.claim.of_class} too {_RATE[_side(s)]}" if s.claim else f"aims too {_side(s)}"
        )
        gist = f"it {leaning} where {s.label}"
        remedy = f"Give the model '{s.label}' as an input, or use a model that learns interactions."
    elif s.claim:
        gist = f"it is {'often' if s.claim.claimed is None else 'confidently'} wrong where {s.label}"
        remedy = f"Check the labels where {s.label}. If they are right, try a model that learns interactions."
    else:
        gist = f"it does much worse where {s.label}"
        remedy = f"Find an input that explains the rows where {s.label}, or quote a wider range for them."
    return Outcome(
        "warn" if s.matters(threshold) and not (_is_hindsight(m, s) or _is_ranged(m, s)) else "note",
        f"Where {s.label}, {_weakness(m, s)}: {words.count(s.rows, 'row')}, {words.percent(s.row_share)} of the "
        f"test, with {words.percent(s.error_share or 0)} of {_whole(m, s)}.",
        columns=s.columns,
        observed=s.excess_share,
        gist=gist,
        remedy=remedy,
        # A stretch of time that goes wrong is what drift looks like. Other slices stand on their own.
        because=["drift"] if m.settings.time in s.columns else [],
    )


def _is_ranged(m: Measurements, s: Slice) -> bool:
    """Ranges are the remedy for scatter, and `missed-coverage` tells whether they are wide enough there."""
    return s.weak_by == "error" and m.settings.level is not None


def _is_hindsight(m: Measurements, s: Slice) -> bool:
    """A column is often dropped because it comes with the answer, and then errors lean along it for any model.

    That is likely of a number, and of any column that all but settles the class.
    """
    dropped = [m.data.columns[name].type for name in s.columns if name in m.settings.drop]
    if not s.claim:
        return s.weak_by == "bias" and "number" in dropped
    share = s.claim.found.value if _side(s) == "low" else 1 - s.claim.found.value
    return "number" in dropped or (bool(dropped) and s.weak_by == "bias" and share >= _SETTLED)


def _on_folds(m: Measurements, outcome: Outcome, first: Slice, again: Slice, threshold: float) -> Outcome:
    leans_alike = first.weak_by != "bias" or _side(first) == _side(again)
    holds = leans_alike and again.matters(threshold)
    return confirmed(m, outcome, _weakness(m, again), holds=holds)


def _side(s: Slice) -> str:
    return "low" if (s.bias or 0) > 0 else "high"


def _weakness(m: Measurements, s: Slice) -> str:
    if s.claim:
        return _against_claim(s, s.claim)
    rmse = s.rmse_estimate
    assert rmse
    if s.weak_by == "bias":
        return f"predictions are {m.amount(abs(s.bias or 0))} too {_side(s)} on average"
    return contrast(m, rmse, s.other_rmse or 0, s.score, s.other_score)


def _against_claim(s: Slice, claim: Claim) -> str:
    share, span = words.percent(claim.found.value), words.span(claim.found, share=True)
    interval, claimed = f" ({span})" * bool(span), words.percent(claim.claimed or 0)
    if claim.of_class is not None:
        return f"it puts the chance of class {claim.of_class} at {claimed}, but the true share is {share}{interval}"
    wrong = f"is wrong in {share} of the rows{interval}"
    if claim.claimed is not None:
        return f"its likeliest class {wrong}, though its probabilities claim {claimed}"
    assert s.rates is not None
    return f"it {wrong}, against {words.percent(s.rates.other_wrong or 0)} elsewhere"


def _whole(m: Measurements, s: Slice) -> str:
    return "the mistakes" if s.claim and s.claim.claimed is None else m.terms.squared_error
