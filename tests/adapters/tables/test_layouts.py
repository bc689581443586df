"""Layouts that exports use: a separate clock column, units in headers, and a file per animal."""

import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.adapters.tables.formats.sheet import select_read_options
from edge.common.types.errors import UserError
from edge.features.cow.files.activity import read_activity
from edge.features.proximity.files.positions import read_fixes

MIDNIGHT = 1_714_953_600
GERMAN_COLUMNS = {"animal": "Kuh", "steps": "Schritte"}


@pytest.fixture
def write_file(tmp_path):
    def write_text(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_text


def read_readings(path, **options):
    return [
        r for chunk in read_activity([path], ReadOptions(**options)).iter_chunks(99) for r in chunk
    ]


def read_positions(path, **options):
    (fixes,) = read_fixes(path, ReadOptions(**options))
    return [(fixes.names[tag], x) for tag, x in zip(fixes.tag, fixes.x.round(6), strict=True)]


@pytest.mark.parametrize(
    ("clocks", "columns"),
    [
        (("08:00", "10:30"), {"time": "Tag"}),
        (("8:00 AM", "10:30 AM"), {"date": "Tag"}),
        (("08:00", "10:30"), {"date": "Tag", "time": "Uhr"}),
        (("0800", "1030"), {"time": "Tag", "clock": "Uhr"}),
        (("8", "10.30"), {"time": "Tag", "clock": "Uhr"}),
    ],
)
def test_date_and_clock_columns_are_combined_under_any_headers(write_file, clocks, columns):
    path = write_file("Kuh;Uhr;Tag;Schritte\n" + "".join(f"7;{c};06.05.2024;5\n" for c in clocks))
    readings = read_readings(path, columns=GERMAN_COLUMNS | columns)
    assert [reading.time - MIDNIGHT for reading in readings] == [8 * 3600, 10.5 * 3600]


@pytest.mark.parametrize("cells", [("8,1", "9,1"), ("08:00,09:00", "09:00,10:00")])
def test_repeated_dates_without_one_clock_column_name_the_option(write_file, cells):
    path = write_file("animal,date,steps,a,b\n" + "".join(f"7,2024-05-06,5,{c}\n" for c in cells))
    with pytest.raises(UserError, match="--column clock="):
        read_readings(path)


def test_duration_in_daily_totals_is_not_a_clock(write_file):
    rows = "7,2024-05-06,11:30,5\n7,2024-05-07,09:10,5\n7,2024-05-08,12:45,5\n"
    readings = read_readings(write_file(f"animal,date,resting,steps\n{rows}"))
    assert [reading.time % 86_400 for reading in readings] == [0, 0, 0]


def test_units_in_activity_headers_are_converted(write_file):
    header = "cow,time,Lying (min),Chewing min/h,milk_lb,Temperature (F)"
    path = write_file(f"{header}\n7,{MIDNIGHT},30,20,100,104\n")
    (reading,) = read_readings(path, columns={"rumination_s": "Chewing min/h"})
    actual = reading.lying_s, reading.rumination_s, reading.milk_kg, reading.temperature_c
    assert actual == pytest.approx((1800, 1200, 45.359237, 40))


@pytest.mark.parametrize(
    ("header", "scale", "options"),
    [
        ("x_cm,y_cm", 100, {}),
        ("X [mm],Y [mm]", 1000, {}),
        ("east (cm),north (cm)", 100, {"columns": {"x": "east (cm)", "y": "north (cm)"}}),
        ("x,y", 100, {"length_unit": "cm"}),
    ],
)
def test_coordinates_are_converted_to_metres(write_file, header, scale, options):
    path = write_file(
        f"tag,time,{header}\nA,{MIDNIGHT},{2 * scale},0\nB,{MIDNIGHT},{9 * scale},0\n"
    )
    assert read_positions(path, **options) == [("A", 2), ("B", 9)]


@pytest.mark.parametrize("step", [60, 200.5, 0.00002])
def test_coordinates_unlikely_to_be_metres_name_the_option(write_file, step):
    rows = "".join(f"A,{MIDNIGHT + n},{11 + n * step},52\n" for n in range(10))
    with pytest.raises(UserError, match="--unit"):
        read_positions(write_file(f"tag,time,x,y\n{rows}"))


def test_file_name_is_the_id_only_if_no_column_could_be(write_file):
    activity = write_file("Date;Time;steps\n2024-05-06;08:00;5\n", "0412.csv")
    assert [reading.animal for reading in read_readings(activity)] == ["0412"]
    positions = write_file(f"time,x,y,z\n{MIDNIGHT},1,2,3\n", "T7.csv")
    with pytest.raises(UserError, match=r"--column tag=z, or pass --id-from-name"):
        read_positions(positions)
    assert read_positions(positions, id_from_name=True) == [("T7", 1)]


def test_heatime_report_without_raw_activity_names_the_column(write_file):
    path = write_file("Cow Number,Date,Time,Activity Change\n7,2024-05-06,08:00,-4\n")
    with pytest.raises(UserError, match="Heatime report lacks the column Raw Activity Data"):
        read_readings(path)


@pytest.mark.parametrize(
    ("date", "clocks", "clock_name"),
    [
        ('"May 6, 2024"', ("6:00", "18:00"), "Uhr"),
        ("2024-05-06T00:00:00.000", ("6:00", "18:00"), "Uhr"),
        ("06.05.2024 0:00", ("6:00", "18:00"), "Uhr"),
        ("45418", ("0.25", "0.7500"), "time"),
        ("20240506", ("60000", "180000"), "time"),
    ],
)
def test_other_date_and_clock_spellings_are_combined(write_file, date, clocks, clock_name):
    rows = "".join(f"7,{date},{clock},5\n" for clock in clocks)
    readings = read_readings(write_file(f"cow,date,{clock_name},steps\n{rows}"))
    assert [reading.time - MIDNIGHT for reading in readings] == [6 * 3600, 18 * 3600]


def test_clock_column_is_judged_beyond_first_instant_of_large_herd(write_file):
    keys = [(cow, hour) for hour in range(2) for cow in range(100)]
    hours = "".join(f"{cow},2024-05-06,{hour},5\n" for cow, hour in keys)
    with pytest.raises(UserError, match="--column clock="):
        read_readings(write_file(f"cow,date,hour,steps\n{hours}"))
    timestamps = "".join(f"{cow},2024-05-06 0{hour}:00,1:00,5\n" for cow, hour in keys)
    readings = read_readings(write_file(f"cow,time,length,steps\n{timestamps}"))
    assert {reading.time - MIDNIGHT for reading in readings} == {0, 3600}


def test_overlapping_exports_of_daily_totals_need_no_clock(write_file):
    rows = "7,2024-05-06,A,24:00,5\n7,2024-05-07,A,24:00,6\n" * 2
    readings = read_readings(write_file(f"cow,date,pen,length,steps\n{rows}"))
    assert {reading.time - MIDNIGHT for reading in readings} == {0, 86_400}


def test_daily_totals_with_unknown_id_header_name_the_id_option(write_file):
    rows = "".join(f"{cow},2024-05-06,5\n" for cow in range(4))
    with pytest.raises(UserError, match="--column animal=Tier"):
        read_readings(write_file(f"Tier,date,steps\n{rows}"))


def test_absent_clock_applies_with_shared_column_map(write_file):
    options = ReadOptions(columns={"clock": "none", "sire": "Vater"})
    assert select_read_options(write_file("pen,date\n"), options).columns == {"clock": "none"}


def test_unit_in_only_one_coordinate_header_is_rejected(write_file):
    with pytest.raises(UserError, match="only the header of x names a unit"):
        read_positions(write_file(f"tag,time,x (cm),y\nA,{MIDNIGHT},200,300\n"))


@pytest.mark.parametrize(("x", "has_warning"), [(12.5, False), (1250, True), (512_000.5, False)])
def test_coordinates_far_from_origin_produce_warning(write_file, caplog, x, has_warning):
    assert read_positions(write_file(f"tag,time,x,y\nA,{MIDNIGHT},{x},3\n")) == [("A", x)]
    assert ("--unit cm" in caplog.text) == has_warning
