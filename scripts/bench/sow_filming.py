"""Films one simulated sow, and passes the pictures through the real models. For sow_trial.py.

Only her stall's part of the recommended layout is rendered, at full resolution. A real camera takes
a picture every 30 s; this takes four an hour while she stands, and one in two hours while she lies.
"""

from dataclasses import dataclass, field, replace
from functools import cache, partial

import cv2
import numpy as np
from calibration_tolerance import LENS, SIZE, tap_rectangle
from msgspec import structs

from edge.common.config.calibration import load_default_curves
from edge.common.config.camera import Camera
from edge.common.config.sow import SowSettings
from edge.common.system.resources import get_bundled_directory
from edge.common.types.camera import FrameResult
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.features.sow.measurement.stall_measurer import CameraMeasurer
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView
from edge.simulator.sow_behaviour import SowProfile, is_lit, sample_sow_profile, simulate_exposure
from edge.simulator.sows import build_exact_calibration, compute_stall_box
from edge.vision.capture.images import convert_box_to_region
from edge.vision.geometry.rectangle_pose import fit_rectangle_pose
from edge.vision.inference.models import load_model_directory

# 2026-03-02 08:00 UTC
WEANED = 1_772_438_400
CAMERA = Camera(name="1", source="rendered", simulated=True)
CHANGE_AT = 2 * DAY + 2 * HOUR

_EVERY_S = 15 * MINUTE
_MAX_DURATION_S = 8 * DAY
_THIRD_NIGHT = 2 * DAY + 18 * HOUR
# The margin beside the stall keeps the rump in the frame.
_MARGIN_PX = 120
_TAP_STD_PX = 4


@dataclass
class Recording:
    life: SowProfile
    is_outer: bool
    frame_results: list[FrameResult] = field(default_factory=list)
    # The relative errors of width and length in each measured frame.
    errors: list[tuple[float, float]] = field(default_factory=list)


@cache
def load_models():
    cv2.setNumThreads(1)
    return load_model_directory(get_bundled_directory("models"))


def record_ordinary_sow(seed):
    life = sample_sow_profile(seed)
    return _record_sow(life, life.simulate_instant, life.heat_onset or _MAX_DURATION_S)


def record_sow_moving_nearer(seed):
    """Record a sow with no swelling that stands 10 cm nearer from the third day on."""
    life = replace(sample_sow_profile(seed), heat_onset=None)

    def get_sow(time, stall):
        sow = life.simulate_instant(time, stall)
        return replace(sow, forward=sow.forward + (-0.05 if time >= CHANGE_AT else 0.05))

    return _record_sow(life, get_sow, CHANGE_AT + 2 * DAY)


def record_replaced_sow(seed, at=CHANGE_AT, has_same_markings=False):
    """Record an unrecorded change to a sow that is 7 to 15% larger, between two frames."""
    first = replace(sample_sow_profile(seed), heat_onset=None)
    larger = np.random.default_rng(seed).uniform(1.07, 1.15)
    second = replace(
        sample_sow_profile(seed + 500_000),
        heat_onset=None,
        width=first.width * larger,
        length=first.length * larger,
    )

    def get_sow(time, stall):
        sow = (second if time >= at else first).simulate_instant(time, stall)
        return replace(sow, looks=seed) if has_same_markings else sow

    return _record_sow(first, get_sow, at + 2 * DAY)


NEGATIVE_CONTROLS = {
    "steps 10 cm nearer": record_sow_moving_nearer,
    "a larger sow takes over by day": record_replaced_sow,
    "a larger sow takes over in the dark": partial(record_replaced_sow, at=_THIRD_NIGHT),
    "one with the very same markings takes over by day": partial(
        record_replaced_sow, has_same_markings=True
    ),
    "one with the very same markings takes over in the dark": partial(
        record_replaced_sow, at=_THIRD_NIGHT, has_same_markings=True
    ),
}


def _crop_view_to_stall(stall, barn):
    whole = CameraView()
    left, _, right, bottom = convert_box_to_region(
        compute_stall_box(whole, barn, stall), (whole.width, whole.height)
    )
    left, right = max(left - _MARGIN_PX, 0), min(right + _MARGIN_PX, whole.width)
    return whole.crop_view((left, 0, right, bottom))


def _calibrate_from_taps(view, barn, seed):
    """Fit the lens and the pose to noisy taps on the whole frame, and crop the lens to `view`."""
    taps = tap_rectangle(LENS, _TAP_STD_PX, np.random.default_rng(seed))
    fit = fit_rectangle_pose(taps, SIZE)
    cropped = {
        "size": (view.width, view.height),
        "cx": fit.lens.cx + view.cx - LENS.cx,
        "cy": fit.lens.cy + view.cy - LENS.cy,
    }
    fitted = {"lens": fit.lens.model_copy(update=cropped), "pose": fit.pose}
    return build_exact_calibration(CAMERA.name, view, barn).model_copy(update=fitted)


def _record_sow(life, get_sow, until):
    barn, stall = BarnScene(seed=life.seed // 30), life.seed % 3
    view = _crop_view_to_stall(stall, barn)
    camera = CAMERA.model_copy(
        update={"stalls": {CAMERA.name: compute_stall_box(view, barn, stall)}}
    )
    calibration = _calibrate_from_taps(view, barn, life.seed)
    measurer = CameraMeasurer(
        camera, calibration, load_models(), SowSettings(), load_default_curves().resting
    )
    recording = Recording(life, is_outer=stall != 1)
    for time in filter(is_lit, range(0, int(until), _EVERY_S)):
        sow = get_sow(time, stall)
        if sow.posture != "standing" and time % (2 * HOUR):
            continue
        observations = measurer.measure_frame(
            time, render_scene(view, barn, [sow], simulate_exposure(life.seed, time))[0]
        )
        if isinstance(observations, str):
            recording.frame_results.append(
                FrameResult(WEANED + time, CAMERA.name, (), problem=observations)
            )
            continue
        (observation,) = observations
        recording.frame_results.append(
            FrameResult(WEANED + time, CAMERA.name, (structs.replace(observation, jpeg=None),))
        )
        if sizes := observation.sizes:
            truth = 100 * sow.vulva_width, 100 * sow.vulva_length
            recording.errors.append((sizes.width_cm / truth[0] - 1, sizes.length_cm / truth[1] - 1))
    return recording
