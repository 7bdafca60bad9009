from heldout.rules.learned.effect_evidence import beyond_noise, overlap_sentence
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.rules.withholding import LEAKED_ANSWER
from heldout.schema.audit import Measurements
from heldout.schema.learning import Effect

_CLEAR_CORRELATION = 0.1
_STANDARD_ERRORS = 3.3
_ENOUGH_FOR_A_NOTE = 2.0  # standard errors


@rule(
    "learned",
    needs=["effects"],
    quantity="the column's effect, in standard deviations of the target",
    threshold=0.025,
    withheld_by=LEAKED_ANSWER,
)
def sign_flip(m: Measurements, threshold: float) -> Outcomes:
    """A column works one way alone, and the other way in the model.

    What: The column clearly correlates with the target, yet the model moves its prediction the opposite way,
    by more than noise and by a fortieth of the target's standard deviation for one of the column's. Columns
    named in `expect` are left to `contradicts-expectation`. It is never more than a `note`. For a
    classifier, the target is the positive class, or of many the one that the column moves most.

    Why: A model gives each column's effect with the others held fixed. That may be right: at the same living
    area, more bedrooms mean smaller rooms. But it surprises whoever reads the model as advice.

    Example: Alone, more bedrooms go with a higher price; in the model they lower it.

    Remedy: Decide which direction you believe, and declare it in `expect`.
    """
    rows = m.split.train_rows or m.split.test_rows
    flipped = [
        (abs(effect.relative(effect.per_sd)), name, effect)
        for name, effect in m.effects.items()
        if name not in m.settings.expect and _is_flipped(effect, rows, threshold)
    ]
    if not flipped:
        return Outcome("pass", "No column's effect clearly opposes its plain relation to the target.")
    return [_tell(m, name, effect, size) for size, name, effect in sorted(flipped, reverse=True)]


def _is_flipped(effect: Effect, rows: int, threshold: float) -> bool:
    correlation = effect.correlation or 0
    return (
        effect.shape in ("up", "down")
        and correlation * effect.per_sd < 0
        and abs(correlation) >= max(_CLEAR_CORRELATION, _STANDARD_ERRORS / rows**0.5)
        and abs(effect.relative(effect.per_sd)) >= threshold
        and beyond_noise(effect, _ENOUGH_FOR_A_NOTE)
    )


def _tell(m: Measurements, name: str, effect: Effect, size: float) -> Outcome:
    alone, within = ("higher", "lowers") if effect.per_sd < 0 else ("lower", "raises")
    goes_with = (
        f"{alone} {m.target}"
        if effect.of_class is None
        else f"a {alone} chance that {m.target} is {effect.of_class}"
    )
    reason = f" {overlap_sentence(effect)}" if effect.partners else ""
    return Outcome(
        "note",
        f"Alone, more {name} goes with {goes_with} (correlation {effect.correlation:.2f}); with the "
        f"other columns held fixed, the model {within} it.{reason}",
        [name],
        observed=size,
        remedy=f"If you know which way {name} works, say so in `expect`.",
    )
