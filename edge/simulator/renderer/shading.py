"""Deferred shading of one sow: albedo, a key light with shadows, ambient occlusion and gloss."""

from __future__ import annotations

import math

import cv2
import numpy as np

from edge.common.types.arrays import ImageArray, PointArray
from edge.simulator.renderer.appearance import Lighting
from edge.simulator.renderer.raycast import (
    DepthBuffer,
    Ellipsoids,
    normalize_planes,
    transform_planes,
)
from edge.simulator.renderer.scene import CameraView
from edge.simulator.renderer.sow_model import SKIN, VULVA, SowModel
from edge.simulator.renderer.textures import NOISE_PX, build_noise, sample_texture

_LAMP_DISTANCE_M = 4.0
_SAMPLES_PER_SHADOW_TEXEL = 1.8
_OCCLUSION_RADIUS_M = 0.008
# From the sow's axes to coordinates on the skin: a projection from behind and above.
_TO_SKIN = np.array([[1, 0, 0], [0, -0.6, -0.8]])
_OESTRUS_TINT = np.array([0.85, 0.82, 1.03])


def render_sow(
    figure: SowModel, view: CameraView, lighting: Lighting, gate: Ellipsoids, *, with_vulva: bool
) -> ImageArray:
    """Return the sow as premultiplied BGRA, with one sample for each pixel of `view`."""
    buffer = _draw_depth(figure, figure.ellipsoids, view, with_vulva)
    if not buffer.materials.any():
        return np.zeros((view.height, view.width, 4), np.uint8)
    surface = _Surface(figure, buffer)
    if with_vulva:
        surface.add_vulva()
    surface.add_coat()
    lamp = _build_lamp_view(figure.origin, lighting)
    occluders = Ellipsoids.from_groups(figure.ellipsoids, gate)
    visibility = surface.compute_visibility(lamp, occluders, lighting, with_vulva)
    colours = surface.compute_colours(-view.rotation @ lamp.rotation[2], visibility, lighting)
    planes = [
        cv2.convertScaleAbs(plane, alpha=gain)
        for plane, gain in zip(colours, lighting.colour, strict=True)
    ]
    layer = cv2.merge([*planes, np.full_like(buffer.materials, 255)])
    return cv2.bitwise_and(layer, layer, mask=buffer.materials)


class _Surface:
    """The visible surface, as planes of float32. Points and normals are in camera axes."""

    def __init__(self, figure: SowModel, buffer: DepthBuffer) -> None:
        self._figure, self._view, self._materials = figure, buffer.view, buffer.materials
        self._coat = coat = figure.appearance.coat
        self._is_skin = self._materials == SKIN
        self._points, self._normals = buffer.compute_points(), buffer.compute_normals()
        self._origin = self._view.rotation @ (figure.origin - self._view.position)
        self._pixels_per_m = float(self._view.fx / self._origin[2])
        self._smooth_creases(figure.appearance.body.smoothing_radius)
        plain = np.ones(3)
        tints = np.array([plain, plain, coat.tail_tint, coat.anus_tint, coat.hoof_tint, plain])
        self._albedo = (tints * coat.colour).T.astype(np.float32).take(self._materials, axis=1)
        self._coat_weight = np.ones(self._materials.shape, np.float32)
        to_skin = _TO_SKIN @ figure.rotation.T @ self._view.rotation.T
        self._skin_xy = transform_planes(to_skin, self._points) - _to_planes(to_skin @ self._origin)

    def add_vulva(self) -> None:
        figure, surface = self._figure, self._figure.appearance.surface
        tint = (surface.tint * _OESTRUS_TINT**figure.sow.redness).astype(np.float32)[:, None]
        if surface.halo:
            x, y = self._skin_xy
            halo = surface.halo * np.clip(1.3 - np.sqrt(x * x + 0.6 * y * y) / 0.036, 0, 1)
            self._albedo *= 1 + (tint[..., None] - 1) * (halo * self._is_skin)
        (indices,) = np.nonzero(self._materials.ravel() == VULVA)
        if not len(indices):
            return
        points = self._points.reshape(3, -1).take(indices, axis=1)
        (across, down, _), radius, normals = figure.vulva.compute_surface(self._view, points)
        weight = np.clip(0.5 + (surface.tint_radius - radius) / surface.tint_softness, 0, 1)
        cleft = figure.vulva.geometry.compute_cleft(across, down)
        wrinkles = np.sin(surface.wrinkle_frequency * down + 5 * np.abs(across) + np.sin(7 * down))
        gains = 1 + (tint - 1) * np.maximum(weight, 0.6 * surface.halo)
        gains *= 1 + surface.wrinkle_contrast * weight * wrinkles
        gains *= 1 + (surface.cleft_tint[:, None] - 1) * cleft
        self._albedo.reshape(3, -1)[:, indices] *= gains
        self._normals.reshape(3, -1)[:, indices] = normals
        self._coat_weight.ravel()[indices] = 1 + (surface.coat_fraction - 1) * weight

    def add_coat(self) -> None:
        coat, sow = self._coat, self._figure.sow
        x, y = self._skin_xy
        u, v = (a * x + b * y + c for a, b, c in coat.texture_transform.tolist())
        grain, hair, mottle = sample_texture(build_noise((1, 1), (0.6, 5), (5, 5)), u, v)
        patches = sample_texture(build_noise((7, 7)), 0.4 * u, 0.4 * v)
        pattern = coat.mottle_contrast * (0.6 * mottle + patches)
        pattern += coat.grain_contrast * grain + coat.hair_contrast * hair
        if coat.stripe_contrast:
            pattern += coat.stripe_contrast * np.sin(0.2 * v + 2 * patches)
        gains = np.maximum(1 + pattern * (0.4 + 0.6 * self._coat_weight), 0)
        groove = np.clip(30 * y + 2, 0, 1) * self._is_skin / (1 + (x / 0.008) ** 2)
        self._albedo *= gains * (1 - coat.groove_contrast * groove)
        if math.isfinite(coat.spot_threshold):
            spots = np.clip((patches - coat.spot_threshold) * 5, 0, 1) * self._coat_weight
            self._albedo *= 1 + _to_planes(coat.spot_tint - 1) * spots
        if sow.skin_texture is not None:
            photo_gains = sample_texture(sow.skin_texture, 0.6 * u, 0.6 * v)
            self._albedo *= 1 + (photo_gains - 1) * self._coat_weight
        if sow.dirt > 0:
            self._add_dirt(0.3 * mottle + 0.2 * grain)

    def compute_visibility(
        self, lamp: CameraView, occluders: Ellipsoids, lighting: Lighting, with_vulva: bool
    ) -> PointArray:
        """Return the fraction of the key light that reaches each point, by shadow mapping."""
        view, texel_m = self._view, _SAMPLES_PER_SHADOW_TEXEL / self._pixels_per_m
        # An offset along the normal keeps a surface from shadowing itself.
        points = self._points + 1.2 * texel_m * self._normals
        rays = transform_planes(lamp.projection @ view.rotation.T, points)
        rays += _to_planes(lamp.projection @ np.subtract(view.position, lamp.position))
        inverse_depth = 1 / rays[2]
        x, y = rays[0] * inverse_depth, rays[1] * inverse_depth
        left, right, *_ = cv2.minMaxLoc(x, self._materials)
        top, bottom, *_ = cv2.minMaxLoc(y, self._materials)
        scale = min(
            _LAMP_DISTANCE_M / (lamp.fx * texel_m),
            max(view.width, view.height) / max(right - left, bottom - top, 1),
        )
        margin = math.ceil(2 / scale)
        region = int(left) - margin, int(top) - margin, int(right) + margin, int(bottom) + margin
        shadow_map = _draw_depth(self._figure, occluders, lamp.crop_view(region, scale), with_vulva)
        x, y = (x - (region[0] - 0.5)) * scale - 0.5, (y - (region[1] - 0.5)) * scale - 0.5
        nearest = cv2.remap(shadow_map.inverse_depth, x, y, cv2.INTER_NEAREST)
        is_shadowed = nearest > inverse_depth * (1 + 2 * texel_m / _LAMP_DISTANCE_M)
        shadow = (is_shadowed & (self._materials > 0)).astype(np.float32)
        penumbra = self._blur(shadow, (lighting.shadow_softness_m + texel_m) / 2)
        return np.asarray(1 - lighting.shadow_opacity * penumbra)

    def compute_colours(
        self, to_lamp: PointArray, visibility: PointArray, lighting: Lighting
    ) -> PointArray:
        to_camera = -self._origin / np.linalg.norm(self._origin)
        halfway = (to_lamp + to_camera) / np.linalg.norm(to_lamp + to_camera)
        upward = self._view.rotation[:, 2]
        directions = np.array([to_lamp, halfway, 0.2 * upward + lighting.fill_fraction * to_camera])
        diffuse, specular, ambient = transform_planes(directions, self._normals)
        key = np.maximum(diffuse + lighting.wrap, 0) * visibility
        ambient += 0.8 - 0.9 * lighting.fill_fraction
        if lighting.occlusion:
            depth = self._points[2]
            recess = np.clip((depth - self._blur(depth, _OCCLUSION_RADIUS_M)) / 0.004, 0, 1)
            ambient *= 1 - lighting.occlusion * recess
        key_fraction = 1.2 * (1 - lighting.ambient_fraction) / (1 + lighting.wrap)
        light = np.maximum(lighting.ambient_fraction * ambient + key_fraction * key, 0.02)
        colours = self._albedo * np.exp(lighting.gamma * np.log(light))
        if self._coat.gloss:
            highlight = np.exp(self._coat.gloss_exponent * (np.maximum(specular, 0.5) - 1))
            colours += (
                255 * self._coat.gloss * highlight * visibility * (1.3 - 0.8 * self._coat_weight)
            )
        return np.asarray(colours)

    def _add_dirt(self, edge_noise: PointArray) -> None:
        sow, (x, y) = self._figure.sow, self._skin_xy
        left, top, scale, max_opacity = np.random.default_rng([sow.dirt_seed, 3]).random(4).tolist()
        texels_per_m = 300 + 900 * scale
        u, v = texels_per_m * x + NOISE_PX * left, texels_per_m * y + NOISE_PX * top
        # Dirt gathers on the hindquarters.
        blots = sample_texture(build_noise((7, 7)), u, v) + edge_noise - 25 * (x * x + y * y)
        opacity = np.clip((blots - 2.2 + 1.7 * sow.dirt) * 1.5, 0, 0.4 + 0.45 * max_opacity)
        self._albedo += (_to_planes(self._coat.dirt_colour) - self._albedo) * opacity

    def _smooth_creases(self, radius_m: float) -> None:
        """Blend the normals where the body's ellipsoids meet, as a smooth union would."""
        if radius_m * self._pixels_per_m >= 1:
            smooth = np.stack(
                [self._blur(each, radius_m) for each in self._normals * self._is_skin]
            )
            np.copyto(self._normals, normalize_planes(smooth), where=self._is_skin)

    def _blur(self, plane: PointArray, radius_m: float) -> PointArray:
        side = 2 * round(radius_m * self._pixels_per_m) + 1
        return cv2.blur(plane, (side, side))


def _draw_depth(
    figure: SowModel, ellipsoids: Ellipsoids, view: CameraView, with_vulva: bool
) -> DepthBuffer:
    buffer = DepthBuffer(view)
    buffer.draw_ellipsoids(ellipsoids)
    if with_vulva:
        figure.vulva.draw_depth(buffer, VULVA)
    return buffer


def _build_lamp_view(target: PointArray, lighting: Lighting) -> CameraView:
    view = CameraView(pitch_deg=lighting.key_elevation_deg, yaw_deg=lighting.key_azimuth_deg)
    x, y, z = (target - _LAMP_DISTANCE_M * view.rotation[2]).tolist()
    return CameraView(position=(x, y, z), pitch_deg=view.pitch_deg, yaw_deg=view.yaw_deg)


def _to_planes(vector: PointArray) -> PointArray:
    return vector.astype(np.float32)[:, None, None]
