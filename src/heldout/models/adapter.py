"""What differs between model libraries, and the plainest case: something that only predicts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from heldout._arrays import Floats, Ints
from heldout.schema.exceptions import HeldoutError
from heldout.schema.terms import Form


@dataclass(frozen=True)
class Needs:
    """What a model tells about its input. With neither names nor a count, it gets the audit's inputs."""

    names: tuple[str, ...] | None = None  # fitted on a frame with these columns
    count: int | None = None  # fitted on this many columns without names
    ignored: frozenset[str] = frozenset()  # among `names`, those that it throws away
    reads_text: bool = True  # and times
    runs_own_code: bool = True  # which may count on the types that the user has, such as decimals
    pandas: bool = False  # no other kind of frame will do
    reads_arrow: bool = True  # a PyArrow table
    underscores: bool = False  # `names` have underscores where the user's have spaces
    categories: bool = False  # strings must come as a categorical type,
    categorical: frozenset[int] = frozenset()  # and so must the columns at these positions
    by_code: bool = False  # it knows their levels only by number, so they must be numbered as in training


@dataclass(frozen=True)
class Training:
    """What a refit gets besides its input. Each array has one value for each row."""

    target: Any  # numbers, or a classifier's labels
    weights: Floats | None
    groups: Ints | None
    seed: int
    other_luck: bool = False  # even a booster gets `seed`, in place of its library's fixed one


class Adapter:
    """A model that can only predict. Subclasses know more about theirs."""

    is_fitted = True
    can_refit = False
    takes_weights = False
    may_be_linear = False
    notes: tuple[str, ...] = ()  # on how its predictions are read
    method: str | None = None  # the one that the user named, as in `model.predict`
    # Of a classifier that is not in scikit-learn's style: what `predict` gives, and its classes if it keeps them.
    form: Form | None = None
    labels: Sequence[Any] = ()

    def __init__(self, model: Any, predict: Callable[[Any], Any], needs: Needs) -> None:
        self.model, self.predict, self.needs = model, predict, needs
        self.name: str = getattr(model, "__name__", type(model).__name__).replace("<lambda>", "function")

    def fit(self, data: Any, training: Training) -> "Adapter":
        """A fresh copy. Only where `can_refit`."""
        raise TypeError(f"{self.name} cannot be refitted.")


def library(model: Any) -> str:
    """Which of the libraries that need special care it comes from, if any. Imports none of them."""
    homes = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((home for home in homes if home in ("lightgbm", "xgboost", "catboost", "statsmodels")), "")


def classifier_error(name: str) -> HeldoutError:
    return HeldoutError(
        f"The model {name} predicts classes, and the task is regression. "
        "Set `task` to classification, or give a `model` that predicts a number."
    )
