from datetime import date, datetime

import pytest

from heldout.schema.exceptions import HeldoutError


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\u202f234,5", "0,25"], [1234.5, 0.25]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["$1,200.50", "-$3", "($4.00)"], [1200.5, -3, -4]),
        (["7.1%", "100 %"], [0.071, 1]),
        (["−2", "+3", " 4 ", "5-", "1E3", ".5", "１２"], [-2, 3, 4, -5, 1000, 0.5, 12]),
        (["36 months", "60 months"], [36, 60]),
        (["1", "NA", "n/a", "?", "#DIV/0!", "", "-", "nan", "2"], [1, *[None] * 7, 2]),
        (["1.5", "inf", "-Infinity", "2"], [1.5, None, None, 2]),
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5]),
    ],
)
def test_spellings_of_numbers(column, cells, numbers):
    assert column(*cells)[:2] == (numbers, "number")


@pytest.mark.parametrize(
    "cells",
    [
        ["00123", "04567"],
        ["12345678901234567", "12345678901234568"],
        ["123456789012345678901234", "5"],
        ["NA", "US", "None"],
        ["1", "2", "3+", "3+", "1"],
        ["$1", "€2"],
        ["5 kg", "7 lb"],
        ["1.2.10", "1.3.11"],
        ["10:30", "11:45"],
        ["$", "<b>", "[red]", "|"],
    ],
)
def test_what_is_no_number_or_date_stays_as_typed(column, cells):
    assert column(*cells)[:2] == (cells, "category")


def test_an_ambiguous_mark_is_settled_by_evidence_or_refused(read, column):
    assert read("a;b\n1.234;0,5\n12;1,5\n").frame["a"].to_list() == [1234, 12]
    assert read("a;b\n1.234;0.5\n12;1.5\n").frame["a"].to_list() == [1.234, 12]
    assert column("1.234", "12")[0] == [1.234, 12]
    values, _, notes = column("1,234", "12")
    assert values == [1234, 12]
    assert "thousands" in notes
    for cell in ("1,234", "1.234"):
        with pytest.raises(HeldoutError, match=f"'{cell}' on line 2.*`decimal`"):
            column(cell, "12", separator=";")
    assert column("1,234", separator=";", decimal="comma")[0] == [1.234]


def test_a_stray_word_is_reported_and_in_the_target_refused(column):
    cells = ["1", "2", "pending", "4", "5"]
    values, kind, notes = column(*cells)
    assert (values, kind) == ([1, 2, None, 4, 5], "number")
    assert "'pending' on line 4" in notes
    with pytest.raises(HeldoutError, match=r"'pending' on line 4.*`missing`"):
        column(*cells, target="X")
    assert column(*cells, target="x", missing="pending")[0] == values
    assert column(*cells, categorical="x")[0] == cells


def test_numbers_never_become_categories_silently(column):
    assert "Not read as numbers, for values such as '3+' on line 4" in column("1", "2", "3+", "3+", "1")[2]
    assert "Infinite" in column("1", "inf")[2]


def test_missing_matches_by_value(column):
    assert column("1.5", "-200.0", "-200", missing=-200)[0] == [1.5, None, None]
    assert column("a", "void", missing="void")[0] == ["a", None]


def test_categorical_gives_plain_codes(column):
    assert column("1.0", "2", "NA", categorical="X")[:2] == (["1", "2", None], "category")
    with pytest.raises(HeldoutError, match="Did you mean 'row'"):
        column("1", categorical="rows")


def test_true_and_false_are_categories(column):
    assert column("TRUE", "False", "true")[:2] == (["true", "false", "true"], "category")


@pytest.mark.parametrize(
    ("levels", "rows", "kind"),
    [(301, 392, "text"), (200, 5000, "category"), (3, 4, "category"), (8, 8, "text"), (8, 12, "category")],
)
def test_text_is_told_from_categories(column, levels, rows, kind):
    assert column(*(f"p{row % levels}" for row in range(rows)))[1] == kind


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15", "2024/3/15", "15/03/2024", "3/15/2024", "15.03.24", "15-Mar-24", "15 March 2024"),
        *(
            "Mar 15, 2024",
            "Friday, March 15th, 2024",
            "15MAR2024",
            "2024-03-15 00:00:00",
            "20240315",
            "45366",
        ),
    ],
)
def test_spellings_of_a_date(column, cell):
    assert column(cell, "NA", time="x")[:2] == ([date(2024, 3, 15), None], "time")


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-03-15T18:00:00Z", "2024-03-15 19:00+01:00", "2024-03-15T12:30:00.000-0530"),
        *("3/15/2024 6:00 PM", "15/03/2024 18:00", "Fri, 15 Mar 2024 18:00:00 GMT", "45366.75"),
    ],
)
def test_spellings_of_a_moment(column, cell):
    assert column(cell, time="x")[0] == [datetime(2024, 3, 15, 18)]


@pytest.mark.parametrize("cell", ["2024-04", "Apr 2024", "04/2024", "2024Q2", "Q2 2024"])
def test_months_and_quarters_are_their_first_day(column, cell):
    assert column(cell)[0] == [date(2024, 4, 1)]


def test_ambiguous_dates_are_never_guessed(column):
    cells = ["01/02/2024", "01/03/2024", "01/04/2024"]
    with pytest.raises(HeldoutError, match=r"'01/02/2024' on line 2.*`date_format`"):
        column(*cells, time="x")
    values, kind, notes = column(*cells)
    assert (values, kind) == (cells, "category")
    assert "`date_format`" in notes
    assert column(*cells, time="x", date_format="%d/%m/%Y")[0][0] == date(2024, 2, 1)
    assert column(*cells, date_format="%m/%d/%Y")[0][0] == date(2024, 1, 2)
    assert column(*cells, "13/04/2024")[0][0] == date(2024, 2, 1)
    assert column("1/2/24", date_format="%d/%m/%Y")[0] == [date(2024, 2, 1)]


def test_a_bad_date_in_the_time_column_is_refused(column):
    with pytest.raises(HeldoutError, match="'2024-02-30' on line 4"):
        column("2024-02-01", "2024-02-02", "2024-02-30", time="x")
    with pytest.raises(HeldoutError, match="not a date like the others"):
        column("13/01/2024", "14/01/2024", "01/15/2024", time="x")
    with pytest.raises(HeldoutError, match="`date_format`"):
        column("week 1", "week 2", time="x", date_format="%Q")


def test_a_numeric_time_stays_a_number(column):
    for cells in (["70", "82"], ["1999", "2004"], ["01", "52"]):
        assert column(*cells, time="x")[:2] == ([int(cell) for cell in cells], "number")
    assert column("45366")[0] == [45366]
    assert column("45366", time="x", date_format="number")[0] == [45366]
    assert column("202403", time="x", date_format="%Y%m")[0] == [date(2024, 3, 1)]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["28.41K", "1.2M", "950", "3B"], [28_410, 1_200_000, 950, 3e9]),
        (["$50k", "$1.1m", "-$2bn"], [50_000, 1_100_000, -2e9]),
        (["1,5 Mio €", "2 Mio €"], [1_500_000, 2_000_000]),
        (["4.5 Lakh", "1.1 Crore"], [450_000, 11_000_000]),
        (["1.5m", "1.8m"], [1.5, 1.8]),
        (["273.1 K", "300 K"], [273.1, 300]),
        (["85 m²", "120.5 m²"], [85, 120.5]),
        (["1.5L", "2L"], [1.5, 2]),
        (["1 bed", "2 beds", "3"], [1, 2, 3]),
        (["$1", "$2", "$3", "5x"], [1, 2, 3, None]),
    ],
)
def test_multiples_and_units(column, cells, numbers):
    values, kind, notes = column(*cells)
    assert (values, kind) == (numbers, "number")
    assert "Read as numbers" in notes


def test_a_few_values_in_another_unit_are_missing(column):
    mileage = [f"{10 + row % 150 / 10} {'kmpl' if row % 100 else 'km/kg'}" for row in range(1, 1001)]
    mileage[99::100] = [f"{20 + row} km/kg" for row in range(10)]
    values, kind, notes = column(*mileage)
    assert (values[:2], values.count(None), kind) == ([10.1, 10.2], 10, "number")
    assert "'20 km/kg' on line 101 and 9 more as missing" in notes
    assert "without 'kmpl'" in notes


@pytest.mark.parametrize(
    "cells",
    [
        [f"{row}.5 {'kg' if row % 3 else 'lb'}" for row in range(60)],
        ["$1", "€2", "£3"],
        ["4WD", "2WD"],
        ["12A", "12B", "14B"],
        ["5K", "10K"],
        ["<5", "<10", "12"],
        ["18-24", "25-34"],
        ["Rs. 500", "Rs. 1,200"],
    ],
)
def test_a_note_says_why_figures_are_not_numbers(column, cells):
    values, _, notes = column(*cells)
    assert values == cells
    assert "Not read as numbers, for values such as" in notes
