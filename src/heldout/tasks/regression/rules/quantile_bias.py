"""The bias of a quantile: the wrong share of actual values lies under it."""

from heldout.rules.rule import Outcome
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.ranges import Coverage

_ODDS_IN_A_PART = 2  # how far off the odds of lying under it must be there
_SMALL_PART = 0.05  # of the test rows


def quantile_bias(m: Measurements, found: Coverage, threshold: float) -> list[Outcome]:
    """The pinball loss is flat near its best, so a fifth of the threshold is as grave as it is for a mean."""
    share, gain, shift = found.coverage, found.shift_gain or 0, found.shift or 0
    wanted = f"where {100 * found.level:g}% should be"
    summary = (
        f"{words.percent(share.value)} of the actual values ({words.span(share, share=True)}) are at or under "
        f"the prediction, {wanted}."
    )
    if found.is_sure and gain >= threshold / 5:
        side, size = "low" if shift > 0 else "high", m.amount(abs(shift))
        return [
            Outcome(
                "warn",
                f"{summary} The predictions are {size} too {side}, which is {words.percent(gain)} of the pinball loss.",
                observed=gain,
                gist=f"it aims too {side} for its quantile",
                remedy=f"Fit the model to this quantile on rows like the test rows, or correct it by {size}.",
                because=["drift"],
            )
        ]
    outcomes = [
        Outcome("note" if found.is_sure and gain >= threshold / 20 else "pass", summary, observed=gain)
    ]
    for part in found.parts:
        ours, theirs = part.coverage.value * (1 - found.level), found.level * (1 - part.coverage.value)
        if part.is_sure and max(ours, theirs) >= _ODDS_IN_A_PART * min(ours, theirs):
            side = "low" if ours < theirs else "high"
            # Where the target is nearly always one value, such as 0, any prediction a little above it covers all.
            is_sure_harm = (side == "low") == (found.level >= 0.5)
            outcomes.append(
                Outcome(
                    "warn" if is_sure_harm and part.rows >= _SMALL_PART * m.split.test_rows else "note",
                    f"Where {part.label}, {words.percent(part.coverage.value)} of {part.rows:,} actual values "
                    f"are at or under the prediction, {wanted}.",
                    part.columns,
                    gist=f"it aims too {side} where {part.label}",
                    remedy="Fit a model whose quantile can follow the spread, such as --model boosting.",
                )
            )
    return outcomes
