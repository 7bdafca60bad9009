"""Values that cannot be read as times without a guess."""

from collections.abc import Iterable

NOT_LIKE_THE_OTHERS = "is not a date like the others. Correct it, list it in `missing` or set `date_format`"


class DoubtError(Exception):
    """It becomes a refusal in the time column, and a note in any other. `problem` follows "which"."""

    def __init__(self, values: Iterable[str], problem: str, note: str | None = None) -> None:
        super().__init__(problem)
        self.values, self.problem, self.note = list(values), problem, note
