import gzip
import io
import json
import re
import struct
import zipfile

import polars as pl
import pytest

from heldout.schema.exceptions import HeldoutError
from heldout.schema.reading import Reading
from heldout.tables import input_files, limits, read_cells, read_table


@pytest.mark.parametrize(
    ("file", "shape", "types"),
    [
        ("ames-train.csv", (1460, 81), {"Alley": "category", "LotFrontage": "number"}),
        ("bike-day.csv", (731, 16), {"dteday": "time", "cnt": "number"}),
        ("bike-hour.csv", (17379, 17), {"dteday": "time"}),
        ("california-housing.csv", (20640, 10), {"total_bedrooms": "number", "ocean_proximity": "category"}),
        ("Concrete_Data.xls", (1030, 9), {"Concrete compressive strength(MPa, megapascals)": "number"}),
        ("gsm8k-test.jsonl", (1319, 2), {"question": "text"}),
        ("insurance.csv", (1338, 7), {"smoker": "category"}),
        ("Longley.dat", (16, 7), {"y": "number", "x6": "number"}),
        ("classes/occupancy-datatraining.txt", (8143, 8), {"date": "time", "Occupancy": "number"}),
        ("parkinsons_updrs.data", (5875, 22), {"Jitter(Abs)": "number"}),
        ("SeoulBikeData.csv", (8760, 14), {"Date": "time", "Temperature(°C)": "number"}),
        ("student-mat.csv", (395, 33), {"G1": "number"}),
        ("winequality-red.csv", (1599, 12), {"density": "number"}),
    ],
)
def test_public_tables_read_as_they_stand(public_data, file, shape, types):
    table = read_table(public_data / file, Reading())
    assert table.frame.shape == shape
    assert types.items() <= table.types.items()


def test_the_cars(public_data):
    table = read_table(public_data / "auto-mpg.data", Reading(names="a,b,c,hp,e,f,year,h,name"), time="year")
    assert (len(table), table.frame["hp"].null_count()) == (398, 6)
    assert (table.types["year"], table.types["name"]) == ("number", "text")


def test_a_glob_joins_files_in_natural_order(tmp_path):
    (tmp_path / "part10.csv").write_text("B;a\n5;y\n")
    (tmp_path / "part2.csv").write_text("a,b\nx,1\nx,2\n")
    table = read_table(str(tmp_path / "part*.csv"), Reading())
    assert table.frame.rows() == [("x", 1), ("x", 2), ("y", 5)]
    assert table.places.describe(2) == "part10.csv line 2"
    assert [file.name for file in input_files(tmp_path / "part*.csv")] == ["part2.csv", "part10.csv"]
    assert input_files("-") == input_files(table.frame) == []


def test_a_parquet_folder_keeps_its_partition_column(tmp_path):
    pl.DataFrame({"shop": ["a", "b"], "y": [1, 2]}).write_parquet(tmp_path / "sales", partition_by="shop")
    (tmp_path / "sales" / "_SUCCESS").touch()
    assert read_table(tmp_path / "sales", Reading()).frame.rows() == [("a", 1), ("b", 2)]
    assert len(input_files(tmp_path / "sales")) == 2


def test_standard_input_can_be_read_twice(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a,b\n1.50,NA\n2,3\n")))
    assert read_table("-", Reading()).frame.rows() == [(1.5, None), (2, 3)]
    assert read_cells("-", Reading()).frame.rows() == [("1.50", "NA"), ("2", "3")]


def test_a_zip_of_one_table(read):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("table.csv", "a,b\n1,2\n")
    assert read(packed.getvalue(), "table[1].zip").frame.rows() == [(1, 2)]


def test_a_mistyped_path_gets_the_nearest_name(tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(HeldoutError, match=r"Did you mean 'sales\.csv'"):
        read_table(tmp_path / "sale.csv", Reading())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b\na,b\n", "no rows"),
        (b"PAR1 cut short", "cannot be read"),
        (gzip.compress(b"a,b\n1,2\n")[:-9], "cannot be read"),
        (b"\xd0\xcf\x11\xe0 cut short", "cannot be opened as a workbook"),
        (
            b"\xd0\xcf\x11\xe0" + struct.pack("<2H2I3H", 0x200, 14, 0, 65536, 0, 256, 0),
            "row 65,536 and column 256",
        ),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "is not a workbook"),
        (b"a,b\n1,x\0\n", "line 2 holds a NUL byte"),
        (b"<!DOCTYPE html><p>Sign in</p>", "web page"),
        (b'{"a": 1}\n{"a": 2}\n{"a": \n', "line 3: this is not valid JSON"),
        (b"[[1, 2]]", "does not hold records"),
        (b'{"a":' * 100 + b"1" + b"}" * 100, "nested more than 64"),
        (b"[" * 100_000, "nested more than 64"),
        (b'{"train": [{"a": 1}], "test": [{"a": 2}]}', "several tables: 'train', 'test'"),
        (gzip.compress(b"a,b\n1,2\n" + b"\n" * 4_000_000), "Take out its empty lines"),
        (b"a," * 999 + b"a\n" + b"1," * 999 + b"1" + b"\n" * 20_000, "Take out its empty lines"),
        (gzip.compress(b"a,b\n1,2\n" + b"," * 4_000_000), "spans more than"),
        (gzip.compress(b"[" + b"{}," * 4_000_000 + b"{}]"), "spans more than 3,000,000 cells"),
        (b"".join(b'{"k%d": 1}\n' % n for n in range(10_000)), "10,000 different keys"),
        (json.dumps({f"c{n}": {f"r{n}": 1} for n in range(10_000)}), "10,000 different keys"),
        (b"a," * 20_001 + b"\n", "the limit is 20,000"),
        (b"a,b\n1,x\n2," + b"x" * 1_000_001, "line 3: a cell is longer"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_bad_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(HeldoutError, match=message):
        read(content)


def test_expansion_is_limited(read, monkeypatch):
    packed = gzip.compress(b"a,b\n" + b"1,2\n" * 50_000)
    assert len(read(packed)) == 50_000
    monkeypatch.setattr(limits, "ALWAYS_EXPANDED_BYTES", 1000)
    with pytest.raises(HeldoutError, match="expands to more than"):
        read(packed)


def test_a_parquet_file_is_measured_before_it_is_read(read, monkeypatch):
    saved = io.BytesIO()
    pl.select(a=pl.repeat(True, 2_000_000)).write_parquet(saved, row_group_size=2_000_000)
    monkeypatch.setattr(limits, "ALWAYS_TYPED_CELLS", 1000)
    with pytest.raises(HeldoutError, match="has 2,000,000 cells"):
        read(saved.getvalue())


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "город Москва Казань Самара"),
        ("cp1250", "město Plzeň Třebíč Děčín"),
        ("cp1250", "miasto Łódź Kraków Gdańsk"),
        ("gbk", "城市 北京 上海 广州"),
        ("cp932", "都市 東京 大阪 さいたま"),
        ("cp1252", "Größe Köln München Düsseldorf"),
        ("cp1252", "temp°C a b c"),
        ("utf-16-le", "Stadt Köln München Gießen"),
    ],
)
def test_the_encoding_is_guessed_and_told(read, encoding, words):
    name, *values = words.split()
    table = read(
        (f"{name},n\n" + "".join(f"{value},{n}\n" for n, value in enumerate(values))).encode(encoding)
    )
    assert table.frame[name].to_list() == values
    assert "`encoding` overrides this" in table.notes[-1]
    assert encoding == "utf-16-le" or any(f"Check that '{word}'" in table.notes[-1] for word in words.split())


def test_a_bad_byte_in_utf8_is_named_and_garbles_nothing(read):
    with pytest.raises(HeldoutError, match="line 3: this is not utf-8"):
        read("a,b\n東京,1\n".encode() + b"caf\xe9,2\n")


def test_encoding_overrides_the_guess(read):
    data = "město,n\nPlzeň,1\n".encode("cp1250")
    assert read(data, encoding="cp1250").frame.row(0, named=True) == {"město": "Plzeň", "n": 1}
    with pytest.raises(HeldoutError, match="line 1: this is not utf-8"):
        read(data, encoding="utf-8")


@pytest.mark.parametrize("word", ["é", "°C", "µg/m³", "東京", "Ελλάδα", "naïve — “quoted”", "🙂", "£", "Ã"])
def test_utf8_is_never_taken_for_something_else(read, word):
    for padding in ("", "x"):
        assert read(f"a,b\n{word}{padding},1\n").frame.rows() == [(word + padding, 1)]


def test_json_keeps_late_keys_nested_fields_and_long_ids(read):
    records = [{"id": 2**70, "at": {"x": 1}}, {"id": 1, "at": {"x": 2.5}, "tags": ["a"]}]
    expected = {"id": [str(2**70), "1"], "at.x": [1, 2.5], "tags": [None, '["a"]']}
    for text in ("\n\n".join(map(json.dumps, records)), json.dumps({"count": 2, "data": records})):
        assert read(text, "table.json").frame.to_dict(as_series=False) == expected


def test_a_json_array_is_read_whatever_its_name(read):
    assert read('[\n{"a": 1},\n{"a": 2}\n]', "table.jsonl").frame.rows() == [(1,), (2,)]


def test_a_large_file_is_typed_by_all_its_rows(read, monkeypatch):
    monkeypatch.setattr("heldout.tables.delimited.LARGE_BYTES", 0)
    start = "zip,n,x\n" + "".join(f"{90000 + row},{row},{row}.5\n" for row in range(1000))
    assert read(start + "01234,7,1\n").frame.row(-1) == ("01234", 7, 1)
    assert read(start + "91234,7.5,NA\n").frame.row(-1) == (91234, 7.5, None)


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for place, value in cells.items():
            sheet[place] = value
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def test_a_workbook_keeps_every_digit(read):
    data = workbook(one={"A1": "x", "A2": 1e-12, "A3": 1 / 3, "A4": "#DIV/0!", "A5": 5.0, "B1": "n", "B4": 1})
    assert read(data).frame["x"].to_list() == [1e-12, 1 / 3, None, 5]


def test_the_sheet_is_chosen_by_name_or_by_the_target(read):
    data = workbook(old={"A1": "x", "A2": 1}, new={"A1": "y", "A2": 2})
    assert read(data).frame.rows() == [(1,)]
    assert read(data, sheet="New").frame.rows() == read(data, target="y").frame.rows() == [(2,)]
    with pytest.raises(HeldoutError, match="Did you mean 'new'"):
        read(data, sheet="news")


def rewritten(data, old, new):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as before, zipfile.ZipFile(saved, "w") as after:
        for name in before.namelist():
            after.writestr(name, re.sub(old, new, before.read(name)))
    return saved.getvalue()


@pytest.mark.parametrize("place", ["XFD1048576", "AW1000000"])
@pytest.mark.parametrize(
    "change",
    [
        (b"^$", b""),
        (rb'<dimension ref="[^"]*"', b'<dimension ref="A1:A2"'),
        (rb'<c r="(\w+)" (t="\w+")', rb"<c \2 r='\1'"),
        (rb'<c r="\w+"', b"<c/><c/><c/><c"),
    ],
    ids=["as saved", "stale size", "other spelling", "no references"],
)
def test_a_stray_cell_far_away_is_refused_before_it_exhausts_memory(read, place, change):
    data = rewritten(workbook(one={"A1": "x", "A2": 1, place: "oops"}, two={"A1": "y", "A2": 2}), *change)
    with pytest.raises(HeldoutError, match=r"The sheet 'one'.*stray cells"):
        read(data)
    assert read(data, sheet="two").frame.rows() == [(2,)]


def test_a_stray_cell_far_to_the_right_is_refused(read):
    with pytest.raises(HeldoutError, match="column 16,384"):
        read(workbook(one={"A1": "x", "A2": 1, "XFD3": "oops"}))


def test_a_stray_cell_nearer_by_is_left_out(read):
    cells = {f"{column}{row}": row for column in "AB" for row in range(2, 12)}
    table = read(workbook(one={"A1": "x", "B1": "y", **cells, "Z900": "oops"}))
    assert table.frame.rows() == [(row, row) for row in range(2, 12)]
    assert "beside the table" in " ".join(table.notes)


def test_an_opendocument_sheet_is_measured_with_its_repeats(read):
    def saved(gap):
        cell = '<table:table-cell office:value-type="float" office:value="7"/>'
        far = f'<table:table-cell table:number-columns-repeated="{gap // 1000}"/>{cell}' if gap else ""
        rows = (
            '<table:table-row><table:table-cell office:value-type="string"><text:p>x</text:p>'
            f"</table:table-cell></table:table-row><table:table-row>{cell}</table:table-row>"
            '<table:table-row table:number-rows-repeated="1000000"><table:table-cell/></table:table-row>'
            f"<table:table-row>{far}</table:table-row>"
        )
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            archive.writestr("content.xml", f'<a><table:table table:name="one">{rows}</table:table></a>')
        return data.getvalue()

    assert read(saved(0)).frame.rows() == [(7,)]
    with pytest.raises(HeldoutError, match="stray cells"):
        read(saved(40_000))


def test_number_cells_are_not_reread_under_a_decimal_comma(read):
    data = workbook(one={"A1": "x", "A2": 1.234, "A3": 2.345, "B1": "mixed", "B2": "2,5", "B3": 1.234})
    assert read(data).frame.rows() == [(1.234, 2.5), (2.345, 1.234)]


def test_a_stray_cell_in_a_later_sheet_does_no_harm(read):
    cells = {f"{column}{row}": row for column in "AB" for row in (2, 3)}
    data = workbook(one={"A1": "x", "B1": "y", **cells}, two={"XFD1048576": "oops"})
    assert read(data, target="y").frame.rows() == [(2, 2), (3, 3)]


def binary_workbook(cells):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    sheet = record(0x94, bytes(16)) + record(0x91)
    for (row, column), value in cells.items():
        kind, body = (6, text(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
        sheet += record(0, struct.pack("<I13x", row)) + record(kind, struct.pack("<I4x", column) + body)
    entry = record(0x9C, bytes(8) + text("r1") + text("one"))
    link = '<Relationships><Relationship Id="r1" Target="worksheets/sheet1.bin"/></Relationships>'
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.bin", entry + record(0x90) + record(0x84))
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(0x92))
    return saved.getvalue()


def test_a_binary_workbook_is_measured_and_read(read):
    cells = {(0, 0): "x", (0, 1): "y", (1, 0): 1.5, (1, 1): 2, (2, 0): 3, (2, 1): 4}
    assert read(binary_workbook(cells)).frame.rows() == [(1.5, 2), (3, 4)]
    with pytest.raises(HeldoutError, match="row 1,000,000 and column 7,"):
        read(binary_workbook({**cells, (999_999, 6): "oops"}))


def test_a_long_text_that_every_cell_shares_is_refused_before_it_is_copied(tmp_path):
    def saved(rows):
        pl.DataFrame({"note": ["word " * 6000] * rows, "y": range(rows)}).write_excel(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    assert len(read_table(saved(20), Reading())) == 20
    with pytest.raises(HeldoutError, match="expands to more than 100 MB"):
        read_table(saved(4000), Reading())
