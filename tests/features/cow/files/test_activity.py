import random
from zoneinfo import ZoneInfo

import pytest

from edge.adapters.tables.columns import ReadOptions
from edge.common.types.errors import UserError
from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR
from edge.features.cow.files.activity import read_activity
from edge.features.cow.files.vendor_formats import detect_format

NOON = 1_714_564_800  # 2024-05-01T12:00Z

ICETAG = """IceTag ID:,,5001,,,,
Site ID:,,n/a,,,,
Animal ID:,,{animal},,,,
File Time Zone:,,W. Europe Standard Time,,,,

Date,Time,Motion Index,Standing,Lying,Steps,Lying Bouts
01.05.2024,14:00:00,7,0:15.0,0:45.0,3,0
01.05.2024,14:01:00,NA,NA,NA,NA,NA
01.05.2024,14:02:00,0,0:00.0,1:00.0,0,0
"""


@pytest.fixture
def read_texts(tmp_path):
    def read_texts(*texts, **read_options):
        paths = [tmp_path / f"{number}.csv" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        table = read_activity(paths, ReadOptions(**read_options))
        return [reading for chunk in table.iter_chunks(50) for reading in chunk]

    return read_texts


def test_plain_format_identifies_rows_by_animal_or_tag(read_texts):
    text = (
        f"Animal,Tag,Time,Steps,Milk (kg)\n007,1,{NOON},5,\n,2,{NOON},,9.5\n007,1,{NOON + 60},,\n"
    )
    assert read_texts(text) == [
        Activity(NOON, "007", steps=5),
        Activity(NOON, tag="2", milk_kg=9.5),
    ]


def test_shuffled_files_are_read_in_time_order(read_texts):
    times = list(range(NOON, NOON + 5 * DAY, HOUR))
    random.Random(0).shuffle(times)
    steps = "animal,time,steps\n" + "".join(f"a,{time},1\n" for time in times)
    lying = "animal,time,lying_s\n" + "".join(f"b,{time},2\n" for time in times)
    assert read_texts(steps, lying) == [
        reading
        for time in sorted(times)
        for reading in (Activity(time, "a", steps=1), Activity(time, "b", lying_s=2))
    ]


@pytest.mark.parametrize(
    ("animal", "identity"), [("n/a", {"tag": "5001"}), ("Zoë", {"animal": "Zoë"})]
)
def test_icetag_format_reads_id_from_preamble(read_texts, animal, identity):
    assert read_texts(ICETAG.format(animal=animal), zone=ZoneInfo("Europe/Zurich")) == [
        Activity(NOON, **identity, steps=3, activity=7, lying_s=45),
        Activity(NOON + 120, **identity, steps=0, activity=0, lying_s=60),
    ]


def test_heatime_format_combines_date_and_time_columns(read_texts):
    text = (
        ",Cow Number,Date,Time,Raw Activity Data,Activity Change\n1,21,2024-05-01,12:00 PM,33,5\n"
    )
    assert read_texts(text) == [Activity(NOON, "21", activity=33)]


def test_paa_format_yields_one_reading_per_covered_interval(read_texts):
    def make_row(start, activity, cm, seconds):
        return f"PAA,24,0018,{start * 1000},600000,{activity},{cm},1,{seconds * 1000}\n"

    walking = make_row(NOON, 2, 850, 100)
    text = make_row(NOON, 1, 0, 50) + walking + make_row(NOON, 3, 0, 450) + walking
    text += make_row(NOON + 600, 999, 0, 500) + make_row(NOON + 600, 4, 0, 100)
    assert read_texts(text) == [
        Activity(NOON, tag="24", alley_s=150, cubicle_s=450, trough_s=0, distance_m=8.5)
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"animal,time,stride\na,{NOON},1\n", "0.csv: has none of the columns steps, activity"),
        (f"animal,time,steps\na,{NOON},1\n,{NOON},1\n", "0.csv, row 3: names no animal or tag"),
        (f"animal,time,steps\na,{NOON},many\n", "0.csv, row 2"),
        (ICETAG.format(animal="a").replace("0:45.0", "long"), "row 7: Lying is 'long'"),
        (
            "animal,time,steps\n" + "".join(f"{n},{NOON},1\n" for n in range(10_001)),
            "more than 10,000 animals",
        ),
    ],
    ids=["no measure", "no animal", "no number", "no duration", "too many"],
)
def test_invalid_file_raises_error_with_cause(read_texts, text, message):
    with pytest.raises(UserError, match=message):
        read_texts(text)


def test_detect_format_returns_none_for_other_tables(tmp_path):
    path = tmp_path / "other.csv"
    for header in ("tag,time,x,y", "pen,time,temperature_c"):
        path.write_text(f"{header}\n1,{NOON},2,3\n")
        assert detect_format(path, ReadOptions()) is None


@pytest.mark.parametrize(
    ("name", "animals", "readings"),
    [
        ("heatime-collars/February 25 2019.xlsx", 83, 6_309),
        ("icetag-exports/516b_2.csv", 1, 66_193),
        ("cowview-activity/PAA_20201017T000000UTC.csv", 233, pytest.approx(33_393, rel=0.01)),
    ],
)
def test_unmodified_vendor_exports_yield_expected_counts(shared_data, name, animals, readings):
    table = read_activity([shared_data / name], ReadOptions())
    assert (len(table.animals), len(table)) == (animals, readings)


@pytest.mark.parametrize(
    ("column_name", "expected_hint"), [("lyng_s", "mean lying_s"), ("rest", "Use animal, ")]
)
def test_column_map_with_unknown_name_is_rejected(read_texts, column_name, expected_hint):
    with pytest.raises(UserError, match=expected_hint):
        read_texts(f"animal,time,steps,Liegen\n7,{NOON},5,60\n", columns={column_name: "Liegen"})


def test_shared_column_map_allows_columns_of_other_tables(read_texts):
    text = f"animal,time,steps,Bucht\n7,{NOON},5,3\n"
    assert read_texts(text, columns={"pen": "Bucht"}, is_shared=True) == [
        Activity(NOON, "7", steps=5)
    ]
