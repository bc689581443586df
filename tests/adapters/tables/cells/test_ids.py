import pytest
import xlsxwriter

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.read import read_table
from edge.common.types.errors import UserError
from edge.features.cow.files.activity import read_activity
from edge.features.proximity.files.matrices import read_matrices
from edge.features.proximity.files.positions import read_fixes


def to_full_width(text):
    return "".join(chr(ord(letter) + 0xFEE0) for letter in text)


def write_file(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def read_table_id(directory, cell):
    path = write_file(directory / "herd.csv", f"animal;pen\n{cell};1\n")
    return read_table(path, [Column("animal")]).get_values("animal")[0]


def read_cowview_fix_id(directory, cell):
    path = write_file(directory / "FA.csv", f"FA,{cell},00AB,1602806400000,1,2,190\n")
    return next(read_fixes(path, ReadOptions())).names[0]


def read_cowview_activity_id(directory, cell):
    path = write_file(directory / "PAA.csv", f"PAA,{cell},00AB,1602806400000,600000,1,0,1,600000\n")
    return next(iter(read_activity([path], ReadOptions()).animals))[0]


def read_icetag_preamble_id(directory, cell):
    rows = "Date,Time,Motion Index,Steps,Lying\n2024-05-01,12:00:00,7,3,0:45.0\n"
    path = write_file(directory / "icetag.csv", f"Animal ID,{cell}\n{rows}")
    return next(iter(read_activity([path], ReadOptions()).animals))[0]


def read_tag_row_id(directory, cell):
    matrix, tags = (
        write_file(directory / "day.csv", "0,10\n10,0\n"),
        write_file(directory / "tags.csv", f"{cell},8"),
    )
    return read_matrices([matrix], tags, (), ReadOptions())[0].animals[0]


READERS = [
    read_table_id,
    read_cowview_fix_id,
    read_cowview_activity_id,
    read_icetag_preamble_id,
    read_tag_row_id,
]


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    "cell", [to_full_width("2421801"), "2.421801E+06", "2.421801000000000000e+06", "2421801.000"]
)
def test_losslessly_reformatted_id_is_restored(tmp_path, read, cell):
    assert read(tmp_path, cell) == "2421801"


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize("cell", ["2.42E+06", "2.4218e+06", "2.76E+14", "1.234567890123456768e+18"])
def test_rounded_id_is_rejected(tmp_path, read, cell):
    with pytest.raises(UserError, match="digits are lost"):
        read(tmp_path, cell)


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("1,01E+02", "101"),
        *((f"2{mark}421{mark}801", "2421801") for mark in "., '\N{NO-BREAK SPACE}"),
        ("2,421,801.00", "2421801"),
        ("2.421.801,00", "2421801"),
        ("2.421.000", "2421000"),
        ("4 711", "4711"),
        (to_full_width("DE-007"), "DE-007"),
        *((cell, cell) for cell in ("12E3", "1.000", "1.101", "1.10", "Nan", "007.0", "1.5E+00")),
    ],
)
def test_only_unambiguous_integer_ids_are_normalized(tmp_path, cell, name):
    assert read_table_id(tmp_path, cell) == name


@pytest.mark.parametrize("cell", ["NaN", "#N/A"])
def test_null_id_is_rejected(tmp_path, cell):
    path = write_file(tmp_path / "herd.csv", f"animal,pen\n{cell},1\n")
    with pytest.raises(UserError, match=f"row 2: animal '{cell}' has no value"):
        read_table(path, [Column("animal"), Column("pen")])


def test_unrequested_column_is_not_parsed_as_ids(tmp_path):
    path = write_file(tmp_path / "herd.csv", "animal,cells\n101,1.2E+05\n")
    assert read_table(path, [Column("animal")], other_columns="text").get_values("cells") == [
        "1.2E+05"
    ]


def test_workbook_id_over_15_digits_is_skipped(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "herd.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["animal", 276000912345678, 2760009123456780])

    table = read_table(tmp_path / "herd.xlsx", [Column("animal")], bad_rows="skip")

    assert table.get_values("animal") == ["276000912345678"]
    assert "digits are lost" in table.skipped_rows.examples[0]


def test_null_id_in_tag_row_is_not_counted(tmp_path):
    with pytest.raises(UserError, match="has 1 tags for the 2 rows"):
        read_tag_row_id(tmp_path, "NaN")
