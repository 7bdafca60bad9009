"""The classes of a target, and how a model's answers about them are held."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from heldout._arrays import Floats, Ints
from heldout._rows import likeliest
from heldout.schema.exceptions import HeldoutError
from heldout.schema.terms import Form

_FARTHEST = 1e15  # beyond it, squashed scores are all alike


class Answers(NamedTuple):
    """What a classifier's predictions are. Labels are held as certainties, and scores as `squashed` gives them."""

    form: Form = "probabilities"
    cutoff: float = 0.5  # with two classes, the least prediction that it calls positive
    codes: tuple[int, ...] = ()  # the classes that the labels 0, 1 and so on stand for, if they are not named
    is_guess: bool = False  # which class is which was told from their numbers alone
    is_unnamed: bool = False  # its probabilities or scores do not say which class they are for
    given_cutoff: float | None = None  # the user's, as they gave it

    @property
    def stated_cutoff(self) -> float:
        """To show: on the scale of the user's scores, and without the hair that settles a tie."""
        if self.given_cutoff is not None:
            return self.given_cutoff
        cutoff = float(unsquashed(np.array(self.cutoff))) if self.form == "scores" else self.cutoff
        return round(cutoff, 10) + 0.0  # not -0

    @property
    def is_cutoff_guessed(self) -> bool:
        """Bare scores come with no cutoff, so nobody is known to use the one that they are cut at."""
        return self.form == "scores" and self.is_unnamed and self.given_cutoff is None

    def cut_at(self, cutoff: float | None) -> "Answers":
        """With the user's cutoff, if they gave one and it can apply."""
        if cutoff is None or self.form == "labels":
            return self
        if self.form == "probabilities" and not 0 <= cutoff <= 1:
            raise HeldoutError(
                f"`cutoff` is {cutoff:g}, and the predictions are probabilities. Give one between 0 and 1."
            )
        held = float(squashed(np.array(cutoff))) if self.form == "scores" else cutoff
        return self._replace(cutoff=held, given_cutoff=cutoff)


@dataclass(frozen=True)
class Classes:
    """With two, a target or prediction is the positive one's share. With more, it has a column for each."""

    names: tuple[str, ...]  # as a report shows them, in the order in which scikit-learn sorts `values`
    values: tuple[Any, ...]  # as the user's data has them, and so as a model is fitted on them
    positive: int | None = None  # among two

    def __len__(self) -> int:
        return len(self.names)

    @property
    def by_column(self) -> tuple[str, ...]:
        """The names as `by_class` and `likeliest` number them: of two, the positive one is last."""
        return self.names[::-1] if self.positive == 0 else self.names

    def find(self, label: Any) -> int | None:
        """The position of a class, however its label is typed."""
        return self._positions.get(label_key(label))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {label_key(name): at for at, name in enumerate(self.names)}

    def encode(self, positions: Ints) -> Floats:
        """Certainty of these classes."""
        if self.positive is not None:
            return np.asarray(positions == self.positive, np.float64)
        return np.asarray(positions[:, None] == np.arange(len(self)), np.float64)

    def decode(self, predicted: Floats, cutoff: float = 0.5) -> Ints:
        """The position of each row's class."""
        found = likeliest(predicted, cutoff)
        return 1 - found if self.positive == 0 else found

    def labels(self, predicted: Floats, cutoff: float = 0.5) -> Any:
        """Each row's class, as the user's data has it."""
        return np.array(self.values)[self.decode(predicted, cutoff)]

    def narrowed(self, shares: Floats) -> Floats:
        """From a column for each of `names`."""
        return shares if self.positive is None else np.ascontiguousarray(shares[:, self.positive])


def label_key(label: Any) -> str:
    """Labels are one class if they differ only in case, spacing, quotes or the way that a number is written."""
    text = " ".join(str(label).split()).casefold()
    text = text[1:-1].strip() if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"" else text
    whole, point, decimals = text.removeprefix("+").partition(".")
    is_whole = whole.removeprefix("-").isdecimal() and not (point and decimals.strip("0"))
    return whole if is_whole else text


def squashed(scores: Floats) -> Floats:
    """Any scores, in their order, between 0 and 1, with 0 at a half. A logistic curve would tie the large ones."""
    scores = np.clip(scores, -_FARTHEST, _FARTHEST)
    return np.asarray(0.5 + 0.5 * scores / (1 + np.abs(scores)))


def unsquashed(predicted: Floats) -> Floats:
    centred = (2 * predicted - 1).clip(-1 + 1 / _FARTHEST, 1 - 1 / _FARTHEST)
    return np.asarray(centred / (1 - np.abs(centred)))
