import io
from datetime import date
from itertools import zip_longest

import pytest

from heldout.schema.exceptions import HeldoutError

HEADER = "name,size,price\n"
BODY = "a,1,2.5\nb,20,3.5\na,3,4.25\nb,45,1.5\nc,7,9.5\n"
ROWS = [("a", 1, 2.5), ("b", 20, 3.5), ("a", 3, 4.25), ("b", 45, 1.5), ("c", 7, 9.5)]


def places(table):
    return [table.places.describe(row) for row in range(len(table))]


def test_a_clean_file_gets_one_short_note(read):
    table = read(HEADER + BODY)
    assert table.frame.rows() == ROWS
    assert table.notes == ("Read as comma-separated text with its header on line 1.",)


@pytest.mark.parametrize(
    "above",
    [
        "Prices,,\n",
        "Prices\n\n",
        "Prices, by size, in 2024\n\n",
        'The 5" list\n',
        "Prices,,\nExported:,2024-01-05,\nRows,5,\n,,\n",
        "# made by a script, on Monday, at noon\n",
        ",Measures,\n",
        "sep=,\n",
        "\n\n",
    ],
)
def test_the_header_is_found_beneath_titles(read, above):
    table = read(above + HEADER + BODY)
    assert table.frame.columns == ["name", "size", "price"]
    assert table.frame.rows() == ROWS
    assert places(table)[0] == f"line {above.count(chr(10)) + 2}"


@pytest.mark.parametrize(
    ("beneath", "note"),
    [
        ("Total,76,21.25\n", "totals"),
        (",76,21.25\n", "totals"),
        ("Total,76,21.25\nAverage,15.2,4.25\n", "totals"),
        ("\nSource: the shop, its till, its books, and more\n", "remark"),
        ("(5 rows)\n", "remark"),
        ("Exported by:,Ann,\n", "remark"),
        (",,\n\n", "empty rows"),
        (HEADER, "repeats of the header"),
        ("Subtotal,3,4\n", "subtotals"),
    ],
)
def test_rows_beneath_the_data_are_skipped_and_reported(read, beneath, note):
    table = read(HEADER + BODY + beneath)
    assert table.frame.rows() == ROWS
    assert note in " ".join(table.notes)


@pytest.mark.parametrize("last", ["Total,5,1.75", "Average,5,1.75", "d,76,1.75", "d,,1.75"])
def test_a_last_row_that_sums_nothing_up_is_data(read, last):
    assert len(read(HEADER + BODY + last)) == 6


@pytest.mark.parametrize("units", [",cm,EUR\n", "text,(cm),(EUR)\n", "-,cm,\n"])
def test_a_row_of_units_is_skipped(read, units):
    table = read(HEADER + units + BODY)
    assert table.frame.rows() == ROWS
    assert "units: line 2" in " ".join(table.notes)


@pytest.mark.parametrize("first", ["d,NA,?\n", "d,oops,1.5\n", "d,,\n"])
def test_a_first_row_with_gaps_is_data(read, first):
    assert read(HEADER + first + BODY).frame.rows()[1:] == ROWS


@pytest.mark.parametrize("text", [BODY, "Prices\n" + BODY, "1 2\n3 4\n", "1.5\n2.5\n", "a,x\nb,y\na,y\n"])
def test_a_file_with_no_header_does_not_lose_a_row(read, text):
    with pytest.raises(HeldoutError, match=r"no header.*`names`"):
        read(text)


def test_names_supply_or_replace_a_header(read):
    for text in (BODY, HEADER + BODY, "Prices\n" + BODY):
        table = read(text, names="p,q,r")
        assert (table.frame.columns, table.frame.rows()) == (["p", "q", "r"], ROWS)
    assert len(read("d,oops,?\n" + BODY, names="p,q,r")) == 6
    with pytest.raises(HeldoutError, match=r"2 names.*3 columns"):
        read(BODY, names="p,q")


def test_headers_made_of_numbers(read):
    body = "5,7,1.5\n6,9,2.5\n8,3,3.5\n"
    assert read("0,1,2\n" + body).frame.columns == ["0", "1", "2"]
    assert read("2019,2020,2021\n" + body).frame.columns == ["2019", "2020", "2021"]
    assert read("900,950,octane\n" + body).frame.columns == ["900", "950", "octane"]
    assert read("10,20,40\n" + body, header_line=1).frame.columns == ["10", "20", "40"]


def test_names_are_stripped_and_made_distinct(read):
    table = read(", a ,a,,$<b>[red]|,\n0,1,2,3,4,\n1,5,6,7,8,\n")
    assert table.frame.columns == ["column 1", "a", "a (2)", "column 4", "$<b>[red]|"]
    assert table.types["column 1"] == "text"


def test_places_count_empty_lines_and_line_breaks_in_cells(read):
    assert places(read('a,b\n"x\ny",1\n\nz,2\n')) == ["line 2", "line 5"]


def test_a_late_row_with_an_extra_field_is_refused_with_its_line(read):
    with pytest.raises(HeldoutError, match="line 1002: there are 4 fields"):
        read(HEADER + BODY * 200 + "a,1,2,5\n" + BODY)


def test_a_short_row_is_reported(read):
    table = read(HEADER + BODY + "d,8\n" + BODY)
    assert table.frame.row(5) == ("d", 8, None)
    assert "Short rows end in missing values: line 7." in table.notes
    assert len(read(HEADER + BODY + '"d,e",8,\n').notes) == 1
    with pytest.raises(HeldoutError, match="line 7: there are 2 fields"):
        read((HEADER + BODY + "d,8\n" + BODY).replace(",", " "))


def test_quotation_marks(read):
    assert read('a,b\n5" pipe,1\nrod,2\n6" pipe,3\n').frame["a"].to_list() == ['5" pipe', "rod", '6" pipe']
    assert read('b, a\n1, "x, y" \n2, z\n').frame["a"].to_list() == ["x, y", "z"]
    with pytest.raises(HeldoutError, match="line 7: a quotation mark"):
        read(HEADER + BODY + '"d,1,2\n' + BODY)


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ('1.5   8\t"a b"\n2.5   ?\t"c"\n3.5   4\t"d e f"\n', None, (1.5, 8, "a b")),
        ("# x y\n1 2\n3 5\n", ["x", "y"], (1, 2)),
        ('"x" "y"\n"1" 4 2\n"2" 3 5\n', ["column 1", "x", "y"], ("1", 4, 2)),
        ("full name\tn\nAnn Lee\t1\nBo Li\t2\n", ["full name", "n"], ("Ann Lee", 1)),
        ("w, kg;h, m\n1,5;2,5\n3,5;4,5\n", ["w, kg", "h, m"], (1.5, 2.5)),
        ("tags,n\na;b,1\nc;d,2\n", ["tags", "n"], ("a;b", 1)),
        ("name\nAnn Lee\nBo Li\n", ["name"], ("Ann Lee",)),
        ("x\ty\n1\t\t2\n30\t4\n5\t\t\t6\n7\t\t8\n", ["x", "y"], (1, 2)),
    ],
)
def test_separators(read, text, columns, first):
    table = read(text, names=() if columns else "p,q,r")
    assert table.frame.columns == (columns or ["p", "q", "r"])
    assert table.frame.row(0) == first


def test_an_unusual_separator_can_be_named(read):
    assert read((HEADER + BODY).replace(",", "~"), separator="~").frame.rows() == ROWS
    with pytest.raises(HeldoutError, match="`separator` cannot be"):
        read(HEADER + BODY, separator="::")


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,1\n1,1\n1,1\n1,1\n4,4\n",
        "name,y\nAnn,1\nBob,2\nCy,\n",
        "question,answer\nOne and one is:,2\nb,3\nc,4\nTwo and two is:,4\n",
        "rating,year,y\nGood,2019,5\nPoor,2021,9\nAverage,2020,1\n",
        "question\nWhat is 2 + 2?\nTom has 3 apples.\nSue has 4 pears.\n",
        "text\nhello, world\nfoo, bar\nplain\n",
    ],
)
def test_rows_that_only_resemble_totals_or_remarks_are_kept(read, text):
    assert len(read(text)) == text.count("\n") - 1


def test_totals_among_the_rows(read):
    assert (
        read(HEADER + BODY + "East Total,76,21.25\n" + BODY + "Grand Total,228,63.75\n").frame.rows()
        == ROWS * 2
    )
    assert "kept as data: 1, from line 7" in read(HEADER + BODY + "Total,76,21.25\n" + BODY).notes[-1]
    assert len(read("x,y\n" + "3,1.5\n" * 20 + "60,30\n")) == 20


@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\n"), (",", ",\n")])
@pytest.mark.parametrize("labels", [["1", "2", "5"], ["Mazda", "Fiat", "Volvo"]])
def test_row_names_with_no_name_above_them(read, separator, end, labels):
    text = '"day","y"\n' + "".join(f'"{label}","2015-02-0{n}",{n}\n' for n, label in enumerate(labels, 1))
    table = read(text.replace(",", separator).replace("\n", end))
    assert (table.frame["column 1"].to_list(), table.frame["y"].to_list()) == (labels, [1, 2, 3])
    assert "one name too few" in " ".join(table.notes)


def test_a_field_too_many_is_no_row_name_if_it_repeats(read):
    with pytest.raises(HeldoutError, match="line 2: there are 3 fields"):
        read("name,y\na,1,5\nb,2,5\na,3,5\n")


@pytest.mark.parametrize(
    "text", [",a,b\n0,x,y\n1,z,y\n", ",a,b\nr,x,y\ns,z,w\n", '"","a"\n"1","x"\n"2","z"\n', ",a\nr,x\ns,z\n"]
)
def test_a_table_of_words_with_an_empty_corner(read, text):
    assert read(text).frame["a"].to_list() == ["x", "z"]


@pytest.mark.parametrize("form", ["to_csv", "to_excel"])
@pytest.mark.parametrize("index", [["Date"], [None], ["Date", "shop"]])
@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ([("Close", "AAPL"), ("Open", "AAPL")], ["Close", "Open"]),
        ([("Close", "A"), ("Close", "B"), ("Open", "A")], ["Close A", "Close B", "Open A"]),
        ([("sales", 2019), ("sales", 2020)], ["sales 2019", "sales 2020"]),
        ([("a", "x", "min"), ("a", "x", "max"), ("b", "y", "min")], ["a x min", "a x max", "b y min"]),
    ],
)
def test_a_header_of_several_levels_as_pandas_writes_it(read, form, index, columns, names):
    pd = pytest.importorskip("pandas")
    days = [date(2024, 1, day) for day in range(20, 26)]
    frame = pd.DataFrame(
        [[row * 1.5 + place for place in range(len(columns))] for row in range(6)],
        pd.MultiIndex.from_arrays([days, list("uvwxyz")][: len(index)], names=index),
        pd.MultiIndex.from_tuples(
            columns, names=["Price", "Ticker", "Kind"][: len(columns[0])] if index[0] else None
        ),
    )
    saved = io.BytesIO()
    getattr(frame, form)(saved)
    table = read(saved.getvalue(), time=index[0])
    assert table.frame.columns == [*(name or "column 1" for name in index), *names]
    assert table.frame.to_series().to_list() == days
    assert table.frame[names].to_numpy().tolist() == frame.to_numpy().tolist()


def test_early_rows_with_gaps_are_no_levels_of_the_header(read):
    table = read(HEADER + "a,1,1\nd,,\n" + BODY)
    assert (table.frame.columns, len(table)) == (["name", "size", "price"], 7)
    assert len(read("one,two,three\nChad,Chad,Chad\nFiji,,\nPeru,Peru,Peru\nMali,Mali,Mali\n")) == 4


@pytest.mark.parametrize(
    "second",
    [
        "\nname,mean,most\na,2,3\nb,30,45\n",
        ",,\nBy shop,,\nshop,staff,rent\n" + "x,7,8\n" * 30,
    ],
)
def test_a_second_table_beneath_is_not_merged(read, second):
    table = read(HEADER + BODY + second)
    assert table.frame.rows() == ROWS
    assert "Skipped a second table" in " ".join(table.notes)


@pytest.mark.parametrize(
    "second", ["name,price,size\n", "\nname,price,size\n", "name,size,most\n", "\nshop,staff\n"]
)
def test_a_second_header_that_may_continue_the_table_is_refused(read, second):
    with pytest.raises(HeldoutError, match=r"line [78]: a second header"):
        read(HEADER + BODY + second + BODY)


def test_words_in_columns_that_began_with_numbers_are_no_second_header(read):
    text = "question,A,B,C,answer\n" + "Sum?,1,2,3,A\nCity?,Rome,Oslo,Bern,B\n" * 5
    assert len(read(text)) == len(read(text.replace("\n", "\n\n"))) == 10


def test_a_short_table_beside_is_not_merged_but_a_spacer_column_parts_nothing(read):
    def beside(cells):
        lines = (HEADER + BODY).splitlines()
        return read("".join(f"{line},,{more}\n" for line, more in zip_longest(lines, cells, fillvalue=",")))

    assert beside(["figure,value", "mean,4.25"]).frame.rows() == ROWS
    assert beside(["u,v", *["1,2"] * 5]).frame.rows() == [(*row, 1, 2) for row in ROWS]


def test_a_sparse_column_beyond_a_spacer_stays_if_it_reaches_down_or_is_the_target(read):
    assert read("a,b,,note\n" + "1,2,,\n" * 9 + "3,4,,late\n").frame.columns == ["a", "b", "note"]
    assert read("a,b,,y\n3,4,,5\n" + "1,2,,\n" * 9, target="y").frame.columns == ["a", "b", "y"]
    assert "end early: 'u', 'v'" in " ".join(read("a,b,,u,v\n" + "1,2,,3,4\n" * 6 + "1,2,,,\n" * 4).notes)


WIDE = "name,a,b,c\n" + "x,7,3,2.5\ny,4,9,3.5\n" * 3


@pytest.mark.parametrize(
    "appendix",
    [
        "Min,4,3,2.5\nStd,1.6,3.3,0.5\nMax,7,9,3.5\n",
        ",a,b,c\ncount,6,6,6\n25%,4,3,2.5\nmax,7,9,3.5\n",
        "Rows exported,6\nVersion,2\n",
        "Column,Type,Unit,Meaning\na,int,m,length\n",
        "By year\nshop,2020,2021,2022\nN,8,2,3\n\nCode,Meaning\nx,apple\n\nPrinted by Ann\n",
    ],
)
def test_an_appendix_is_not_merged(read, appendix):
    table = read(f"{WIDE}\n{appendix}")
    assert table.frame.equals(read(WIDE).frame)
    assert "stands apart beneath the table" in " ".join(table.notes)


@pytest.mark.parametrize(
    "more", ["z,5,1,2\nMax,5,1,4\n", "x,1,2,3\ny,5,1,2\n", "z,5,1,\nw,5,2,\n", "x,5,,\ny,6,,\n"]
)
def test_rows_of_data_beneath_an_empty_row_stay(read, more):
    assert len(read(f"{WIDE}\n{more}")) == 8
