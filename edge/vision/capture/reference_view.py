"""Compares a frame with the view at calibration, to detect a moved camera or a dirty lens."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray
from edge.common.types.errors import UserError
from edge.vision.capture.images import (
    convert_box_to_region,
    crop_image,
    encode_jpeg,
    get_image_size,
    resize_to_grey,
)

# At this size, a rotation of 0.5° shifts the image by three pixels, and few tiles match.
_TILE_SIZE_PX = 15
_GRID_SIZE = (32, 18)
_IMAGE_SIZE = (_GRID_SIZE[0] * _TILE_SIZE_PX, _GRID_SIZE[1] * _TILE_SIZE_PX)
_BLUR_SIGMA_PX = 1.7
_SOBEL_GAIN = 8
_MIN_TILE_BRIGHTNESS = 8
_MIN_EDGE_STRENGTH = 0.004
_MIN_CORRELATION = 0.6
_MIN_TEXTURED_TILES = 40
# Sows occlude most of the floor, so a small fraction of matching tiles is enough.
_MIN_MATCHING_FRACTION = 0.1
_EMPTY_STALL_MATCHING_FRACTION = 0.85
_MIN_CONTRAST = 0.6
_BOARD_MASK_SCALE = 1.7
_MASK_MARGIN_PX = 5


@dataclass(frozen=True)
class ViewComparison:
    """The masks have one element for each tile."""

    textured_tiles: ImageArray
    matching_tiles: ImageArray
    # The ratio of the edge strength to that at calibration.
    contrast: float

    @property
    def is_hazy(self) -> bool:
        return self.contrast < _MIN_CONTRAST

    @property
    def has_moved(self) -> bool:
        return bool(self.matching_tiles.sum() < _MIN_MATCHING_FRACTION * self.textured_tiles.sum())

    def is_floor_visible(self, box: tuple[float, float, float, float]) -> bool:
        """Return whether `box` is unchanged, without its sides, which neighbours hide."""
        left, top, right, bottom = box
        margin = (right - left) / 5
        region = convert_box_to_region((left + margin, top, right - margin, bottom), _GRID_SIZE)
        textured_count = crop_image(self.textured_tiles, region).sum()
        return bool(
            crop_image(self.matching_tiles, region).sum()
            > _EMPTY_STALL_MATCHING_FRACTION * textured_count
        )


class ReferenceView:
    def __init__(self, view: bytes) -> None:
        encoded = np.frombuffer(view, np.uint8)
        grey_image = cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE) if view else None
        if grey_image is None or get_image_size(grey_image) != _IMAGE_SIZE:
            raise UserError("the calibration's `view` is damaged: run `penside calibrate stall`")
        # Its gradients would take 1 MB for each camera, so each comparison recomputes them.
        self._grey_image = grey_image
        self._strengths = [_compute_tile_rms(each) for each in _compute_gradients(grey_image)]
        has_texture = np.minimum(*self._strengths) > _MIN_EDGE_STRENGTH
        self._textured_tiles = has_texture & ~_find_masked_tiles(grey_image)

    @property
    def has_landmarks(self) -> bool:
        return bool(self._textured_tiles.sum() >= _MIN_TEXTURED_TILES)

    def compare_image(self, image: ImageArray) -> ViewComparison:
        """Both gradients must correlate, since a shift along a rail leaves one unchanged."""
        textured_tiles = matching_tiles = self._textured_tiles
        contrasts = []
        for gradient, reference_gradient, reference_strength in zip(
            _compute_gradients(_resize_to_grid(image)),
            _compute_gradients(self._grey_image),
            self._strengths,
            strict=True,
        ):
            strength = _compute_tile_rms(gradient)
            covariance = _compute_tile_means(gradient * reference_gradient)
            is_correlated = covariance > _MIN_CORRELATION * strength * reference_strength
            matching_tiles = matching_tiles & is_correlated
            contrasts.append(strength[textured_tiles] / reference_strength[textured_tiles])
        return ViewComparison(textured_tiles, matching_tiles, float(np.quantile(contrasts, 0.8)))


def encode_reference_view(image: ImageArray, board: ImageArray | None = None) -> bytes:
    """Return the JPEG that a calibration stores, with the board (given by its corners) masked."""
    grey_image = _resize_to_grid(image)
    if board is not None:
        centroid = board.mean(axis=0)
        mask_corners = (
            (centroid + _BOARD_MASK_SCALE * (board - centroid))
            * get_image_size(grey_image)
            / get_image_size(image)
        )
        cv2.fillConvexPoly(grey_image, cv2.convexHull(mask_corners.astype(np.int32)), (0,))
    return encode_jpeg(grey_image, quality=80)


def _find_masked_tiles(grey_image: ImageArray) -> ImageArray:
    """Return the tiles that touch the masked board, whose edges later frames do not contain."""
    eroded_mask = cv2.erode(
        (grey_image < _MIN_TILE_BRIGHTNESS).astype(np.float32),
        np.ones((_TILE_SIZE_PX, _TILE_SIZE_PX)),
    )
    return (
        _compute_tile_means(
            cv2.dilate(eroded_mask, np.ones((_TILE_SIZE_PX + 2 * _MASK_MARGIN_PX,) * 2))
        )
        > 0
    )


def _resize_to_grid(image: ImageArray) -> ImageArray:
    return resize_to_grey(image, *_IMAGE_SIZE)


def _compute_gradients(grey_image: ImageArray) -> tuple[ImageArray, ImageArray]:
    """Return the x and y gradients, divided by each tile's mean to be invariant to lighting."""
    blurred_image = cv2.GaussianBlur(grey_image, (0, 0), _BLUR_SIGMA_PX)
    tile_weights = 1 / (
        _SOBEL_GAIN
        * np.maximum(_compute_tile_means(grey_image), _MIN_TILE_BRIGHTNESS).astype(np.float32)
    )
    weights = cv2.resize(tile_weights, get_image_size(grey_image), interpolation=cv2.INTER_NEAREST)
    return (
        cv2.Sobel(blurred_image, cv2.CV_32F, 1, 0) * weights,
        cv2.Sobel(blurred_image, cv2.CV_32F, 0, 1) * weights,
    )


def _compute_tile_means(values: ImageArray) -> ImageArray:
    return cv2.resize(values, _GRID_SIZE, interpolation=cv2.INTER_AREA)


def _compute_tile_rms(values: ImageArray) -> ImageArray:
    return np.sqrt(_compute_tile_means(values * values))
