"""The noise floor as plain models show it, before it is set against the user's model."""

import math
from typing import NamedTuple

from heldout.schema.data import ExampleRow
from heldout.stats.intervals import Interval


class Noise(NamedTuple):
    floor: Interval
    is_bound: bool
    examples: tuple[tuple[ExampleRow, ...], ...]
    training_ratio: float  # the best prediction's error on its training rows, over the floor
    shared: float  # of its squared error, by rows that look alike
    within_luck: float = math.inf  # an error above this is no sign that copies flatter the model
