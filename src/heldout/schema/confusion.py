"""Which classes a classifier takes for which."""

from heldout.schema.base import Record


class ClassResult(Record):
    """Counts are of rows. Shares are weighted, as the metrics are."""

    name: str
    rows: int  # test rows of this class
    found: int  # those of them that were called so
    called: int  # test rows of any class that were called so
    share: float  # of the test rows
    recall: float | None
    precision: float | None
    train_rows: int | None = None  # None where they are not all at hand


class MixUp(Record):
    actual: str
    predicted: str
    rows: int


class Confusion(Record):
    cutoff: float | None  # of two classes, on the scale of the predictions as they were given
    counts: tuple[tuple[int, ...], ...]  # by actual and then by predicted class, in the order of `classes`
    by_class: tuple[ClassResult, ...]
    mix_ups: tuple[MixUp, ...]  # the commonest
    accuracy: float

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.by_class)

    @property
    def weakest_first(self) -> list[ClassResult]:
        """The classes that have test rows, by their recall."""
        tested = [each for each in self.by_class if each.recall is not None]
        return sorted(tested, key=lambda each: (each.recall, -each.rows))

    def sides(self, positive: str) -> tuple[ClassResult, ClassResult]:
        """Of two classes, the positive and the negative one."""
        first, second = self.by_class
        return (first, second) if first.name == positive else (second, first)
