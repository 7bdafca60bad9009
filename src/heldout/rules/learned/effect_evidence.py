"""When a column's effect is more than noise, and why it may point the wrong way."""

from heldout.schema import words
from heldout.schema.audit import Measurements
from heldout.schema.learning import Effect

_STANDARD_ERRORS = 3.0  # one chance in 740 of erring in a given direction
_OVERLAPPING = 5.0  # VIF


def beyond_noise(effect: Effect, standard_errors: float = _STANDARD_ERRORS) -> bool:
    """Whether the slope is more than a column of noise would get."""
    return abs(effect.per_sd) > standard_errors * effect.chance


def beyond_overlap(effect: Effect) -> bool:
    """The same, allowing for the share of a slope that overlapping columns trade at random."""
    if effect.vif is None and effect.partners:
        return False
    return abs(effect.per_sd) > _STANDARD_ERRORS * effect.chance * float((effect.vif or 1) ** 0.5)


def what_it_moves(m: Measurements, effect: Effect | None) -> str:
    of_class = effect.of_class if effect else m.positive
    return m.target if of_class is None else f"the probability that {m.target} is {of_class}"


def overlaps_much(effect: Effect) -> bool:
    return bool(effect.partners) and (effect.vif is None or effect.vif >= _OVERLAPPING)


def overlap_sentence(effect: Effect) -> str:
    partners = words.listing(effect.partners, 3)
    if effect.vif is None:
        return f"It follows exactly from {partners}."
    return f"It overlaps with {partners} (VIF {words.number(effect.vif, 2)})."
