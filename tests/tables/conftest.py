import pytest

from heldout.schema.reading import Reading
from heldout.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read it with the given settings."""

    def read(content, file="table.csv", target=None, time=None, **settings):
        path = tmp_path / file
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, Reading(**settings), target=target, time=time)

    return read


@pytest.fixture
def column(read):
    """Read some cells as the column x of a file. Returns its values, its type and the notes."""

    def column(*cells, separator=",", **settings):
        lines = [f"row{separator}x", *(f'{row}{separator}"{cell}"' for row, cell in enumerate(cells))]
        table = read("\n".join(lines), **settings)
        return table.frame["x"].to_list(), table.types["x"], " ".join(table.notes)

    return column
