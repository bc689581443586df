"""A simulated sow camera: its config, its calibration and a directory of frames."""

import base64
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from edge.common.config.calibration import Calibration, Lens, Pose, save_calibration
from edge.common.types.times import DAY, HOUR, MINUTE, to_datetime
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, Sow
from edge.simulator.sow_behaviour import SowProfile, is_lit, simulate_exposure
from edge.vision.capture.images import encode_jpeg
from edge.vision.capture.reference_view import encode_reference_view

RECORDING_DURATION_S = 3.5 * DAY

# The first sow is close to standing heat when the recording ends. The others do not swell.
_SOWS = (
    SowProfile(
        11, heat_onset=RECORDING_DURATION_S + 4 * HOUR, swelling=0.2, standing_probability=0.7
    ),
    SowProfile(12, width=0.041, length=0.061, height=0.71, standing_probability=0.7),
    SowProfile(13, width=0.035, length=0.054, height=0.66, standing_probability=0.7),
)
_FRAME_INTERVAL_S = 40 * MINUTE


def write_sow_camera(
    output_directory: Path, end: float, stalls: Sequence[str] = ("1", "2", "3")
) -> list[dict[str, Any]]:
    """Write frames of three sows weaned RECORDING_DURATION_S before `end`.

    The sow in the first stall swells. Returns the `cameras` config section.
    """
    view, barn, name = CameraView(), BarnScene(), "breeding-row"
    frames_directory, calibration_file = (
        output_directory / "frames",
        output_directory / "calibration.yaml",
    )
    frames_directory.mkdir(parents=True, exist_ok=True)
    save_calibration(calibration_file, build_exact_calibration(name, view, barn))
    for time in filter(is_lit, range(0, int(RECORDING_DURATION_S), _FRAME_INTERVAL_S)):
        sows = [profile.simulate_instant(time, stall) for stall, profile in enumerate(_SOWS)]
        image, _ = render_scene(view, barn, sows, simulate_exposure(barn.seed, time))
        capture_time = end - RECORDING_DURATION_S + time
        path = frames_directory / f"{to_datetime(capture_time):%Y%m%dT%H%M%SZ}.jpg"
        path.write_bytes(encode_jpeg(image))
        os.utime(path, (capture_time, capture_time))
    return [
        {
            "name": name,
            "source": str(frames_directory.resolve()),
            "calibration": str(calibration_file.resolve()),
            "stalls": {
                stall: compute_stall_box(view, barn, index) for index, stall in enumerate(stalls)
            },
            "simulated": True,
        }
    ]


def build_exact_calibration(camera: str, view: CameraView, barn: BarnScene) -> Calibration:
    """Return the result of an error-free `penside calibrate` in the empty barn."""
    empty, _ = render_scene(view, barn, [], Exposure())
    return Calibration(
        camera=camera,
        mode="recording",
        lens=Lens(size=(view.width, view.height), fx=view.fx, fy=view.fy, cx=view.cx, cy=view.cy),
        pose=Pose(
            height_m=view.position[2],
            pitch_deg=view.pitch_deg,
            yaw_deg=view.yaw_deg,
            roll_deg=view.roll_deg,
        ),
        view=base64.b64encode(encode_reference_view(empty)),
    )


def compute_stall_box(view: CameraView, barn: BarnScene, stall: int) -> list[float]:
    """Return the normalized box that contains the sow's rear in any position and posture."""
    across = (barn.get_stall_centre(stall) - 0.2, barn.get_stall_centre(stall) + 0.2)
    corners = itertools.product(across, (0.05, 0.45), (0.18, Sow.vulva_height + 0.13))
    fractions = np.clip(
        view.project_points(np.array(list(corners))) / (view.width, view.height), 0, 1
    )
    return [
        round(float(fraction), 3) for fraction in (*fractions.min(axis=0), *fractions.max(axis=0))
    ]
