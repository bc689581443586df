"""Measure how much calibration error reaches the swelling decision, on simulated geometry.

    python -m scripts.bench.calibration_tolerance

A constant size error cancels against a sow's baseline. What remains is the false change in size
when the sow stands elsewhere in the stall. This prints its worst value for a step of 10 cm, in any
direction and in any of three stalls, from the recommended mount.
"""

import itertools

import numpy as np

from edge.common.config.calibration import Lens, Pose, Rectangle
from edge.vision.geometry.projection import CameraProjection
from edge.vision.geometry.rectangle_pose import fit_rectangle_pose

SIZE = (1920, 1080)
LENS = Lens(size=SIZE, fx=2600, fy=2600, cx=959.5, cy=539.5)
POSE = Pose(height_m=2.4, pitch_deg=46)
VULVA_HEIGHT_M = 0.68
STALL_WIDTH_M = 0.62
TRUE_SIZES_M = np.array([0.0377, 0.0567])
STEPS_M = np.array([[0, 0.1, 0], [0, -0.1, 0], [0.1, 0, 0], [-0.1, 0, 0]])
TRIAL_COUNT = 200


def measure_log_error(true_camera, assumed_camera, centre):
    """Return log(measured / true) for the width and length of a vulva at `centre`."""
    half_width, half_length = TRUE_SIZES_M / 2
    offsets = [[0, 0, half_length], [half_width, 0, 0], [0, 0, -half_length], [-half_width, 0, 0]]
    keypoints = true_camera.project_points(centre + offsets)
    located = assumed_camera.locate_vulva(keypoints[::2].mean(axis=0))
    sizes = assumed_camera.compute_sizes(located, keypoints, keypoints)
    return np.log(np.array([sizes.width_cm, sizes.length_cm]) / 100 / TRUE_SIZES_M)


def measure_errors(true_lens, assumed_lens, assumed_pose):
    """Return the worst constant error and the worst false change, in percent."""
    true_camera = CameraProjection(true_lens, POSE, VULVA_HEIGHT_M)
    assumed_camera = CameraProjection(assumed_lens, assumed_pose, VULVA_HEIGHT_M)
    constant_errors, false_changes = [], []
    for stall in (-1, 0, 1):
        centre = np.array([stall * STALL_WIDTH_M, 1.75, VULVA_HEIGHT_M - POSE.height_m])
        baseline = measure_log_error(true_camera, assumed_camera, centre)
        constant_errors.append(baseline)
        false_changes += [
            measure_log_error(true_camera, assumed_camera, centre + step) - baseline
            for step in STEPS_M
        ]
    return 100 * np.abs(constant_errors).max(), 100 * np.abs(false_changes).max()


def tap_rectangle(true_lens, tap_std_px, rng, length_error=0.0, corner_count=8):
    """Return noisy taps on a floor rectangle that is three stalls wide and 1.8 m long."""
    width_m, length_m = 3 * STALL_WIDTH_M, 1.8
    points = [
        (x, y, -POSE.height_m)
        for x, y in itertools.product(
            np.linspace(-0.5, 0.5, corner_count // 2) * width_m, (1.6, 1.6 + length_m)
        )
    ]
    pixels = CameraProjection(true_lens, POSE, 0).project_points(np.array(points))
    corners = (pixels + rng.normal(0, tap_std_px, pixels.shape) + 0.5) / SIZE
    return Rectangle(
        corners=corners.tolist(), width_m=width_m, length_m=length_m * (1 + length_error)
    )


def main():
    print("| Error | Constant error | False change |\n|---|---|---|")
    for name, lens_values, pose_values in (
        ("height, 10 cm", {}, {"height_m": 2.5}),
        ("pitch, 2°", {}, {"pitch_deg": 48}),
        ("yaw, 2°", {}, {"yaw_deg": 2}),
        ("roll, 2°", {}, {"roll_deg": 2}),
        ("focal length, 10%", {"fx": 2860, "fy": 2860}, {}),
    ):
        errors = measure_errors(
            LENS, LENS.model_copy(update=lens_values), POSE.model_copy(update=pose_values)
        )
        print("| {} | {:.1f}% | {:.2f}% |".format(name, *errors))

    print(f"\n95th percentiles of {TRIAL_COUNT} set-ups:")
    print("| Taps | Refused | Constant error | False change |\n|---|---|---|---|")
    rng = np.random.default_rng(0)
    for name, k1, has_lens, tap_std_px, length_error, corner_count in (
        ("4 px off, no board", -0.4, False, 4, 0, 8),
        ("4 px off, no board, no distortion", 0, False, 4, 0, 8),
        ("10 px off, no board", -0.4, False, 10, 0, 8),
        ("4 px off, no board, length 5% wrong", -0.4, False, 4, 0.05, 8),
        ("4 px off, no board, the outer four corners only", -0.4, False, 4, 0, 4),
        ("4 px off, calibrated lens", -0.4, True, 4, 0, 8),
        ("10 px off, calibrated lens", -0.4, True, 10, 0, 8),
    ):
        lens = LENS.model_copy(update={"distortion": (k1, 0, 0, 0, 0)})
        fits = [
            fit_rectangle_pose(
                tap_rectangle(lens, tap_std_px, rng, length_error, corner_count),
                SIZE,
                lens if has_lens else None,
            )
            for _ in range(TRIAL_COUNT)
        ]
        errors = [measure_errors(lens, fit.lens, fit.pose) for fit in fits if not fit.problem]
        refused_count = TRIAL_COUNT - len(errors)
        print(
            "| {} | {} | {:.1f}% | {:.2f}% |".format(
                name, refused_count, *np.percentile(errors, 95, axis=0)
            )
        )


if __name__ == "__main__":
    main()
