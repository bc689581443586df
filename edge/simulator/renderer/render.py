"""Images of solid sows in their stalls, with the ground truth about each vulva.

Ray casting in NumPy costs about 100 ns a sample. So each body is sampled coarsely, and only the
part around the vulva, which is measured, is supersampled.
"""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray, Region
from edge.simulator.renderer import textures
from edge.simulator.renderer.appearance import draw_lighting
from edge.simulator.renderer.barn_model import (
    build_floor_billboard,
    build_gate,
    draw_gate,
    render_empty_barn,
)
from edge.simulator.renderer.billboards import Billboard, draw_billboard, draw_layer
from edge.simulator.renderer.raycast import project_ellipsoids
from edge.simulator.renderer.scene import BarnScene, CameraView, Exposure, GroundTruth, Sow
from edge.simulator.renderer.sensor_noise import add_sensor_noise
from edge.simulator.renderer.shading import render_sow
from edge.simulator.renderer.sow_model import SowModel
from edge.vision.inference.shapes import (
    clip_region,
    compute_bounding_box,
    compute_square_region,
    get_longer_side,
)

_BODY_SAMPLE_M = 0.004
# The side of the supersampled square, over the longer side of the vulva's box.
_DETAIL_MARGIN = 2.4
_DETAIL_FEATHER_FRACTION = 0.1
_SUPERSAMPLING = 1.5
_MAX_SUPERSAMPLED_PX = 150


def render_scene(
    view: CameraView,
    barn: BarnScene,
    sows: Sequence[Sow],
    exposure: Exposure,
    on_floor: Sequence[Billboard] = (),
) -> tuple[ImageArray, list[GroundTruth]]:
    """Return the image, and the ground truth for each of `sows` in order."""
    canvas = render_empty_barn(view, barn).copy()
    models = [SowModel(sow, barn, view) for sow in sows]
    truths = [model.compute_ground_truth() for model in models]
    for billboard in (*on_floor, *map(_build_floor_shadow, models)):
        draw_billboard(canvas, billboard, view)
    off_axis = [abs(model.origin[0] - view.position[0]) for model in models]
    for index in np.argsort(off_axis)[::-1]:
        _draw_sow(canvas, models[index], compute_bounding_box(truths[index].outline), view, barn)
    draw_gate(canvas, view, barn)
    return _apply_exposure(canvas, exposure), truths


def build_floor_image(
    image: ImageArray, centre: tuple[float, float], width: float, depth: float
) -> Billboard:
    """Lay `image`, such as a calibration board, on the floor with its top towards the trough."""
    code = cv2.COLOR_GRAY2BGRA if image.ndim == 2 else cv2.COLOR_BGR2BGRA
    return build_floor_billboard(cv2.cvtColor(image, code), centre, width, depth)


def _build_floor_shadow(model: SowModel) -> Billboard:
    x, y, _ = model.origin
    return build_floor_billboard(textures.build_floor_shadow(), (x, y + 0.4), 0.6, 1.0)


def _draw_sow(
    canvas: ImageArray, model: SowModel, vulva_box: PointArray, view: CameraView, barn: BarnScene
) -> None:
    boxes = project_ellipsoids(model.ellipsoids, view).compute_bounds()
    if not len(boxes):
        return
    body_box = np.rint(
        compute_bounding_box(boxes.reshape(-1, 2)) + np.array([-4, -4, 5, 5])
    ).astype(int)
    left, top, right, bottom = region = clip_region(tuple(body_box.tolist()), canvas)
    if left == right or top == bottom:
        return
    detail_region = compute_square_region(vulva_box, _DETAIL_MARGIN)
    x0, y0, x1, y1 = np.clip(detail_region, (left, top) * 2, (right, bottom) * 2).tolist()
    scale = (
        _SUPERSAMPLING if _DETAIL_MARGIN * get_longer_side(vulva_box) < _MAX_SUPERSAMPLED_PX else 1
    )
    if (x0, y0, x1, y1) == region:
        layer = _render_region(model, view, barn, region, scale, with_vulva=True)
    else:
        depth = view.rotation[2] @ (model.origin - view.position)
        stride = max(1, round(_BODY_SAMPLE_M * view.fx / depth))
        layer = _render_region(model, view, barn, region, 1 / stride, with_vulva=False)
        if x0 < x1 and y0 < y1:
            detail = _render_region(model, view, barn, (x0, y0, x1, y1), scale, with_vulva=True)
            weights = _compute_feather(detail_region, (x0, y0, x1, y1))
            coarse = layer[y0 - top : y1 - top, x0 - left : x1 - left]
            coarse[:] = cv2.blendLinear(detail, coarse, weights, 1 - weights)
    draw_layer(canvas[top:bottom, left:right], layer)


def _render_region(
    model: SowModel,
    view: CameraView,
    barn: BarnScene,
    region: Region,
    scale: float,
    *,
    with_vulva: bool,
) -> ImageArray:
    """Return the sow in `region` of `view`, from `scale` samples for each pixel along each side."""
    left, top, right, bottom = region
    # Whole samples must cover whole pixels, or resizing would shift the image.
    block_px = round(2 / min(scale, 1))
    width, height = (side + -side % block_px for side in (right - left, bottom - top))
    window = view.crop_view((left, top, left + width, top + height), scale)
    lighting = draw_lighting(barn.seed, barn.family)
    layer = render_sow(model, window, lighting, build_gate(barn), with_vulva=with_vulva)
    interpolation = cv2.INTER_AREA if scale > 1 else cv2.INTER_LINEAR
    resized = cv2.resize(layer, (width, height), interpolation=interpolation)
    return resized[: bottom - top, : right - left]


def _compute_feather(square: Region, part: Region) -> PointArray:
    """Return weights for `part` of `square`, which fall from 1 to 0 at the square's edges."""
    side = square[2] - square[0]
    ramp = np.minimum(np.arange(side), np.arange(side)[::-1]) / (_DETAIL_FEATHER_FRACTION * side)
    left, top, right, bottom = np.subtract(part, square[:2] * 2)
    ramp = np.minimum(ramp, 1).astype(np.float32)
    return np.outer(ramp[top:bottom], ramp[left:right])


def _apply_exposure(canvas: ImageArray, exposure: Exposure) -> ImageArray:
    image = cv2.cvtColor(canvas, cv2.COLOR_BGRA2BGR)
    if exposure.blur_px > 0:
        image = cv2.GaussianBlur(image, (0, 0), exposure.blur_px)
    gains = exposure.brightness * (1 + 0.15 * exposure.warmth * np.array([-1, 0, 1]))
    return add_sensor_noise(cv2.transform(image, np.diag(gains)), exposure.noise, exposure.seed)
