"""Whether a script printed a figure. Only that tells a loop's best score from its mean."""

from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from heldout.tracing.log import Figure

_FEWEST_DIGITS = 2


class Printed:
    def __init__(self, printed: Iterable[Figure]) -> None:
        figures = [(each.turn, Decimal(each.text.replace(",", ""))) for each in printed]
        figures = [(turn, each) for turn, each in figures if len(each.as_tuple().digits) >= _FEWEST_DIGITS]
        self._turns = np.array([turn for turn, _ in figures])
        self._values = np.array([float(each) for _, each in figures])
        self._steps = np.array([float(f"1e{each.as_tuple().exponent}") for _, each in figures])

    def times(self, value: float, since: int, *, is_squared: bool = False) -> int:
        """How often it was printed after the call of that turn: rounded, as a percentage, or as its root."""
        value = abs(float(value))
        forms = np.array([value, *[np.sqrt(value)] * is_squared, *[100 * value] * (value <= 1)])[:, None]
        is_near = np.abs(forms - self._values) <= 0.5 * self._steps + 1e-7 * forms
        # A small whole number is more likely a count.
        is_figure = (self._steps < 1) | (self._values >= 1000)
        return int((is_near.any(axis=0) & is_figure & (self._turns >= since)).sum())
