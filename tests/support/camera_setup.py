"""The rendered barn's stall corners, as a user taps them on the panel."""

import numpy as np

from edge.simulator.renderer.scene import BarnScene, CameraView

BARN = BarnScene()
STALL_SIZE_FIELDS = {"width_cm": "62", "length_cm": "180", "height_cm": "0"}


def compute_corner_taps(view=None, std_px=3):
    """Return each divider's two ends on the floor, as fractions of the frame, with tap error."""
    view = view or CameraView()
    points = [((index - 1.5) * BARN.stall_width, y, 0) for index in range(4) for y in (0.1, 1.9)]
    pixels = view.project_points(np.array(points)) + np.random.default_rng(0).normal(
        0, std_px, (8, 2)
    )
    return (pixels + 0.5) / (view.width, view.height)


def build_corner_form(name, view=None):
    x, y = compute_corner_taps(view).T.tolist()
    return {"name": name, "x": x, "y": y, **STALL_SIZE_FIELDS}


def build_stall_form(name, boxes):
    """`boxes` maps a stall's name to its left, top, right and bottom."""
    edges = zip(("left", "top", "right", "bottom"), zip(*boxes.values(), strict=True), strict=True)
    return {"name": name, "stall": list(boxes), **dict(edges)}
