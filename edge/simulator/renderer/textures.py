"""Seeded textures: noise for skin and dirt, the floor, and steel."""

from __future__ import annotations

from functools import cache, lru_cache

import cv2
import numpy as np
from numpy.random import default_rng

from edge.common.types.arrays import ImageArray, PointArray
from edge.simulator.renderer.scene import Family

NOISE_PX = 512

_FLOOR_PX = 256


def sample_texture(texture: PointArray, x: PointArray, y: PointArray) -> PointArray:
    """Return bilinear samples of a square, repeating texture, with any channels as planes."""
    # Wrapping the coordinates here keeps cv2.remap on its vectorised path.
    side = len(texture)
    x, y = (each - side * np.floor(each * (1 / side)) for each in (x, y))
    samples = cv2.remap(texture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.array(cv2.split(samples)) if samples.ndim == 3 else samples


@cache
def build_noise(*sigmas: tuple[float, float]) -> PointArray:
    """Return repeating noise of unit variance, with one channel for each (x, y) blur in texels."""
    frequency_x, frequency_y = np.fft.rfftfreq(NOISE_PX), np.fft.fftfreq(NOISE_PX)[:, None]
    channels = []
    for index, (sigma_x, sigma_y) in enumerate(sigmas):
        white = default_rng([index, round(10 * sigma_x)]).standard_normal((NOISE_PX, NOISE_PX))
        exponents = (sigma_x * frequency_x) ** 2 + (sigma_y * frequency_y) ** 2
        noise = np.fft.irfft2(np.fft.rfft2(white) * np.exp(-2 * np.pi**2 * exponents))
        channels.append(((noise - noise.mean()) / noise.std()).astype(np.float32))
    return np.asarray(cv2.merge(channels))


@lru_cache(maxsize=32)
def build_floor(seed: int, family: Family) -> ImageArray:
    """Return one square metre of slatted concrete, or of perforated plate for `held_out`."""
    rng, is_wide = default_rng([seed, 4]), family == "randomized"
    left, top = rng.integers(NOISE_PX - _FLOOR_PX, size=2)
    noise = build_noise((7, 7), (1, 1))[top : top + _FLOOR_PX, left : left + _FLOOR_PX]
    contrasts = np.array([0.1, 0.06]) * (rng.uniform(0, 1.6, 2) if is_wide else 1)
    gains: PointArray = 1 + cv2.transform(noise, contrasts[None])
    phases = np.arange(_FLOOR_PX) / _FLOOR_PX * rng.integers(8, 15) % 1
    is_slot = phases < rng.uniform(-0.1 if is_wide else 0.1, 0.25)
    if family == "held_out":
        gains[(phases < 0.45) & (phases < 0.45)[:, None]] *= 0.3
    else:
        gains[np.s_[is_slot] if rng.random() < 0.5 else np.s_[:, is_slot]] *= 0.25
    grey = rng.uniform(25, 210) if is_wide else rng.uniform(60, 150)
    return _build_opaque(grey * rng.uniform(0.88, 1.1, 3), gains)


@lru_cache(maxsize=32)
def build_steel(seed: int) -> ImageArray:
    """Return a tube that runs down its billboard."""
    across = np.tile(np.linspace(-0.94, 0.94, 16), (16, 1))
    return _build_opaque(np.full(3, default_rng([seed, 5]).uniform(70, 210)), 1.1 - 0.7 * across**2)


@cache
def build_floor_shadow() -> ImageArray:
    axis = np.linspace(-1, 1, 64)
    opacity = np.clip((1 - np.hypot(axis, axis[:, None])) * 2.5, 0, 1)
    return np.dstack([np.zeros((64, 64, 3)), 115 * opacity]).astype(np.uint8)


def _build_opaque(colour: PointArray, gains: PointArray) -> ImageArray:
    planes = [cv2.convertScaleAbs(gains, alpha=value) for value in colour]
    return cv2.merge([*planes, np.full(gains.shape, 255, np.uint8)])
