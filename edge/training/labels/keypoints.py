"""Derives keypoints from an outline or the reverse, for labels that have only one of them."""

from __future__ import annotations

import numpy as np

from edge.common.types.arrays import PointArray

_CHORD_COUNT = 64
_WIDEST_CHORD_RATIO = 0.97


def derive_keypoints(outline: PointArray) -> PointArray:
    """Return the top, right, bottom and left keypoints of `outline`.

    With a level camera, the line between the labia is horizontal in every stall, and only the
    top-to-bottom axis is sheared. So the width is the widest horizontal chord, and the length runs
    through the chords' midpoints. A principal axis would be unstable when foreshortening makes the
    outline circular.
    """
    top, bottom = outline[:, 1].min(), outline[:, 1].max()
    levels = top + (np.arange(_CHORD_COUNT) + 0.5) / _CHORD_COUNT * (bottom - top)
    left, right = _compute_chords(outline, levels)
    widths = right - left
    midline = np.poly1d(np.polyfit(levels, (left + right) / 2, 1, w=widths))
    widest = levels[widths >= _WIDEST_CHORD_RATIO * widths.max()].mean()
    return np.array(
        [
            [midline(top), top],
            [np.interp(widest, levels, right), widest],
            [midline(bottom), bottom],
            [np.interp(widest, levels, left), widest],
        ]
    )


def sort_keypoints(keypoints: PointArray) -> PointArray:
    """Sort four keypoints into top, right, bottom and left."""
    x, y = (keypoints - keypoints.mean(axis=0)).T
    clockwise = keypoints[np.argsort(np.arctan2(y, x))]
    diagonals = np.roll(clockwise, 2, axis=0) - clockwise
    steepest = np.argmax(diagonals[:, 1] / np.maximum(np.hypot(*diagonals.T), 1e-9))
    return np.roll(clockwise, -steepest, axis=0)


def derive_outline(keypoints: PointArray) -> PointArray:
    """Return an outline of four quarter ellipses through `keypoints`."""
    centre = (keypoints[1] + keypoints[3]) / 2
    angles = np.linspace(0, np.pi / 2, 9, endpoint=False)[:, None]
    semi_axes = keypoints - centre
    quarters = zip(semi_axes, np.roll(semi_axes, -1, axis=0), strict=True)
    return np.vstack([centre + np.cos(angles) * a + np.sin(angles) * b for a, b in quarters])


def _compute_chords(outline: PointArray, levels: PointArray) -> tuple[PointArray, PointArray]:
    (x0, y0), (x1, y1) = outline.T, np.roll(outline, -1, axis=0).T
    crosses = (y0 <= levels[:, None]) != (y1 <= levels[:, None])
    x = x0 + (levels[:, None] - y0) * (x1 - x0) / np.where(y0 == y1, 1, y1 - y0)
    return np.where(crosses, x, np.inf).min(axis=1), np.where(crosses, x, -np.inf).max(axis=1)
