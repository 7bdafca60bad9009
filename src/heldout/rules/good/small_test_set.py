from heldout.rules.on_folds import confirmed
from heldout.rules.rule import Outcome, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.score import MetricScore

_USEFUL = 0.1
_USELESS = 1
# With fewer rows the interval itself cannot be trusted.
_FEWEST_ROWS = 30
_FEWEST_ROWS_IN_FOLDS = 90
_MISLEADING = 1.3  # the ratio of the errors on repeated folds and on the test rows, either way up
_VAGUE = 2  # the ratio of the ends of the interval on repeated folds
_MISLEADING_SHARE, _VAGUE_SHARE = 0.25, 0.5  # the same for classes, as differences over the error of guessing


@rule(
    "good",
    needs=["metrics"],
    reads=["errors", "baselines", "confirmation"],
    quantity="the interval's half-width, over the score",
    threshold=0.15,
)
def small_test_set(m: Measurements, threshold: float) -> Outcome:
    """There are too few test rows for a precise score.

    What: The 95% interval reaches more than 15% to either side of the score, which is a `note`. Fewer than
    30 test rows are a `warn`, and so is a reach of over 100% where one prediction, far beyond every actual
    value, makes most of the squared error. The finding says how many rows like these would give 10%, from
    the rule that four times the rows halve the interval. Few test rows are only a `note` where repeated folds
    of 90 rows or more settle the error, within a factor of 1.3 of this score, and no `limit` rests on it.
    For classes the reach is a share of the error of guessing, so that a near-perfect score is not called vague.

    Why: On few rows a score is mostly luck, and a model that wins by a little may be the worse one.

    Example: On 85 rows, an RMSE of 5.6 could be anywhere from 3.7 to 8.4.

    Remedy: Test on more rows. `folds` tests on all that you have.
    """
    score, rows = m.metrics[_size_of_errors(m)], m.split.test_rows
    size, within = _size(m, score), "10%"
    if rows >= _FEWEST_ROWS and m.is_exact and not m.classes:
        return Outcome("pass", "The predictions are exact, but for rounding.")
    remedy = "Test on more rows" + (", or on all of them with --folds 5." if _could_fold(m) else ".")
    if score.estimate is None or score.low is None or score.high is None or not size:
        if rows >= _FEWEST_ROWS:
            return Outcome("skipped", f"{score.label} is 0, undefined, or from a single group of rows.")
        reach, summary = None, f"{words.count(rows, 'test row')} cannot give a score to rely on."
        needed = float(_FEWEST_ROWS)
    else:
        reach = (score.high - score.low) / 2 / size
        span = score.span(score.estimate)
        name = m.metric_name if score is m.metric else score.label
        summary = f"On {words.count(rows, 'test row')}, {name} could be anywhere from {span}."
        needed = max(rows * (reach / _USEFUL) ** 2, _FEWEST_ROWS)
        if m.classes:
            within = (words.points if score.scale == "share" else words.rough)(_USEFUL * size)
    advice = f"{summary} About {words.rough(needed)} rows like these would give it to within {within}."
    if rows < _FEWEST_ROWS:
        advice = advice if needed > _FEWEST_ROWS else f"{summary} At least {_FEWEST_ROWS} are needed."
        gist = "there are too few test rows to be sure"
        return _after_folds(m, Outcome("warn", advice, observed=reach, gist=gist, remedy=remedy))
    # An outlier among the actual values is no fault of the model's.
    is_stray = not m.classes and m.errors is not None and m.errors.worst_is_stray
    if is_stray and reach is not None and reach > _USELESS and (share := _worst_share(m)) > 0.5:
        return Outcome(
            "warn",
            f"{summary} One wild prediction makes {words.percent(share)} of the squared error.",
            observed=reach,
            gist="the score rests on a single row",
            remedy="Look at the worst row: its data may be wrong, or the model may break on rows like it.",
        )
    if reach is not None and reach > threshold:
        return _after_folds(m, Outcome("note", advice, observed=reach, remedy=remedy))
    return Outcome("pass", summary, observed=reach)


def _size_of_errors(m: Measurements) -> str:
    """Where the metric has no interval, or is no size of an error, RMSE's shows how well the errors are known."""
    name = m.settings.metric
    is_size = name != "max_error" and not m.metric.higher_is_better and (m.metric.value or 0) >= 0
    return name if is_size or m.classes else "rmse"


def _size(m: Measurements, score: MetricScore) -> float | None:
    """What the interval's width is set against."""
    flat = m.flat_line
    if not m.classes or score.value is None:
        return score.value
    if flat is None or flat.ranked_by:  # Guessing may then be perfect.
        return 1
    values = score.value, flat.score
    if not score.higher_is_better:
        return max(map(abs, values))
    return (score.highest or max(1, *values)) - min(values)


def _after_folds(m: Measurements, outcome: Outcome) -> Outcome:
    if m.confirmation is None:
        return outcome
    first, again = (metrics[_size_of_errors(m)] for metrics in (m.metrics, m.confirmation.metrics))
    if first.value is None or again.value is None or again.low is None or again.high is None:
        return outcome
    if m.classes and (size := _size(m, first)):
        is_narrow = again.high - again.low <= _VAGUE_SHARE * size
        agrees = abs(again.value - first.value) <= _MISLEADING_SHARE * size
    elif first.value and again.value and again.low and again.high:
        is_narrow = again.high <= _VAGUE * again.low
        agrees = 1 / _MISLEADING <= again.value / first.value <= _MISLEADING
    else:
        return outcome
    figures = f"it is {again.shown(again.value, m.settings.unit)} ({again.span(again.estimate)})"
    is_settled = m.confirmation.rows >= _FEWEST_ROWS_IN_FOLDS and is_narrow
    return confirmed(m, outcome, figures, holds=bool(m.settings.limit) or not (is_settled and agrees))


def _worst_share(m: Measurements) -> float:
    """Of the squared error. With weights it is not known."""
    worst, mean = m.metrics["max_error"].value, m.metrics["mse"].value
    return worst**2 / (mean * m.split.test_rows) if worst and mean and not m.settings.weight else 0


def _could_fold(m: Measurements) -> bool:
    return (
        m.split.kind in {"random", "time", "group", "space"}
        and m.split.folds == 1
        and not m.settings.prediction
    )
