import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.adapters.tables.columns import ReadOptions
from edge.adapters.tables.external_sort import ExternalTimeSorter
from edge.common.types.errors import UserError
from edge.common.types.readings import Activity, Climate, Fix
from edge.features.recordings import detect_reading_kind, read_recording

START_TIME = 1462147200


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        (
            f"tag,time,x,y\nb,{START_TIME + 9000},3,4\na,{START_TIME},1,2\na,{START_TIME + 1},,\n",
            [Fix(START_TIME, "a", 1, 2), Fix(START_TIME + 9000, "b", 3, 4)],
        ),
        (f"FA,7,00000007,{START_TIME}000,150,250,90\n", [Fix(START_TIME, "7", 1.5, 2.5)]),
        (
            f"pen,time,air_c,remark\n3,{START_TIME},21,checked\n",
            [Climate(START_TIME, "3", {"air_c": 21})],
        ),
        (f"animal,time,steps\n007,{START_TIME},5\n", [Activity(START_TIME, animal="007", steps=5)]),
        (
            f"pen,time,co2,air_c\n3,{START_TIME + 5},,20.5\n3,{START_TIME},900,21\n"
            f"3,{START_TIME + 9},,\n",
            [
                Climate(START_TIME, "3", {"co2": 900, "air_c": 21}),
                Climate(START_TIME + 5, "3", {"air_c": 20.5}),
            ],
        ),
    ],
)
def test_read_recording_detects_kind_and_sorts_by_time(tmp_path, text, readings):
    (path := tmp_path / "recording.csv").write_text(text)
    recording = read_recording(path, ReadOptions())
    assert (recording.kind, recording.reading_count) == (readings[0].kind, len(readings))
    assert list(recording.iter_chunks(1)) == [[reading] for reading in readings]


@pytest.mark.parametrize("header", ["animal,pen,date,event", "animal,parity,milk_kg"])
def test_read_recording_rejects_herd_list(tmp_path, header):
    (path := tmp_path / "herd.csv").write_text(f"{header}\n")
    assert detect_reading_kind(path, ReadOptions()) is None
    with pytest.raises(UserError, match="not a recording"):
        read_recording(path, ReadOptions())


@given(st.lists(st.lists(st.integers(0, 30).map(lambda n: n * 900.0))), st.integers(1, 9))
def test_external_sort_is_stable(chunks, size):
    sorter, rows = ExternalTimeSorter(), []
    for times in chunks:
        numbered = [[time, len(rows) + n] for n, time in enumerate(times)]
        sorter.add_rows(np.array(numbered))
        rows += numbered
    assert [row for chunk in sorter.iter_chunks(size) for row in chunk.tolist()] == sorted(rows)


def test_read_recording_preserves_tags_across_cowview_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.adapters.tables.formats.delimited.BLOCK_BYTES", 400)
    tags = [str(tag) for tag in np.random.default_rng(0).integers(100, 130, 200)]
    rows = (f"FA,{tag},00AB,{1_602_806_400 + n}000,{n},0,190" for n, tag in enumerate(tags))
    (tmp_path / "FA.csv").write_text("\n".join(rows))

    (fixes,) = read_recording(tmp_path / "FA.csv", ReadOptions()).iter_chunks(1000)

    assert [fix.tag for fix in fixes] == tags
