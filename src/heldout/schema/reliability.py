"""Whether a classifier's probabilities mean what they say."""

from heldout.schema.base import Estimate, Record
from heldout.schema.errors import Band


class ClassBias(Record):
    name: str
    predicted: float  # its mean probability
    actual: float  # its share of the rows


class Reliability(Record):
    """The bands are of the positive class's probability, or with more classes, of the likeliest one's."""

    rows: int
    is_from_folds: bool  # of the whole table, which settle what a small test only suggests
    brier: float
    recalibrated: float  # the Brier score once each row's probabilities are corrected from other rows
    gain: Estimate  # the share of the Brier score that this removes; paired
    skill_gain: float  # the same, as a share of the Brier score of always guessing the prevalence
    chance: float  # that true probabilities would fit the labels as badly
    bands: tuple[Band, ...]
    worst_band: Band  # the one whose gap adds most to the Brier score
    worst_class: ClassBias  # the one whose mean probability is furthest above its share
