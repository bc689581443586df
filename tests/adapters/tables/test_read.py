import gzip
import subprocess
import sys
import zipfile
from datetime import date, datetime

import pytest
import xlsxwriter

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.formats import delimited, workbook
from edge.adapters.tables.formats.sheet import Row, read_rows
from edge.adapters.tables.matrix import read_matrix
from edge.adapters.tables.read import read_chunks, read_table
from edge.common.types.errors import UserError

COLUMNS = (Column("animal", aliases=("cow",)), Column("time", "time"), Column("milk_kg", "number"))
PLAIN_CSV = "animal,time,milk_kg\n007,2016-05-02 14:00:00,29.5\nZoë,2016-05-13 02:30:00,1234\n"
EXPECTED_ROWS = [("007", 1462197600, 29.5), ("Zoë", 1463106600, 1234)]


@pytest.fixture
def write_file(tmp_path):
    def write_content(content, name="herd.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


def read_tuples(path, *read_options, **options):
    table = read_table(path, COLUMNS, *read_options, **options)
    return list(zip(*(table.get_values(column.name) for column in COLUMNS), strict=True))


FILE_VARIANTS = {
    "plain": PLAIN_CSV,
    "windows": PLAIN_CSV.replace("\n", "\r\n").encode("cp1252"),
    "byte order mark": PLAIN_CSV.encode("utf-8-sig"),
    "unicode text": PLAIN_CSV.replace(",", "\t").encode("utf-16"),
    "old mac": PLAIN_CSV.replace("\n", "\r"),
    "european": "sep=;\nCow;TIME;Milk (kg)\n007;2.5.2016 14:00;29,5\nZoë;13.5.16 2:30;1.234\n;;\n",
    "american": 'cow,time,milk kg\n007,5/2/16 2:00 PM,29.5\nZoë,5/13/2016 2:30 am,"1,234.0"\n',
    "titled": "Oakfield, May\n\n" + PLAIN_CSV.replace("\nZ", "\n \n,,\nZ"),
    "spaced": PLAIN_CSV.replace(",", " , "),
    "quoted": '"animal", "time", "milk_kg"\n"007", 1462197600000, "29.5"\n"Zoë", 1463106600, 1234',
    "noted": 'milk_kg,note,time,cow\n29.5,"a\nb",1462197600,007\n1234,5" cut,1463106600,Zoë\n',
}


@pytest.mark.parametrize("spelling", FILE_VARIANTS)
def test_file_variants_parse_identically(write_file, spelling):
    assert read_tuples(write_file(FILE_VARIANTS[spelling])) == EXPECTED_ROWS


def test_gzip_is_read_and_truncated_gzip_is_rejected(write_file):
    compressed = gzip.compress(PLAIN_CSV.encode())
    assert read_tuples(write_file(compressed, "herd.csv.gz")) == EXPECTED_ROWS
    with pytest.raises(UserError, match="ended before"):
        read_tuples(write_file(compressed[:-12], "herd.csv.gz"))


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd.mm.yy hh:mm"}) as writer:
        for title, cells in sheets.items():
            sheet = writer.add_worksheet(title)
            for corner, row in cells.items():
                sheet.write_row(corner, row)
    return path


SHEET = {
    "B2": ["Animal", "Time", "Milk kg"],
    "B3": [101, datetime.fromisoformat("2016-05-02 14:00"), 1.234],
    "B5": ["007", date(2016, 5, 2), "29,5"],
}


def test_table_is_located_in_workbook(tmp_path):
    path = save_workbook(tmp_path / "herd.xlsx", notes={"A9": ["May"]}, data=SHEET)
    assert read_tuples(path) == [("101", 1462197600, 1.234), ("007", 1462147200, 29.5)]
    assert read_table(path, COLUMNS).format_location(1) == f"{path}, row 5"


def test_two_matching_worksheets_are_rejected(tmp_path):
    with pytest.raises(UserError, match="sheets 'may' and 'june' both"):
        read_tuples(save_workbook(tmp_path / "herd.xlsx", may=SHEET, june=SHEET))


def test_oversized_workbook_is_rejected(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="stray cell"):
        read_tuples(save_workbook(tmp_path / "a.xlsx", data=SHEET | {"XFD1048576": [1]}))
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 10_000)
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 100_000)
    with pytest.raises(UserError, match="more than 10,000 bytes"):
        read_tuples(tmp_path / "b.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (b"PK\x03\x04 cut short", "not readable as a workbook"),
        (bytes(range(256)) * 9, "not readable as text"),
        ("x" * 6_000_000, "a row is longer"),
        ("a," * 20_000, "more than 10,000 columns"),
        ("Nr,time,milk_kg\n", "row 1: no column 'animal' among: Nr, .* --column animal=NAME"),
        ("animal,time,milk_kg,MILK_KG\n", "two columns are named"),
        (PLAIN_CSV + "\n8,1462197600,29,5\n", "row 5: has more cells than the header"),
        (PLAIN_CSV + "8,1462197600,29 kg\n", "row 4: milk_kg '29 kg' is not a number"),
        (PLAIN_CSV + "8,1462197600\n", "row 4: milk_kg has no value"),
        (PLAIN_CSV + "2.76E+14,1462197600,1\n", "row 4: animal .* rounded by a spreadsheet"),
        (PLAIN_CSV + '"8,1462197600,1\n9,1462197600,1\n', "row 4: .* quotation mark"),
    ],
    ids=range(12),
)
def test_invalid_file_error_names_cause(write_file, content, message):
    with pytest.raises(UserError, match=rf"herd\.csv.*{message}"):
        read_tuples(write_file(content))


def test_decompressed_size_limit_is_enforced(write_file, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_BYTES", 10_000)
    with pytest.raises(UserError, match="larger than 10,000 bytes"):
        read_tuples(write_file(gzip.compress(b"1,2\n" * 10_000), "herd.csv.gz"))


def test_invalid_rows_can_be_skipped(write_file):
    table = read_table(write_file(PLAIN_CSV + "Total,,1263.5\n" * 7), COLUMNS, bad_rows="skip")
    assert table.get_text("animal").names == ["007", "Zoë"]
    assert table.skipped_rows.count == 7
    assert "row 4: time has no value" in table.skipped_rows.examples[0]
    with pytest.raises(UserError, match="row 2"):
        read_tuples(write_file("animal,time,milk_kg\nTotal,,1\n"), bad_rows="skip")


def test_column_map_overrides_header_names(write_file):
    path = write_file("animal,Nr,time,milk_kg\nBella,101.0,1462197600,1\n")
    assert read_tuples(path, ReadOptions(columns={"animal": "nr"})) == [("101", 1462197600, 1)]
    with pytest.raises(UserError, match="no column 'No' for animal"):
        read_tuples(path, ReadOptions(columns={"animal": "No"}))


def test_other_column_types_are_inferred(write_file):
    path = write_file(",animal,kg,sire,sex\n0,a,1.5,007,f\n1,b,NA,12,\n")
    table = read_table(path, COLUMNS[:1], other_columns="any")
    actual = {name: table.get_values(name) for name in table.other_columns}
    assert actual == {"kg": [1.5, None], "sire": ["007", "12"], "sex": ["f", None]}


def test_explicit_header_reads_headerless_file(write_file):
    path = write_file("Export\nFA,7,1462197600000,5,9\n")
    assert read_tuples(path, header=["kind", "animal", "time", "milk_kg"]) == [("7", 1462197600, 5)]


def test_chunks_have_consistent_codes_row_numbers_and_format(write_file, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 200)
    lines = [f'"cow\n{n % 7}";02/05/2016 14:00;1.234' for n in range(60)]
    path = write_file("\n".join(["animal;time;milk_kg", *lines, "last;13/05/2016 02:30;29,5"]))
    assert len(list(read_chunks(path, COLUMNS))) > 5
    expected = [(f"cow\n{n % 7}", 1462197600, 1234) for n in range(60)]
    assert read_tuples(path) == [*expected, ("last", 1463106600, 29.5)]
    assert read_table(path, COLUMNS).row_numbers.tolist() == list(range(2, 63))


def test_read_rows_retains_line_numbers(write_file):
    assert read_rows(write_file("a, b \n\nc\n")) == [Row(1, ["a", "b"]), Row(3, ["c"])]


def test_read_matrix_skips_titles_and_locates_errors(write_file):
    matrix = read_matrix(write_file("Day one\n0;1,5;\n\n1,5;0;\n"), ReadOptions())
    assert matrix.tolist() == [[0, 1.5], [1.5, 0]]
    with pytest.raises(UserError, match="row 2, column 1: 'x' is not a number"):
        read_matrix(write_file("0,1\nx,0\n"), ReadOptions())


def test_reading_imports_only_required_libraries(write_file):
    program = f"""
import sys, pathlib
from edge.adapters.tables.formats.sheet import read_rows
path = pathlib.Path({str(write_file("a,b"))!r})
read_rows(path)
assert not {{"polars", "chardet", "python_calamine"}} & set(sys.modules)
from edge.adapters.tables.read import Column, read_table
read_table(path, [Column("a", "time")], other_columns="any")
assert "pandas" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
