import os
import time
from datetime import datetime, timezone
from zoneinfo import ZoneInfo

import cv2
import numpy as np
import pytest

from edge.common.config.camera import Camera
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.vision.capture.frame import Frame
from edge.vision.capture.recordings import parse_filename_time
from edge.vision.capture.source import open_source

FRAME_TIME = datetime(2026, 3, 2, 8, 30, 5, tzinfo=timezone.utc).timestamp()


def open_path(path, cursor=None, **settings):
    return open_source(Camera(name="a", source=str(path), **settings), timezone.utc, cursor)


def read_frames(source):
    return [Frame(f.time, f.decode_image(), f.file) for f in iter(source.fetch_frame, None)]


def write_image(path, mtime=FRAME_TIME):
    path.write_bytes(cv2.imencode(".png", np.zeros((8, 8, 3), np.uint8))[1])
    os.utime(path, (mtime, mtime))


@pytest.mark.parametrize(
    "name",
    [
        "2026-03-02_09-30-05.jpg",
        "IMG_20260302_093005.JPG",
        "row 1 2026-03-02 09.30.05.png",
        "cam_01_20260302093005123.jpg",
        "20260302T083005Z.jpg",
        f"{FRAME_TIME:.0f}.jpg",
        f"snap-{FRAME_TIME:.0f}000.jpg",
    ],
)
def test_filename_time_is_parsed_in_the_farm_timezone(name):
    assert parse_filename_time(name, ZoneInfo("Europe/Berlin")) == FRAME_TIME


@pytest.mark.parametrize("name", ["left01.jpg", "2026-13-45_09-30-05.jpg", "20260302.jpg"])
def test_filename_without_a_valid_time_gives_none(name):
    assert parse_filename_time(name, timezone.utc) is None


def test_directory_is_read_in_time_order_and_resumes_at_the_cursor(tmp_path):
    for name in ("z.PNG", "y.png", "._y.png", "notes.txt", "a-20260302T100000Z.png"):
        write_image(tmp_path / name)
    first, *rest = read_frames(open_path(tmp_path))
    assert [frame.file for frame in (first, *rest)] == ["y.png", "z.PNG", "a-20260302T100000Z.png"]

    resumed = open_path(tmp_path, cursor=(first.time, first.file))
    assert [frame.file for frame in read_frames(resumed)] == [frame.file for frame in rest]
    write_image(tmp_path / "later.png", FRAME_TIME + DAY)
    assert [frame.file for frame in read_frames(resumed)] == ["later.png"]


def test_corrupt_image_is_reported_and_skipped(tmp_path):
    write_image(tmp_path / "b.png", FRAME_TIME + 1)
    (tmp_path / "20260302T000000Z.jpg").touch()
    source = open_path(tmp_path)
    with pytest.raises(UserError, match=r"000Z\.jpg: not a picture"):
        source.fetch_frame()
    assert [frame.file for frame in read_frames(source)] == ["b.png"]


def test_future_image_does_not_advance_the_cursor(tmp_path):
    write_image(tmp_path / f"{to_datetime(time.time() + 5 * HOUR):%Y%m%dT%H%M%SZ}.png")
    source = open_path(tmp_path)
    with pytest.raises(UnavailableError, match="dated in the future"):
        source.fetch_frame()
    write_image(tmp_path / "now.png")
    assert source.fetch_frame().file == "now.png"


@pytest.mark.parametrize("every_s", [2, 30])
def test_video_is_sampled_in_video_time_and_resumes_at_the_cursor(tmp_path, every_s):
    path = tmp_path / "20260302T083005Z.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (64, 64))
    for index in range(1000):
        writer.write(np.full((64, 64, 3), 20 + index // 5, np.uint8))
    writer.release()

    all_frames = read_frames(open_path(path, every_s=every_s))
    assert [frame.time - FRAME_TIME for frame in all_frames] == list(range(0, 100, every_s))
    for start in (0, len(all_frames) // 2, len(all_frames) - 1):
        rest = read_frames(open_path(path, (all_frames[start].time, path.name), every_s=every_s))
        assert [frame.time for frame in rest] == [frame.time for frame in all_frames[start + 1 :]]
        for frame in rest:
            assert frame.image.mean() == pytest.approx(20 + 2 * (frame.time - FRAME_TIME), abs=5)


def test_missing_or_unreadable_recording_is_reported(tmp_path):
    with pytest.raises(UnavailableError, match="no folder or video"):
        open_path(tmp_path / "gone")
    (tmp_path / "a.mp4").write_text("not a video")
    (tmp_path / "notes.txt").write_text("a line of text\n" * 500)
    for name in ("a.mp4", "notes.txt"):
        with pytest.raises(UserError, match="not a video"):
            open_path(tmp_path / name)


def test_non_utf8_filename_is_escaped_and_read_once(tmp_path):
    write_image(tmp_path / os.fsdecode(b"caf\xe9.png"))
    (frame,) = read_frames(open_path(tmp_path))
    assert frame.file == r"caf\xe9.png"
    assert read_frames(open_path(tmp_path, cursor=(frame.time, frame.file))) == []
