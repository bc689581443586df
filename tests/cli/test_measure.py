"""`penside measure`."""

import os

import cv2
import pytest

from edge.simulator.renderer.scene import Sow
from edge.vision.capture.images import encode_jpeg
from edge.vision.inference.shapes import compute_perimeter, compute_width_and_length
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.stalls import render_row, render_stall


def test_measure_reads_images_directories_and_video(tmp_path):
    image, (truth, _) = render_row(Sow(0, 1), Sow(1, 3, tail_deg=0))
    (tmp_path / "Tag 1").mkdir()
    cv2.imwrite(str(tmp_path / "Tag 1" / "a.JPG"), image)
    (tmp_path / "half-copied.jpg").write_bytes(b"\xff\xd8")
    video = cv2.VideoWriter(
        str(tmp_path / "b.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 5, (1920, 1080)
    )
    for _ in range(3):
        video.write(image)
    video.release()

    result = run_penside_json("measure", tmp_path, "--every", 2, "--annotate", tmp_path / "seen")

    assert (result["frames"], result["refused"]) == (3, {"tail": 3})
    assert [measurement["frame"] for measurement in result["measurements"]] == [None, 0, 2]
    expected_sizes = [*compute_width_and_length(truth.keypoints), compute_perimeter(truth.outline)]
    for measurement in result["measurements"]:
        sizes = [measurement["width_px"], measurement["length_px"], measurement["perimeter_px"]]
        assert sizes == pytest.approx(expected_sizes, rel=0.05)
    assert "half-copied.jpg" in result["unreadable"][0]
    assert len(list((tmp_path / "seen").iterdir())) == 3
    second_run = run_penside("measure", tmp_path)
    assert "Frames: 4. Measurements: 4." in second_run.stdout
    assert "Do not rely on this model for real sows" in second_run.stderr


def test_measure_names_unreadable_input(tmp_path):
    assert "holds no pictures" in run_penside_expecting_error("measure", tmp_path)
    assert "gone.jpg: no such file" in run_penside_expecting_error("measure", tmp_path / "gone.jpg")
    (tmp_path / "notes.mp4").write_text("not a video")
    assert "notes.mp4: not a video" in run_penside_expecting_error(
        "measure", tmp_path / "notes.mp4"
    )
    (tmp_path / "notes.txt").write_text("a line of text\n" * 500)
    assert "notes.txt: not a video" in run_penside_expecting_error(
        "measure", tmp_path / "notes.txt"
    )


def test_measure_handles_non_utf8_file_names(tmp_path):
    image, _ = render_stall()
    (tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(encode_jpeg(image))
    (tmp_path / os.fsdecode(b"caf\xe9.MTS")).touch()
    result = run_penside_json("measure", tmp_path)
    assert result["measurements"][0]["source"].endswith(r"caf\xe9.jpg")
    assert r"caf\xe9.MTS: the name is not UTF-8" in result["unreadable"][0]
