from heldout.rules.evidence import surely_above
from heldout.rules.learned.effect_evidence import (
    beyond_noise,
    beyond_overlap,
    overlap_sentence,
    overlaps_much,
    what_it_moves,
)
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.rules.withholding import LEAKED_ANSWER
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.findings import Status
from heldout.schema.learning import Effect

_CLEAR_CORRELATION = 0.1


@rule(
    "learned",
    needs=["effects"],
    reads=["importance"],
    quantity="the column's effect, in standard deviations of the target",
    threshold=0.05,
    withheld_by=LEAKED_ANSWER,
)
def contradicts_expectation(m: Measurements, threshold: float) -> Outcomes:
    """The model uses a column against what you know of it.

    What: A column that you named in `expect` moves the predictions the other way, is all but ignored though
    it `matters`, or is relied on though it is `irrelevant`. A wrong direction must be more than noise, and
    move the prediction by a twentieth of the target's standard deviation for one of the column's; twice
    that where overlap with other columns could account for it. Anything less is a `note`. With two
    classes, `up` and `down` speak of the positive one's probability, and the size is about 0.1 in log odds. With
    more, only `matters` and `irrelevant` can be judged.

    Why: A model can score well for the wrong reasons. It then fails when the columns stop moving together,
    and misleads anyone who asks it what a change would do.

    Example: More displacement should lower mpg; the model raises it. It overlaps with cylinders and weight.

    Remedy: Drop or combine overlapping columns, constrain the direction, or look for a missing column.
    """
    if not m.settings.expect:
        return Outcome("skipped", "No `expect` was given: say which way you know a column to work.")
    outcomes = [_judge(m, name, expected, threshold) for name, expected in m.settings.expect.items()]
    if unmet := [outcome for outcome in outcomes if outcome]:
        return sorted(unmet, key=lambda outcome: -(outcome.observed or 0))
    return Outcome("pass", f"The model treats {words.listing(list(m.settings.expect))} as you expect.")


def _judge(m: Measurements, name: str, expected: str, threshold: float) -> Outcome | None:
    effect = m.effects.get(name)
    if effect is None:
        if expected == "irrelevant":
            return None
        return Outcome(
            "warn" if expected == "matters" else "note",
            f"You expect {name} to move {m.target}, but the model does not read it.",
            [name],
            gist=f"it ignores {name}",
            remedy=f"Give {name} to the model, or take it out of `expect`.",
        )
    if expected == "matters":
        return _should_matter(m, name, effect, threshold)
    if expected == "irrelevant":
        return _should_not_matter(m, name, effect, threshold)
    if not effect.is_ordered:
        summary = f"{name} is a category, which has no direction: expect `matters` of it, not `{expected}`."
        return Outcome("note", summary, [name])
    if effect.of_class is not None and m.positive is None:
        summary = (
            f"With {len(m.classes)} classes, `{expected}` does not say which one {name} should move: expect "
            f"`matters` of it. It moves {effect.of_class} most."
        )
        return Outcome("note", summary, [name])
    return _should_move(m, name, effect, 1 if expected == "up" else -1, threshold)


def _should_move(m: Measurements, name: str, effect: Effect, sign: int, threshold: float) -> Outcome | None:
    wanted, other = ("raise", "lowers") if sign > 0 else ("lower", "raises")
    claim, against = (
        f"More {name} should {wanted} {what_it_moves(m, effect)}",
        -sign * effect.relative(effect.per_sd),
    )
    if against >= threshold and beyond_noise(effect):
        does = f"{other} it" + (" on the whole" if effect.shape == "mixed" else "")
        reason, remedy = _reason(m, name, effect, sign)
        return Outcome(
            "warn" if against >= 2 * threshold or beyond_overlap(effect) else "note",
            f"{claim}; the model {does}. {reason}",
            [name],
            observed=against,
            gist=f"it has the effect of {name} backwards",
            remedy=remedy,
        )
    if effect.shape == "mixed" and effect.relative(effect.spread) >= threshold:
        return Outcome("note", f"{claim}; over part of its range the model {other} it.", [name], against)
    if against >= 0 or effect.shape == "flat":
        return Outcome("note", f"{claim}; the model gives it no clear effect.", [name], against)
    return None


def _reason(m: Measurements, name: str, effect: Effect, sign: int) -> tuple[str, str]:
    """The likely reason for a wrong direction, and its remedy."""
    agreement = sign * (effect.correlation or 0)
    if agreement <= -_CLEAR_CORRELATION:
        return (
            f"So do the training rows (correlation {effect.correlation:.2f}).",
            f"Check how {name} is coded, and whether a column that drives both it and {m.target} is missing.",
        )
    if overlaps_much(effect) or (effect.partners and agreement >= _CLEAR_CORRELATION):
        group = words.listing([name, *effect.partners])
        return overlap_sentence(
            effect
        ), f"Use only one of {group}, or make the model follow the known direction."
    alone = "goes the way you expect" if agreement >= _CLEAR_CORRELATION else "shows little relation"
    return (
        f"Alone it {alone}; the model gives its effect with the other columns held fixed.",
        f"Check how {name} is coded, or constrain its direction.",
    )


def _is_relied_on(m: Measurements, name: str) -> bool:
    return name in m.importance and surely_above(m.importance[name].estimate, 0)


def _should_matter(m: Measurements, name: str, effect: Effect, threshold: float) -> Outcome | None:
    size = effect.relative(effect.spread)
    if size >= threshold:
        return None
    is_real = _is_relied_on(m, name) or (effect.is_ordered and beyond_noise(effect))
    if is_real and size >= threshold / 2:
        return None
    reason = f" {overlap_sentence(effect)}" if overlaps_much(effect) else ""
    return Outcome(
        "note" if is_real or size >= threshold / 2 else "warn",
        f"{name} should matter; it moves the predictions by only about {m.amount(effect.spread)}.{reason}",
        [name],
        observed=size,
        gist=f"it all but ignores {name}",
        remedy=f"Check the values of {name}, and whether the model can follow a curved effect.",
    )


def _should_not_matter(m: Measurements, name: str, effect: Effect, threshold: float) -> Outcome | None:
    size, importance = effect.relative(effect.spread), m.importance.get(name)
    # Shuffling a column whose effect has this size costs twice its square in R², or in Brier skill.
    is_relied_on = importance and importance.mean >= 2 * threshold**2 and _is_relied_on(m, name)
    has_slope = (
        effect.is_ordered and abs(effect.relative(effect.per_sd)) >= threshold and beyond_overlap(effect)
    )
    if not (is_relied_on or has_slope):
        return None
    by_chance = effect.coefficient is not None and not beyond_overlap(effect)
    status: Status = "warn" if is_relied_on and not by_chance else "note"
    does = (
        f"shuffling it costs {words.number(importance.mean, 2)} of {m.terms.skill}"
        if importance and is_relied_on
        else f"it moves the predictions by about {m.amount(effect.spread)}"
    )
    reason = f" {overlap_sentence(effect)}" if overlaps_much(effect) else ""
    return Outcome(
        status,
        f"{name} should be irrelevant; {does}.{reason}",
        [name],
        observed=size,
        gist=f"it relies on {name}",
        remedy=f"Refit with {words.flag('drop', name)}, and find out what it stands in for.",
    )
