"""Sow re-identification from the rump descriptors of rendered frames."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from edge.common.types.camera import MARKINGS_SIDE
from edge.common.types.times import DAY, HOUR
from edge.features.sow.detection.reidentification import RumpHistory
from edge.features.sow.measurement.rump_descriptor import compute_rump_descriptor
from edge.simulator.renderer.render import render_scene
from edge.simulator.renderer.scene import BarnScene, CameraView
from edge.simulator.sow_behaviour import SowProfile, is_lit, simulate_exposure
from edge.simulator.sows import build_exact_calibration
from edge.vision.geometry.projection import CameraProjection

VIEW = CameraView().crop_view((660, 0, 1260, 800), 0.5)
CHANGE_TIME = 2 * DAY


def get_unchanged(value, *_):
    return value


def detect_replacement_times(
    seed, change=get_unchanged, retouch=get_unchanged, before=get_unchanged, view=VIEW
):
    calibration = build_exact_calibration("a", view, BarnScene())
    projection = CameraProjection(calibration.lens, calibration.pose, 0.68)
    behaviour, history, replacement_times = (
        SowProfile(seed, standing_probability=1, heat_onset=CHANGE_TIME + DAY, swelling=0.2),
        RumpHistory(),
        [],
    )
    for time in filter(is_lit, range(0, int(CHANGE_TIME + 6 * HOUR), int(HOUR))):
        sow = (change if time >= CHANGE_TIME else before)(behaviour.simulate_instant(time, 1))
        image, (truth,) = render_scene(view, BarnScene(), [sow], simulate_exposure(seed, time))
        if time >= CHANGE_TIME:
            image = retouch(image, truth.keypoints.mean(axis=0))
        if descriptor := compute_rump_descriptor(image, projection, truth.position - view.position):
            history.add_descriptor(time, descriptor)
        replacement_times.append(history.find_replacement_time())
    return list(filter(None, replacement_times))


@pytest.mark.parametrize("seed", range(4))
def test_identity_is_stable_under_dirt_light_swelling_and_spray_mark(seed):
    def draw_spray_mark(image, vulva):
        centre = np.rint(vulva - (0, 90)).astype(int).tolist()
        return cv2.circle(image, centre, 25, (200, 60, 30), cv2.FILLED)

    assert detect_replacement_times(seed, retouch=draw_spray_mark) == []


@pytest.mark.parametrize("seed", range(4))
def test_same_size_replacement_is_dated_to_first_frame(seed):
    assert (
        detect_replacement_times(seed, lambda sow: replace(sow, looks=seed + 100))[0] == CHANGE_TIME
    )


@pytest.mark.parametrize("seed", range(2))
def test_identity_is_stable_at_frame_edge(seed):
    cropped_view = CameraView().crop_view((660, 290, 1260, 800), 0.5)
    at_the_gate, at_the_trough = (partial(replace, forward=metres) for metres in (0.12, 0.36))
    assert (
        detect_replacement_times(seed, at_the_trough, before=at_the_gate, view=cropped_view) == []
    )


@pytest.mark.parametrize("seed", range(2))
def test_identity_is_stable_under_overexposure(seed):
    assert (
        detect_replacement_times(seed, retouch=lambda image, _: cv2.convertScaleAbs(image, alpha=2))
        == []
    )


def test_ambiguous_identity_expires_without_further_descriptors():
    original, replacement = (np.random.default_rng(seed).bytes(MARKINGS_SIDE**2) for seed in (1, 2))
    history = RumpHistory()
    for hour in range(30):
        history.add_descriptor(hour * HOUR, original)
    history.add_descriptor(30 * HOUR, replacement)

    assert (history.is_identity_ambiguous(42 * HOUR), history.is_identity_ambiguous(50 * HOUR)) == (
        True,
        False,
    )
