"""Number, date and time parsing, including the errors for ambiguous values."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.read import read_table
from edge.adapters.tables.write import write_csv
from edge.common.types.errors import UserError

BERLIN = ZoneInfo("Europe/Berlin")
MAY_2 = 1462147200


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("spelling") / "cells.csv"


@pytest.fixture(scope="module")
def read_column(path):
    def read_cells(kind, cells, animals="a", bad_rows="raise", **read_options):
        rows = (f"{animals[n % len(animals)]};{cell}" for n, cell in enumerate(cells))
        path.write_text("\n".join(["animal;value", *rows]), encoding="utf-8")
        columns = [Column("animal"), Column("value", kind, allow_empty=True)]
        return read_table(path, columns, ReadOptions(**read_options), bad_rows=bad_rows).get_values(
            "value"
        )

    return read_cells


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "0.5"], [1.234, 0.5]),
        (["1.234", "0,5", "1,234"], [1234, 0.5, 1.234]),
        (["1,234", "1,234.5"], [1234, 1234.5]),
        (["12,5", "13.5"], [12.5, 13.5]),
        (["1\N{NO-BREAK SPACE}234,5", "−3", "1,5E+03", "n/a", ""], [1234.5, -3, 1500, None, None]),
    ],
)
def test_decimal_mark_is_inferred_from_file(read_column, cells, numbers):
    assert read_column("number", cells) == numbers


def test_ambiguous_number_requires_decimal_option(read_column):
    with pytest.raises(UserError, match=r"row 3: value '1.234' may mean 1.234 or 1234.*--decimal"):
        read_column("number", ["7", "1.234"], bad_rows="skip")
    assert read_column("number", ["1.234"], decimal=",") == [1234]
    assert read_column("number", ["1.234"], decimal=".") == [1.234]


@pytest.mark.parametrize("cell", ["inf", "1e999", "1.2.3", "1 2", "1_000", ",", "e5", "0x10"])
def test_invalid_number_is_rejected(read_column, cell):
    with pytest.raises(UserError, match="is not a number"):
        read_column("number", ["0.5", cell])


@pytest.mark.parametrize(
    "cell",
    [
        *("2016-05-02", "2016/5/2", "20160502", "02.05.2016", "2.5.16", "2 May 2016"),
        *("02-May-16", "May 2, 2016", "42492", "2016-05-02T23:00:00Z"),
    ],
)
def test_unambiguous_date_formats_are_parsed(read_column, cell):
    assert read_column("date", [cell, ""]) == [date(2016, 5, 2), None]


def test_date_order_is_inferred_from_file(read_column):
    assert read_column("date", ["02/05/2016", "13/05/2016"])[0] == date(2016, 5, 2)
    assert read_column("date", ["02/05/2016", "05/13/2016"])[0] == date(2016, 2, 5)


@pytest.mark.parametrize("cells", [["02/05/2016"], ["16-05-02"], ["13/5/16", "5/13/16", "2/5/16"]])
def test_ambiguous_date_is_rejected(read_column, cells):
    with pytest.raises(UserError, match=r"row \d: .* may mean"):
        read_column("date", cells)


def test_date_order_option_resolves_ambiguity(read_column):
    assert read_column("date", ["05/02/2016"], date_order="mdy") == [date(2016, 5, 2)]
    assert read_column("date", ["16-05-02"], date_order="ymd") == [date(2016, 5, 2)]


@pytest.mark.parametrize(
    "cell",
    [
        *("2016-05-02T00:00:00Z", "2016-05-02T05:30:00+05:30", "2016-05-01 20:00:00-04:00"),
        *("2016-05-02T02:00:00.000", "2016-05-02 02:00:00", "2016-05-02T01:00:00+0100"),
        *("2016-05-02 00:00 UTC", "2.5.2016, 2:00", "1462147200", "1462147200000", "1462147200,0"),
    ],
)
def test_equivalent_time_formats_parse_identically(read_column, cell):
    assert read_column("time", [cell, ""], zone=BERLIN) == [MAY_2, None]
    assert read_column("time", ["", "2 May 2016 2:00 AM", cell], zone=BERLIN)[1:] == [MAY_2, MAY_2]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([MAY_2, MAY_2, "42492.5"], "format the column as a date"),
        (["20160532"], "is not between 1990"),
        (["1.46215E+12"], "rounded by a spreadsheet"),
        ([MAY_2, MAY_2, 0], "row 4: value '0' is not between 1990"),
        (["2016-02-30 10:00:00"], "is not a date"),
        (["2016-05-02 25:00"], "is not a date and time"),
        (["14:30"], "has no date"),
        (["2016-03-27 02:30"], "does not exist in Europe/Berlin"),
        ([f"2016-10-30 02:{minute}" for minute in (50, 30, 10)], "came twice"),
    ],
)
def test_invalid_time_is_rejected(read_column, cells, message):
    with pytest.raises(UserError, match=message):
        read_column("time", cells, zone=BERLIN)


@pytest.mark.parametrize("cell", ["42492.083333", "42492,083333", "42492 02:00"])
def test_spreadsheet_day_number_is_local_time(read_column, cell):
    assert read_column("time", [cell, "2016-05-02 02:00"], zone=BERLIN) == [MAY_2, MAY_2]


@pytest.mark.parametrize(
    ("cell", "date_order"),
    [("02.05.16", None), ("02.05.16", "dmy"), ("05.02.2016", "mdy"), ("16.05.02", "ymd")],
)
def test_date_order_applies_to_dotted_dates(read_column, cell, date_order):
    assert read_column("date", [cell], date_order=date_order) == [date(2016, 5, 2)]


def test_dotted_date_among_month_first_dates_is_ambiguous(read_column):
    with pytest.raises(UserError, match="--date-order"):
        read_column("date", ["05.02.2016", "05/13/2016"])


def test_relative_times_may_start_at_zero(read_column):
    assert read_column("time", [0, 10, 20]) == [0, 10, 20]


@pytest.mark.parametrize("step", [60, 1800, 3600])
@pytest.mark.parametrize("start", [1459029600, 1477778400], ids=["spring", "autumn"])
def test_local_times_are_converted_across_dst_transition(read_column, start, step):
    timestamps = [timestamp for timestamp in range(start, start + 6 * 3600, step) for _ in "ab"]
    cells = [
        f"{datetime.fromtimestamp(timestamp, BERLIN):%d.%m.%Y %H:%M}" for timestamp in timestamps
    ]
    assert read_column("time", cells, animals="ab", zone=BERLIN) == timestamps


def test_date_and_time_columns_are_combined(path):
    column = Column("time", "time", aliases=("date",), time_of_day="time")
    for text in ("Date,Time\n2.5.2016,12:00 AM", f"date,time\n2016-05-02,{MAY_2}"):
        path.write_text(text)
        assert read_table(path, [column]).get_values("time") == [MAY_2]


def test_write_csv_escapes_formulas_and_leading_zeros(path):
    path.unlink(missing_ok=True)
    write_csv(path, ["=name", "kg"], [("=1+1", -1.5), ("007", None), ("O'Neil", date(2016, 5, 2))])
    written = path.read_text(encoding="utf-8-sig")
    assert written == "'=name,kg\n'=1+1,-1.5\n'007,\nO'Neil,2016-05-02\n"


@given(st.lists(st.text("a07=-@'\",; ë\n\r", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_written_csv_round_trips(path, names):
    path.unlink(missing_ok=True)
    write_csv(path, ["name", "n"], [(name, 1) for name in names])
    table = read_table(path, [Column("name"), Column("n", "number")])
    normalized = [
        name.replace("\r\n", "\n").replace("\r", "\n") for name in table.get_values("name")
    ]
    assert normalized == [name.replace("\r\n", "\n").replace("\r", "\n") for name in names]
