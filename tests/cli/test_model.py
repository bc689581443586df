"""`penside model`."""

import shutil
from contextlib import ExitStack, closing

import pytest

from edge.common.system.resources import get_bundled_directory
from edge.vision.inference.models import read_installed_id
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.panel import PanelHarness
from tests.support.stalls import write_labelled_directory


@pytest.fixture
def config_file(tmp_path):
    path = tmp_path / "penside.yaml"
    path.write_text(f"farm: oak\ndevice: barn\ndata_dir: {tmp_path / 'data'}\n")
    return path


def assert_update_and_rollback_reach_every_box(tmp_path, validated_directory):
    with ExitStack() as stack:
        panels = [stack.enter_context(closing(PanelHarness(tmp_path / name))) for name in "ab"]
        urls = [panel.start().url for panel in panels]

        def list_installed_flags():
            return [bool(read_installed_id(panel.config.data_dir)) for panel in panels]

        shipped = get_bundled_directory("models")
        refusal = run_penside("model", "update", *urls, "--model", shipped, exit_code=1)
        assert "Not installed" in refusal.stdout
        assert list_installed_flags() == [False, False]
        update = run_penside("model", "update", *urls, "--model", validated_directory)
        assert update.stdout.count("Alerts: on") == 2
        assert list_installed_flags() == [True, True]
        assert "Alerts: off" in run_penside("model", "rollback", urls[0]).stdout
        assert list_installed_flags() == [False, True]


def test_install_enables_alerts_after_validation_and_rejects_corrupt_model(tmp_path, config_file):
    assert "Alerts: off" in run_penside("model", "show", "-c", config_file).stdout
    model = shutil.copytree(get_bundled_directory("models"), tmp_path / "model")
    labels = write_labelled_directory(tmp_path / "labels", sows=8, frames=4)
    installed = run_penside_json("model", "install", model, "--check", labels, "-c", config_file)
    assert (installed["validated"], installed["provider"]) == (True, "CPU")

    assert_update_and_rollback_reach_every_box(tmp_path, installed["folder"])

    (model / "locate.onnx").unlink()
    assert "missing or changed" in run_penside_expecting_error(
        "model", "install", model, "-c", config_file
    )
    (model / "pose.onnx").write_bytes((model / "pose.onnx").read_bytes()[:9999])
    assert "pose.onnx" in run_penside_expecting_error("model", "install", model, "-c", config_file)
    assert run_penside_json("model", "show", "-c", config_file) == installed


def test_install_leaves_alerts_off_when_validation_fails(tmp_path, config_file):
    labels = write_labelled_directory(tmp_path / "labels", sows=8, frames=4, stretch=1.1)
    process = run_penside(
        "model", "install", get_bundled_directory("models"), "--check", labels, "-c", config_file
    )
    assert "Alerts: off" in process.stdout
    assert "must be within 5%" in process.stdout
