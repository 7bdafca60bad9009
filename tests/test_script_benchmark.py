"""The conventions and the arithmetic of benchmarks/scripts."""

from pathlib import Path

import pytest

from benchmarks.scripts import figures
from benchmarks.scripts.pairs import Script, pairs_in
from benchmarks.scripts.trials import Trial

LEAKY = "a = 1\nb = 2  # leak: rate, mean\n"


@pytest.fixture
def pair(tmp_path):
    (tmp_path / "some_leaky.py").write_text(LEAKY)
    (tmp_path / "some_sound.py").write_text("a = 1\n")
    return pairs_in(tmp_path)[0]


def alarm(line=None, columns=(), rule="fitted-before-split"):
    return {"rule": rule, "cell": None, "line": line, "columns": columns, "summary": ""}


def test_a_leak_counts_by_its_size_and_needs_its_line_or_column_and_a_close_score(pair):
    leaky, sound = pair
    twin = Trial(sound, 100)
    pairs = [
        (Trial(leaky, 50, [alarm(2)], honest=114), twin),
        (Trial(leaky, 50, [alarm(1, ["mean"], "answer-in-inputs")], honest=84), twin),
        (Trial(leaky, 50, [alarm(1, ["age"])]), twin),
        (Trial(leaky, 94, honest=94), twin),
        (Trial(leaky, 96, [alarm(2)], honest=100), Trial(sound, 100, [alarm(1)])),
    ]
    rows = [line.strip("| ").split(" | ")[1:] for line in figures.table(pairs, {}, False).splitlines()[2:]]
    assert rows == [["2 of 4", "1 of 4"], ["1 of 5", "1 of 5"], ["1 of 4", "–"]]
    assert [miss.partition(":")[0] for miss in figures.misses(pairs)] == [
        "Honest score",
        "Not named",
        "Not named",
        "Too small to count",
        "False alarm",
    ]


def test_a_tool_sees_the_same_lines_without_the_markers(pair, tmp_path):
    assert (tmp_path / pair[0].copy_to(tmp_path)).read_text() == "a = 1\nb = 2\n"


def test_a_notebooks_cells_count_from_one_with_its_text():
    tried = Path(figures.__file__).with_name("tried")
    assert Script(tried / "churn_rates_leaky.ipynb").marked_lines == {(4, 2)}


def test_a_leak_needs_a_twin(tmp_path):
    (tmp_path / "alone_leaky.py").write_text(LEAKY)
    with pytest.raises(SystemExit, match="alone_sound"):
        pairs_in(tmp_path)
