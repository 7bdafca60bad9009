"""Settings that say how a file or frame is read."""

from typing import Annotated, Literal

from pydantic import Field

from heldout.schema.options import CommaSeparated, Options, Text, Texts, Word


class Reading(Options):
    names: CommaSeparated = Field((), description="Column names for a file with no header, comma-separated.")
    missing: Texts = Field((), description="A further marker of a missing value, such as -200.")
    categorical: Texts = Field((), description="A number column that really holds codes.")
    encoding: str | None = Field(None, description="The file's text encoding, if it is guessed wrongly.")
    date_format: str | None = Field(None, description="How dates are written, such as %d/%m/%Y.")
    sheet: Text | None = Field(None, description="The workbook sheet to read.")
    separator: str | None = Field(None, description="What separates fields: one character, tab or space.")
    decimal: Annotated[Literal["point", "comma"] | None, Word] = Field(
        None, description="The decimal mark, where 1,234 or 1.234 could be read two ways."
    )
    header_line: int | None = Field(None, ge=1, description="The line or sheet row with the column names.")

    @property
    def key_columns(self) -> tuple[str, ...]:
        """Those whose values name things. Only a split has any."""
        return ()

    @property
    def label_column(self) -> str | None:
        """The target, if it may hold classes."""
        return None

    @property
    def is_of_classes(self) -> bool:
        """Whether it is said to."""
        return False
