"""What it takes, besides the settings, to run an audit or a comparison again."""

from pydantic import Field

from heldout.schema.base import Record


class Recipe(Record):
    """Both mappings are by setting, with `data` for the table."""

    texts: dict[str, str] = Field(default_factory=dict)  # as they were typed, where the settings say less
    # Python for each object, or None for one that cannot be written out. It is only ever shown.
    code: dict[str, str | None] = Field(default_factory=dict)
    imports: tuple[str, ...] = ()  # the lines that the code needs
