"""`penside calibrate`."""

import shutil

import cv2
import numpy as np
import pytest
import yaml
from PIL import ExifTags, Image

from edge.adapters.html_report.figures import render_png
from edge.common.config.calibration import read_calibration, save_calibration
from edge.common.config.load import load_config
from edge.features.sow.calibration import calibrate_lens
from edge.features.sow.calibration_report import draw_board_sheet
from edge.features.sow.measurement.stall_measurer import build_camera_geometry
from edge.simulator.renderer.render import build_floor_image, render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure
from edge.simulator.sows import build_exact_calibration, compute_stall_box
from edge.vision.geometry.calibration_board import DEFAULT_BOARD, CalibrationBoard
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json

VIEW = CameraView(yaw_deg=3, roll_deg=-2)


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stalls = {str(stall): compute_stall_box(VIEW, BarnScene(), stall) for stall in range(3)}
    camera = {"name": "row", "source": "frames", "stalls": stalls}
    path = tmp_path / "penside.yaml"
    path.write_text(yaml.safe_dump({"farm": "a", "device": "b", "cameras": [camera]}))
    return load_config(path)


def read_stored_calibration(config):
    return read_calibration(config.cameras[0], config.data_dir)


def render_board_photo(config, view):
    """Save the true lens calibration, and render the printed board on the floor as floor.jpg."""
    lens_only = build_exact_calibration("row", view, BarnScene()).model_copy(
        update={"pose": None, "view": None}
    )
    save_calibration(config.cameras[0].get_calibration_path(config.data_dir), lens_only)
    sheet, paper = draw_board_sheet(CalibrationBoard(9, 6, 0.025))
    assert paper == "A4"
    board_image = cv2.imdecode(np.frombuffer(render_png(sheet), np.uint8), cv2.IMREAD_COLOR)
    billboards = [build_floor_image(board_image, (0, 0.3), 0.297, 0.21)]
    cv2.imwrite(
        "floor.jpg", render_scene(view, BarnScene(), [], Exposure(blur_px=1.1), billboards)[0]
    )


def test_board_pdf_has_paper_size(config, tmp_path):
    assert "on A4 at 100%" in run_penside("calibrate", "board").stdout
    assert b"/MediaBox [ 0 0 841.88" in (tmp_path / "board.pdf").read_bytes()


def test_lens_calibrates_from_real_chessboard_photos(config, shared_data, tmp_path):
    lens = run_penside_json("calibrate", "lens", shared_data / "chessboard", "--camera", "row")
    assert lens["fx"] == pytest.approx(535.9, rel=0.01)
    assert lens["rms_px"] < 0.5
    assert read_stored_calibration(config).lens.fx == lens["fx"]
    assert (tmp_path / "lens.png").exists()


def test_lens_tolerates_unusable_images_and_unwritable_figure(config, shared_data, tmp_path):
    for photo in sorted((shared_data / "chessboard").iterdir())[:4]:
        shutil.copy(photo, tmp_path)
    larger_image = cv2.resize(cv2.imread("left01.jpg"), (800, 600))
    cv2.imwrite("larger.jpg", larger_image)
    (tmp_path / "broken.jpg").touch()
    (tmp_path / "lens.png").mkdir()
    lens = run_penside_json("calibrate", "lens", tmp_path)
    assert lens["fx"] == pytest.approx(535.9, rel=0.01)
    assert (lens["unused"], lens["picture"]) == (["broken.jpg", "larger.jpg"], None)

    cv2.imwrite("larger-too.jpg", larger_image)
    assert "one camera at one size" in run_penside_expecting_error("calibrate", "lens", tmp_path)


def test_lens_from_four_charuco_photos_reports_too_few_photos(config, shared_data):
    options = "--board", "5x7", "--square-mm", "40"
    lens = run_penside_json("calibrate", "lens", shared_data / "charuco", *options)
    assert lens["fx"] == pytest.approx(452.5, rel=0.05)
    assert (lens["photos"], lens["good"]) == (4, False)
    assert "Take 15 to 20" in lens["problems"][0]


def test_stall_recovers_pose_from_board_on_floor(config):
    render_board_photo(config, VIEW)
    pose = run_penside_json("calibrate", "stall", "floor.jpg")
    assert pose["height_m"] == pytest.approx(2.4, abs=0.01)
    angles = [pose[f"{name}_deg"] for name in ("pitch", "yaw", "roll")]
    assert angles == pytest.approx([46, 3, -2], abs=0.25)

    _, reference_view = build_camera_geometry(read_stored_calibration(config), config.sows)
    comparison = reference_view.compare_image(render_scene(VIEW, BarnScene(), [], Exposure())[0])
    assert not comparison.has_moved
    assert all(map(comparison.is_floor_visible, config.cameras[0].boxes.values()))
    curves = run_penside_json("calibrate", "curves", "--camera", "row")["px_at_1_m"]
    assert curves["swollen"]["width"] == pytest.approx(2600 * 0.0416)


def test_stall_rejects_low_resolution_without_saving(config):
    render_board_photo(config, VIEW.crop_view((0, 0, 1920, 1080), 0.55))
    stdout = run_penside("calibrate", "stall", "floor.jpg", exit_code=1).stdout
    assert "Use a larger picture size, or a longer lens" in stdout
    assert read_stored_calibration(config).pose is None


def test_calibrate_errors_name_the_fix(config, tmp_path):
    cv2.imwrite("grey.png", np.full((120, 160, 3), 128, np.uint8))
    assert "counts inner corners" in run_penside_expecting_error("calibrate", "lens", tmp_path)
    assert "as 9x6" in run_penside_expecting_error("calibrate", "lens", tmp_path, "--board", "nine")
    assert "start with `penside calibrate lens" in run_penside_expecting_error(
        "calibrate", "stall", "grey.png"
    )
    assert "cameras: row" in run_penside_expecting_error(
        "calibrate", "photos", "out", "--camera", "other"
    )


def test_lens_ignores_exif_rotation_and_refuses_another_size(config, shared_data, tmp_path):
    (tmp_path / "photos").mkdir()
    for index, photo in enumerate(sorted((shared_data / "chessboard").glob("*.jpg"))[:4]):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = (1, 6, 3, 8)[index]
        with Image.open(photo) as image:
            image.save(tmp_path / "photos" / photo.name, exif=exif, quality=95)
    fit, unused = calibrate_lens(tmp_path / "photos", DEFAULT_BOARD, lambda _: None)
    assert (fit.lens.size, unused) == ((640, 480), [])
    assert fit.lens.fx == pytest.approx(535.9, rel=0.01)

    (tmp_path / "frames").mkdir()
    cv2.imwrite("frames/2026-01-02_08-00-00.jpg", np.zeros((720, 1280, 3), np.uint8))
    error = run_penside_expecting_error("calibrate", "lens", "photos", "--camera", "row")
    assert "the photos are 640×480, but the camera gives 1280×720" in " ".join(error.split())
