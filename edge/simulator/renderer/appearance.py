"""Seeded appearance parameters of a sow and of a barn's light, for domain randomisation.

Each parameter has a typical range and a wide one. The `randomized` family draws from the wide
ranges, since a real barn only has to look like one more variation. The `held_out` family adds
features that the other two never have, and is used for testing only.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import get_args

import numpy as np

from edge.common.types.arrays import PointArray
from edge.simulator.renderer.scene import Family

_Range = tuple[float, float]

# Colours are blue, green and red.
_BREED_COLOURS = np.array([(165, 175, 222), (190, 198, 215), (75, 105, 165), (62, 60, 70)])
_BREED_PROBABILITIES = (0.45, 0.3, 0.13, 0.12)
_MUCOSA_COLOUR = np.array([115, 108, 205])
_SODIUM_LAMP_COLOUR = np.array([0.45, 0.9, 1.15])


@dataclass(frozen=True)
class VulvaShape:
    """A solid that stands on the skin. Its rim is the contour at which it is measured."""

    protrusion_m: float
    rim_level: float
    """The rim's height above the skin, as a fraction of `protrusion_m`."""
    dome_exponent: float
    """Of the profile above the rim: 1 is a paraboloid, 2 an ellipsoid, and more is flatter."""
    flare: float
    """Below the rim, a positive value widens it into the skin and a negative one undercuts it."""
    outline_exponents: tuple[float, float]
    """Of the upper and lower half of its superellipse: less than 2 is pointed."""
    taper: float
    lobe_offset: float
    """From the cleft to each labium's ridge, as a fraction of the half width."""
    scallop: float
    tilt_deg: float
    droop: float
    """How far its tip is sheared downwards, per unit of protrusion."""
    cleft_width: float
    cleft_length: float
    cleft_depth: float


@dataclass(frozen=True)
class VulvaSurface:
    tint: PointArray
    """Its colour divided by that of the skin."""
    tint_radius: float
    tint_softness: float
    cleft_tint: PointArray
    halo: float
    """The fraction of `tint` that spreads over the skin around it."""
    wrinkle_contrast: float
    wrinkle_frequency: float
    coat_fraction: float
    """How much of the coat's pattern continues over it."""


@dataclass(frozen=True)
class Coat:
    colour: PointArray
    texture_transform: PointArray
    """From metres on the skin to texels of the noise textures, as a 2×3 matrix."""
    mottle_contrast: float
    grain_contrast: float
    hair_contrast: float
    spot_threshold: float
    spot_tint: PointArray
    stripe_contrast: float
    groove_contrast: float
    dirt_colour: PointArray
    gloss: float
    gloss_exponent: float
    anus_tint: PointArray
    tail_tint: PointArray
    hoof_tint: PointArray


@dataclass(frozen=True)
class Body:
    """Lengths are in metres."""

    rump_radii: PointArray
    vulva_elevation: float
    """Above the centre of the rump."""
    trunk_scale: PointArray
    ham_centre: PointArray
    ham_radii: PointArray
    leg_radius: float
    leg_spread: float
    leg_forward: float
    smoothing_radius: float
    anus_radii: PointArray
    anus_gap: float
    tail_gap: float
    tail_length: float
    tail_radius: float
    tail_taper: float
    tail_curl: float
    tail_lift: float
    tail_tuft: float
    tail_segment_overlap: float


@dataclass(frozen=True)
class Appearance:
    shape: VulvaShape
    surface: VulvaSurface
    coat: Coat
    body: Body


@dataclass(frozen=True)
class Lighting:
    key_azimuth_deg: float
    key_elevation_deg: float
    colour: PointArray
    ambient_fraction: float
    fill_fraction: float
    """Of the ambient light, the part that comes from the camera's direction."""
    wrap: float
    shadow_opacity: float
    shadow_softness_m: float
    occlusion: float
    gamma: float


class _Sampler:
    def __init__(self, seed: int, stream: int, family: Family) -> None:
        self.rng = np.random.default_rng([seed, stream, get_args(Family).index(family)])
        self.is_wide, self.is_held_out = family == "randomized", family == "held_out"

    def draw_value(self, typical: _Range, wide: _Range | None = None) -> float:
        low, high = wide if wide and self.is_wide else typical
        return low + (high - low) * self.rng.random()

    def draw_flag(self, typical_probability: float, wide_probability: float) -> bool:
        return self.rng.random() < (wide_probability if self.is_wide else typical_probability)

    def draw_factors(self, typical_spread: float, wide_spread: float) -> PointArray:
        """Return three factors near 1, for a colour or for the radii of an ellipsoid."""
        spread = wide_spread if self.is_wide else typical_spread
        return np.asarray(np.exp(self.rng.uniform(-spread, spread, 3)))


@lru_cache(maxsize=256)
def draw_appearance(seed: int, family: Family) -> Appearance:
    sampler = _Sampler(seed, 1, family)
    shape, coat = _draw_shape(sampler), _draw_coat(sampler)
    return Appearance(shape, _draw_surface(sampler, shape, coat), coat, _draw_body(sampler))


@lru_cache(maxsize=32)
def draw_lighting(seed: int, family: Family) -> Lighting:
    sampler = _Sampler(seed, 2, family)
    draw = sampler.draw_value
    return Lighting(
        key_azimuth_deg=draw((-50, 50), (-100, 100)),
        key_elevation_deg=draw((40, 75), (15, 88)),
        colour=_SODIUM_LAMP_COLOUR if sampler.is_held_out else sampler.draw_factors(0.02, 0.1),
        ambient_fraction=draw((0.4, 0.6), (0.15, 0.75)),
        fill_fraction=draw((0.2, 0.6), (-0.2, 0.9)) if sampler.draw_flag(1, 0.6) else 0,
        wrap=draw((0, 0.3), (0, 0.6)) if sampler.draw_flag(1, 0.4) else 0,
        shadow_opacity=min(1, draw((0.6, 1), (0.1, 1.7))),
        shadow_softness_m=draw((0.03, 0.09), (0.01, 0.12)) ** 2,
        occlusion=max(0, draw((0.1, 0.4), (-0.3, 0.7))),
        gamma=min(1, draw((0.6, 0.9), (0.4, 1.25))),
    )


def _draw_shape(sampler: _Sampler) -> VulvaShape:
    draw = sampler.draw_value
    protrusion_m = draw((0.012, 0.024), (0.002, 0.036))
    is_undercut = sampler.draw_flag(0.6, 0.5) or protrusion_m < 0.008
    is_ellipsoid = sampler.draw_flag(0.2, 0.35)
    exponents = draw((1.8, 2.4), (1.4, 2.8)), draw((1.4, 2.1), (1.15, 2.6))
    return VulvaShape(
        protrusion_m=protrusion_m,
        rim_level=draw((0.05, 0.4), (0, 0.55)) if is_undercut else draw((0.15, 0.35)),
        dome_exponent=2 if is_ellipsoid else draw((1.6, 2.6), (0.9, 3.2)),
        flare=-min(1, draw((0.3, 1.5))) if is_undercut else draw((0.1, 0.6), (0.05, 1)),
        outline_exponents=(2, 2) if is_ellipsoid else exponents,
        taper=draw((0.1, 0.45), (-0.3, 0.65)) if sampler.draw_flag(1, 0.7) else 0,
        lobe_offset=draw((0.1, 0.4), (0.05, 0.5)) if sampler.draw_flag(0.5, 0.5) else 0,
        scallop=draw((0.03, 0.06)) if sampler.is_held_out else 0,
        tilt_deg=draw((-2, 3), (-8, 10)) if is_undercut else 0,
        droop=draw((-0.3, 0), (-0.6, 0.3)) if sampler.draw_flag(1, 0.5) else 0,
        cleft_width=draw((0.22, 0.36), (0.15, 0.5)) ** 2,
        cleft_length=draw((0.6, 0.9), (0.45, 1.2)),
        cleft_depth=max(0, draw((0.05, 0.3), (-0.15, 0.6))),
    )


def _draw_surface(sampler: _Sampler, shape: VulvaShape, coat: Coat) -> VulvaSurface:
    draw = sampler.draw_value
    # Without a crease at its base, only its colour shows where a vulva ends.
    has_crease = shape.protrusion_m > 0.01 and shape.flare < 0.35 and shape.dome_exponent > 1.5
    mucosa = _MUCOSA_COLOUR * min(1, coat.colour.mean() / draw((130, 170), (40, 190)))
    # Squared, so that most are faint.
    redness = draw((0.45, 0.85), (0 if has_crease else 0.4, 1.15)) ** 2
    tint = (mucosa / coat.colour) ** redness * draw((0.8, 1.02), (0.78, 1.1))
    if sampler.draw_flag(0, 0.2):
        tint = tint * sampler.draw_factors(0, 0.3) * draw((0.5, 1.4))
    if not has_crease and np.abs(np.log(tint)).max() < 0.14:
        tint = tint * (0.84, 0.82, 0.94)
    is_partly_tinted = has_crease and sampler.draw_flag(0.1, 0.2)
    softness = draw((0.04, 0.2), (0.02, 0.5)) if shape.flare > 0 else 0.02
    return VulvaSurface(
        tint=tint,
        tint_radius=draw((0.6, 1)) if is_partly_tinted else 1 + 0.1 * (shape.flare < 0),
        tint_softness=draw((0.5, 1)) if is_partly_tinted else softness,
        cleft_tint=min(1, draw((0.25, 0.65), (0.1, 1.1))) * np.array([1, 1, draw((1, 1.25))]),
        halo=draw((0, 0.3), (0, 0.7)) if sampler.draw_flag(0.5, 0.35) else 0,
        wrinkle_contrast=max(0, draw((0, 0.07), (-0.12, 0.16))),
        wrinkle_frequency=draw((14, 30), (8, 40)),
        coat_fraction=float(np.clip(draw((0.2, 0.7), (-0.3, 1.5)), 0, 1)),
    )


def _draw_coat(sampler: _Sampler) -> Coat:
    draw, rng = sampler.draw_value, sampler.rng
    breed_colour = rng.choice(_BREED_COLOURS, p=_BREED_PROBABILITIES)
    colour = breed_colour * draw((0.85, 1.08), (0.6, 1.12)) * sampler.draw_factors(0.04, 0.1)
    if sampler.draw_flag(0, 0.1):
        colour = rng.uniform(50, 230, 3)
    texture_gain = 0 if sampler.draw_flag(0, 0.15) else draw((1, 1), (0.1, 1.5))
    angle, texels_per_m = draw((-0.4, 0.4), (-1.6, 1.6)), 1000 * 2 ** draw((-0.3, 0.3), (-1, 1))
    cos, sin = texels_per_m * np.cos(angle), texels_per_m * np.sin(angle)
    spot_gain = draw((0.3, 0.6), (0.15, 0.9)) if colour.mean() > 90 else draw((1.5, 2.5))
    return Coat(
        colour=colour,
        texture_transform=np.column_stack([[cos, sin], [-sin, cos], rng.uniform(0, 1280, 2)]),
        mottle_contrast=texture_gain * draw((0.02, 0.05), (0, 0.1)),
        grain_contrast=texture_gain * draw((0.01, 0.04), (0, 0.08)),
        hair_contrast=texture_gain * max(0, draw((0.01, 0.06), (-0.08, 0.14))),
        spot_threshold=draw((0.6, 1.5), (0, 1.8)) if sampler.draw_flag(0.25, 0.25) else np.inf,
        spot_tint=spot_gain * sampler.draw_factors(0.05, 0.15),
        stripe_contrast=draw((0.1, 0.25)) if sampler.is_held_out else 0,
        groove_contrast=max(0, draw((0.05, 0.35), (-0.4, 0.5))),
        dirt_colour=np.array([35, 55, 70]) * draw((0.7, 1.8), (0.4, 2.4)),
        gloss=max(0, draw((0, 0.12), (-0.15, 0.35))),
        gloss_exponent=2 ** draw((3, 5), (2, 6.5)),
        anus_tint=draw((0.4, 0.8), (0.15, 1.05)) * np.array([1, 1, draw((1, 1.25))]),
        tail_tint=draw((0.92, 1.05), (0.75, 1.15)) * sampler.draw_factors(0.01, 0.06),
        hoof_tint=np.full(3, min(1, draw((0.4, 0.8), (0.2, 1.6)))),
    )


def _draw_body(sampler: _Sampler) -> Body:
    draw = sampler.draw_value
    rump_radii = np.array([0.2, 0.23, 0.22]) * draw((0.9, 1.12), (0.8, 1.3))
    rump_radii *= sampler.draw_factors(0.05, 0.2)
    if sampler.draw_flag(0, 0.25):
        rump_radii[1] *= draw((1.2, 3))
    ham_radii = np.array([0.115, 0.17, 0.21]) * sampler.draw_factors(0.06, 0.25)
    ham_radii *= 0.4 if sampler.draw_flag(0, 0.2) else 1
    ham_x, ham_z = draw((0.09, 0.11), (0.07, 0.14)), -draw((0.1, 0.15), (0, 0.2))
    ham_y = ham_radii[1] - rump_radii[1] + draw((0, 0.04), (-0.04, 0.1))
    docked_length, full_length = draw((0.08, 0.12), (0.04, 0.13)), draw((0.15, 0.26), (0.13, 0.33))
    anus_scale = draw((0.8, 1.3), (0.5, 1.7)) if sampler.draw_flag(1, 0.85) else 0.01
    return Body(
        rump_radii=rump_radii,
        vulva_elevation=draw((0, 0.025), (-0.055, 0.075)),
        trunk_scale=sampler.draw_factors(0.04, 0.15),
        ham_centre=np.array([ham_x, ham_y, ham_z]),
        ham_radii=ham_radii,
        leg_radius=draw((0.04, 0.052), (0.028, 0.075)),
        leg_spread=draw((0.1, 0.12), (0.07, 0.17)),
        leg_forward=draw((0.13, 0.19), (0.06, 0.38)),
        smoothing_radius=max(0, draw((0.01, 0.025), (-0.015, 0.04))),
        anus_radii=np.array([0.01, 0.004, 0.01]) * anus_scale * sampler.draw_factors(0.1, 0.35),
        anus_gap=draw((0.02, 0.032), (0.012, 0.055)),
        tail_gap=draw((0.03, 0.045), (0.018, 0.085)),
        tail_length=docked_length if sampler.draw_flag(0.4, 0.3) else full_length,
        tail_radius=draw((0.008, 0.013), (0.005, 0.018)),
        tail_taper=draw((0.3, 0.5), (0, 0.7)),
        tail_curl=draw((0, 0.5), (-0.6, 2.2)) if sampler.draw_flag(1, 0.7) else 0,
        tail_lift=draw((0.05, 0.25), (0, 0.9)) if sampler.draw_flag(1, 0.6) else 0.05,
        tail_tuft=draw((1, 1.8)) if sampler.draw_flag(0.2, 0.15) else 1,
        tail_segment_overlap=draw((1.6, 2), (0.8, 2.4)),
    )
