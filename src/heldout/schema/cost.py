"""What the errors cost, totalled over `volume` cases."""

from heldout.schema.base import Estimate, Record


class Cost(Record):
    net: float  # costs of opposite sign cancel
    net_low: float | None
    net_high: float | None
    gross: float  # they do not; a classifier's negative cost is a gain, and so this is the net
    gross_low: float | None
    gross_high: float | None
    baseline_net: float | None = None
    baseline_gross: float | None = None
    baseline_class: str | None = None  # where the baseline is the cheapest class to call every row
    saving: Estimate | None = None  # the baseline's gross cost minus the model's; paired

    @property
    def net_estimate(self) -> Estimate:
        return Estimate(value=self.net, low=self.net_low, high=self.net_high)

    @property
    def gross_estimate(self) -> Estimate:
        return Estimate(value=self.gross, low=self.gross_low, high=self.gross_high)
