from statistics import NormalDist

from heldout.rules.learned.effect_evidence import beyond_overlap
from heldout.rules.on_folds import confirmed
from heldout.rules.rule import Outcome, Outcomes, rule
from heldout.rules.withholding import FLATTERED_TEST
from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.learning import Effect, Importance

_FALSE_ALARMS = 0.001  # for all the columns together
_FALSE_NOTES = 0.02
_LEARNED = 2  # the effect, in standard errors
_NARROW = 0.4  # the test spread over the training spread
_HIDDEN = 0.25  # the test importance over the training importance


@rule(
    "learned",
    needs=["importance"],
    reads=["effects", "confirmation"],
    quantity="R² gained by shuffling the column",
    threshold=0.01,
    withheld_by=FLATTERED_TEST,
)
def harmful_feature(m: Measurements, threshold: float) -> Outcomes:
    """The model does better on the test rows when a column is scrambled.

    What: Shuffling the column raises R², or a classifier's Brier skill, by 0.01 or more,
    beyond what the luck of the shuffles and of the test
    rows explains, allowing for the number of columns. With weaker evidence it is a `note`, as it is on a small
    table when repeated folds do not show the harm. So is a column
    that counted in training and whose test values are too alike for shuffling to show its weight.

    Why: What the model learned about the column does not hold where it is used. And shuffling only swaps
    values among the test rows, so a column that barely varies there looks idle however much it moves every
    prediction.

    Example: Shuffling model year raises R² by 0.015, though in training it cost 0.11.

    Remedy: Retrain on rows like the test rows, or refit without the column and compare.
    """
    ranked = sorted(m.importance.items(), key=lambda item: item[1].mean)
    outcomes = [found for name, importance in ranked if (found := _judge(m, name, importance, threshold))]
    return outcomes or Outcome("pass", "No column clearly harms the score on the test rows.")


def _judge(m: Measurements, name: str, importance: Importance, threshold: float) -> Outcome | None:
    effect, gain = m.effects.get(name), -importance.mean
    narrow = _narrow_range(importance, effect, threshold)
    is_large = gain >= threshold and _beats_the_shuffles(importance, m.settings.repeats)
    is_learned = effect is None or effect.spread > _LEARNED * effect.chance
    if is_large and is_learned and _surely_negative(importance, _FALSE_ALARMS / len(m.importance)):
        is_sure = True
    elif is_large and (narrow or _surely_negative(importance, _FALSE_NOTES / len(m.importance))):
        is_sure = False
    elif narrow and importance.train is not None:
        summary = (
            f"Shuffling {name} costs {importance.train:.3f} of {m.terms.skill} in training and "
            f"{importance.mean:z.3f} on the test rows.{narrow}"
        )
        remedy = f"Do not drop {name} for its low importance; test on a wider range of it."
        return Outcome("note", summary, [name], gain, remedy=remedy, because=["drift"])
    else:
        return None
    span = f" ({span})" if (span := words.span(importance.estimate)) else ""
    trained = "" if importance.train is None else f", against {importance.train:z.3f} in training"
    outcome = Outcome(
        "warn" if is_sure else "note",
        f"What the model learned about {name} {'does' if is_sure else 'may'} not hold on the test rows: its "
        f"importance is {importance.mean:.3f}{span}{trained}.{narrow}",
        [name],
        observed=gain,
        gist=f"{name} does it harm",
        remedy=f"Retrain on rows like the test rows, or compare with {words.flag('drop', name)}.",
        because=["drift", "overfit"] if not narrow else ["drift"],
    )
    if m.confirmation and (again := m.confirmation.importance.get(name)) is not None:
        return confirmed(m, outcome, f"its importance is {again:z.3f}", holds=-again >= threshold)
    return outcome


def _beats_the_shuffles(importance: Importance, repeats: int) -> bool:
    return -importance.mean > 3 * importance.std / float(repeats**0.5)


def _surely_negative(importance: Importance, chance: float) -> bool:
    if importance.low is None or importance.high is None:
        return False
    stretch = NormalDist().inv_cdf(chance) / NormalDist().inv_cdf(0.025)
    # So far out in the tail, the interval's shorter arm cannot be trusted.
    arm = max(importance.high - importance.mean, importance.mean - importance.low)
    return importance.mean + stretch * arm < 0


def _narrow_range(importance: Importance, effect: Effect | None, threshold: float) -> str:
    """A sentence, if the column has a real weight that the test rows are too alike to show."""
    if effect is None or effect.spread_ratio is None or effect.spread_ratio > _NARROW:
        return ""
    train = importance.train or 0
    if train < 2 * threshold or importance.mean > _HIDDEN * train or not beyond_overlap(effect):
        return ""
    if effect.spread_ratio == 0:
        return " It is the same in every test row, which hides its weight."
    return f" In the test rows it spreads only {words.percent(effect.spread_ratio)} as widely, which hides its weight."
