from heldout.rules.evidence import CHANCE, surely_above, surely_larger
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.drift import ColumnShift, Drift, RelationShift, ShareShift, Shift

_WORSE_FIT = 1.12
_IMPORTANT = 0.01
_TIMES_AS_COMMON = 2
_HALF_AGAIN = 1.5
_MANY_POINTS = 0.05
_WORSE_BRIER = 0.02  # the least rise that matters, since a score near 0 doubles easily


@rule(
    "learned",
    needs=["drift"],
    reads=["chronology", "importance", "neighbours"],
    quantity="largest gap in the share of rows below a value",
    threshold=0.15,
)
def drift(m: Measurements, threshold: float) -> Outcomes:
    """The test rows are not like the training rows.

    What: The target, each input and the inputs jointly are compared between the sides. A shift must be both
    beyond chance and large: a gap of 0.15 in the share of rows below some value, which is about 0.4 standard
    deviations. It is a `warn` for the target; for an input that matters to the model, from twice that size;
    and when the relation moved, so that what fits the training rows fits the test rows 12% worse. Other
    shifts are a `note`. Ids and the time are left out, and so are inputs whose values show that they follow
    the time: a month, a day of the year or its sine, a running total, a person's age. A split that heldout
    drew at random cannot drift, and a test in other areas of the map gets at most a `note`. With
    classes, the target has moved when a class's share of the rows surely changed, by 15 points, by a factor of 2,
    or by a factor of 1.5 that is 5 points too. Among many classes it always takes 5 points.
    In `heldout monitor` the moves are ranked by what they do to the score, and are a `note`: the alarm, if there is
    cause for one, is `estimated-drop`.

    Why: A model knows only the world that it was trained on. If that has moved once, it will move again, and
    bias and useless columns follow from it.

    Example: The average mpg rose from 21.1 in the training years to 32.0 in the test years. Churn was Yes in
    12% of the training rows, and is in 31% of the test rows.

    Remedy: Train on recent rows, retrain often, and watch the error after shipping.
    """
    found = m.drift
    assert found is not None
    if m.split.is_drawn_at_random:
        return Outcome("pass", "The split was drawn at random, so its sides differ only by chance.")

    def is_real(shift: Shift, times: float = 1) -> bool:
        return shift.size >= times * threshold and shift.p_value < CHANCE

    moved = [shift for shift in found.inputs if is_real(shift)]
    target = _shares(m, found, threshold) if found.shares else is_real(found.target) and _moved(found.target)
    outcomes = [_alarm(target, [found.target.column], found.target.size)] if target else []
    if moved:
        names = [shift.column for shift in moved]
        summary = f"Among the inputs, {words.listing(names)} moved too." if outcomes else _moved(moved[0])
        if not outcomes and moved[1:]:
            summary += f" There are shifts in {words.listing(names[1:])} too."
        matters = outcomes or any(is_real(shift, 2) and _matters(m, shift.column) for shift in moved)
        outcomes.append(
            _alarm(summary, names, moved[0].size)
            if matters
            else Outcome("note", summary, names, moved[0].size)
        )
    elif found.joint and is_real(found.joint):
        summary = "No single input surely moved, but they go together in a different way in the test rows."
        size = found.joint.size
        outcomes.append(
            _alarm(summary, [], size) if is_real(found.joint, 2) else Outcome("note", summary, (), size)
        )
    if not target and (relation := _relation(m, found)):
        outcomes.append(_alarm(relation, [], None))
    if outcomes and m.neighbours and m.neighbours.is_apart and not m.is_forecast:
        summary = " ".join(outcome.summary for outcome in outcomes)
        columns = [name for outcome in outcomes for name in outcome.columns]
        return Outcome("note", f"{summary} The test rows lie in other areas, so expect that.", columns)
    return outcomes or Outcome(
        "pass", "No shift is both large and beyond chance.", observed=found.target.size
    )


def _alarm(summary: str, columns: list[str], size: float | None) -> Outcome:
    gist = "the test rows differ from the training rows"
    return Outcome(
        "warn", summary, columns, size, gist, "Train on rows as recent as you can, and retrain often."
    )


def _matters(m: Measurements, column: str) -> bool:
    return column not in m.importance or abs(m.importance[column].mean) >= _IMPORTANT


def _moved(shift: ColumnShift) -> str:
    name = shift.column
    if abs(shift.test_missing - shift.train_missing) >= shift.size / 2:
        before, after = map(words.percent, (shift.train_missing, shift.test_missing))
        return f"{name} is missing in {after} of the test rows, against {before} in training."
    if shift.train_mean is None or shift.test_mean is None or shift.train_sd is None or shift.test_sd is None:
        return (
            f"The mix of {name} changed: {words.percent(shift.size)} of the rows would have to change level."
        )
    change = shift.test_mean - shift.train_mean
    if abs(change) >= max(0.2 * shift.train_sd, abs(shift.test_sd - shift.train_sd) / 2):
        digits = 3 if abs(change) > 0.02 * abs(shift.train_mean) else 7
        before, after = (words.number(mean, digits) for mean in (shift.train_mean, shift.test_mean))
        return f"The average {name} {'rose' if change > 0 else 'fell'} from {before} to {after}."
    before, after = map(words.number, (shift.train_sd, shift.test_sd))
    return f"The spread of {name} changed, from a standard deviation of {before} to {after}."


def _shares(m: Measurements, found: Drift, threshold: float) -> str | None:
    """A sentence, if the share of some class changed surely and by enough to matter."""
    is_of_two = m.positive is not None

    def matters(share: ShareShift) -> bool:
        low, high = sorted((share.train, share.test))
        is_wide = high - low >= _MANY_POINTS
        factor = _HALF_AGAIN if is_wide else _TIMES_AS_COMMON
        is_large = high >= factor * low or 1 - low >= factor * (1 - high) or found.target.size >= threshold
        return is_large and (is_of_two or is_wide)

    moved = [share for share in found.shares if share.p_value < CHANCE and matters(share)]
    if not moved:
        return None
    first, *others = moved
    summary = (
        f"{m.target} was {first.name} in {words.percent(first.train)} of the training rows, and is in "
        f"{words.percent(first.test)} of the test rows."
    )
    changes = [f"{s.name} went from {words.percent(s.train)} to {words.percent(s.test)}" for s in others[:2]]
    return f"{summary} Also, {words.listing(changes)}." if changes else summary


def _class_relation(m: Measurements, line: RelationShift, expected: float) -> str | None:
    is_large = line.test.value >= max(_WORSE_FIT * expected, expected + _WORSE_BRIER)
    if not (is_large and surely_larger(line.test, line.train) and surely_above(line.test, expected)):
        return None
    return (
        f"{m.target} follows the inputs less well than it did: a logistic regression fitted in training has a "
        f"Brier score of {words.number(line.test.value)}, up from {words.number(line.train.value)}."
    )


def _relation(m: Measurements, found: Drift) -> str | None:
    line = found.relation
    if line and line.expected is not None:
        return _class_relation(m, line, line.expected)
    # An exact fit's errors are rounding, and their ratio means nothing.
    if line is None or line.test.value <= 1e-6 * (found.target.train_sd or 0):
        return None
    if line.test.value < _WORSE_FIT * line.train.value or not surely_larger(line.test, line.train):
        return None
    return (
        f"{m.target} follows the inputs less well than it did: a straight line fitted in training misses "
        f"by {m.amount(line.test.value)}, up from {m.amount(line.train.value)}."
    )
