"""What a classifier's decisions cost, at the cutoff in use and at the best one. Every cost is for one row."""

from typing import Literal

from heldout.schema.base import Estimate, Record

# Where the best cutoff is from: the two costs alone, those with recalibrated predictions, or the rows' own costs.
Basis = Literal["costs", "recalibration", "search"]


class Prices(Record):
    """The cost of each way to decide, on one set of rows. None of them chose the cutoff that it is priced at."""

    rows: int
    at_used: Estimate
    at_best: Estimate | None  # labels have no cutoff to move
    everyone: Estimate  # of acting on every row
    no_one: Estimate
    saving: Estimate | None  # `at_used` minus `at_best`; paired
    excess: Estimate  # `at_used` minus `blanket`; paired

    @property
    def blanket(self) -> Estimate:
        """The cheaper way to do without a model."""
        return min(self.everyone, self.no_one, key=lambda cost: cost.value)


class Cutoff(Record):
    """Cutoffs are on the scale of the predictions as they were given."""

    used: float | None
    best: float | None
    cost_at_used: float  # on the test rows
    cost_at_best: float | None
    basis: Basis | None
    on_test: Prices
    on_folds: Prices | None = None  # of the whole of a small table
    curve: tuple[tuple[float, float], ...] = ()  # cutoffs and their costs, on the rows of `steadiest`
    is_guessed: bool = False  # `used` is neither the user's nor the model's

    @property
    def steadiest(self) -> Prices:
        return self.on_folds or self.on_test
