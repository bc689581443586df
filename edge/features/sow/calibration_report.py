"""Figures for calibration: the printable board and diagnostic plots."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from edge.adapters.html_report.figures import COLOURS, GREY, create_chart, create_figure
from edge.common.config.calibration import SizeCurves
from edge.common.system.files import open_atomic_writer
from edge.common.types.arrays import ImageArray
from edge.common.types.camera import VulvaDimensions
from edge.common.types.errors import UserError
from edge.features.sow.measurement.coverage import StallCoverage
from edge.vision.capture.images import get_image_size
from edge.vision.geometry.calibration_board import DEFAULT_BOARD, BoardCorners, CalibrationBoard
from edge.vision.geometry.intrinsics import COVERAGE_GRID, LensFit
from edge.vision.geometry.projection import CameraProjection

DIMENSIONS = ("width", "length", "perimeter")

_PAPER_SIZES_MM = {"A4": (297, 210), "A3": (420, 297), "A2": (594, 420), "A1": (841, 594)}
_MARGIN_MM = 12
_MM_PER_INCH = 25.4
_PASS_COLOUR, _FAIL_COLOUR = "lime", "red"


def save_figure(fig: Figure, path: Path) -> None:
    try:
        with open_atomic_writer(path) as file:
            fig.savefig(file, format=path.suffix[1:].lower(), dpi=130)
    except ValueError:
        raise UserError(f"{path}: end the name in .png, .pdf or .svg") from None


def draw_board_sheet(board: CalibrationBoard) -> tuple[Figure, str]:
    """Return the board at 1:1 scale on the smallest paper that fits, and the paper's name."""
    square_mm = 1000 * board.square_m
    row_count, column_count = sorted((board.columns + 1, board.rows + 1))
    large_enough_papers = (
        (name, width, height)
        for name, (width, height) in _PAPER_SIZES_MM.items()
        if min(width - column_count * square_mm, height - row_count * square_mm) >= 2 * _MARGIN_MM
    )
    paper, width, height = next(large_enough_papers, (None, 0, 0))
    if paper is None:
        raise UserError(
            f"--square-mm {square_mm:g}: that board is larger than A1. Use smaller squares."
        )
    sheet = Figure(figsize=(width / _MM_PER_INCH, height / _MM_PER_INCH))
    axes = sheet.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
    axes.set_axis_off()
    left, bottom = (width - column_count * square_mm) / 2, (height - row_count * square_mm) / 2
    for column, row in np.ndindex(column_count, row_count):
        if (column + row) % 2 == 0:
            corner = left + column * square_mm, bottom + row * square_mm
            axes.add_patch(Rectangle(corner, square_mm, square_mm, facecolor="black", linewidth=0))
    options = f"--board {board.columns}x{board.rows} --square-mm {square_mm:g}"
    axes.text(left, 6, f"Penside {options}. Print at 100%, and check with a ruler.", size=7)
    return sheet, paper


def render_default_board_pdf() -> bytes:
    buffer = BytesIO()
    draw_board_sheet(DEFAULT_BOARD)[0].savefig(buffer, format="pdf")
    return buffer.getvalue()


def plot_lens_coverage(fit: LensFit) -> Figure:
    fig, axes = create_chart(8, 6)
    width, height = fit.lens.size
    cell = width / COVERAGE_GRID[0], height / COVERAGE_GRID[1]
    for column, row in np.argwhere(~fit.compute_coverage()):
        axes.add_patch(
            Rectangle((column * cell[0], row * cell[1]), *cell, color=_FAIL_COLOUR, alpha=0.15)
        )
    for corners in fit.photos.values():
        axes.plot(*corners.pixels.T, ".", markersize=3)
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xlabel="px", ylabel="px")
    axes.set_title("The board's corners, a colour for each photo. It never reached the red parts.")
    return fig


def plot_stall_overlay(
    image: ImageArray,
    corners: BoardCorners,
    projection: CameraProjection,
    height_m: float,
    stalls: Sequence[StallCoverage],
) -> Figure:
    width, height = get_image_size(image)
    fig, axes = create_chart(11, 11 * height / width + 0.5)
    axes.imshow(image[..., ::-1])
    for x in np.arange(-1.5, 1.6, 0.5):
        for y in np.arange(0.5, 3.1, 0.5):
            cross = np.array([[-0.05, 0, 0], [0.05, 0, 0], [0, 0, 0], [0, -0.05, 0], [0, 0.05, 0]])
            if (
                pixels := projection.project_visible(cross + np.array([x, y, -height_m]))
            ) is not None:
                axes.plot(*pixels.T, color="yellow", linewidth=1.5)
    axes.plot(*corners.pixels.T, ".", color="cyan", markersize=2)
    for stall in stalls:
        left, top, right, bottom = stall.region
        colour = _FAIL_COLOUR if stall.describe_problem() else _PASS_COLOUR
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, color=colour))
        size_text = (
            "too slanted" if stall.width_px is None else f"vulva {stall.width_px:.0f} px wide"
        )
        label = f"{stall.stall}: {size_text}"
        axes.text(left, top, label, color=colour, backgroundcolor="black", va="bottom")
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    axes.set_title(
        "The yellow crosses should lie on the floor, 0.5 m apart and square to the stalls"
    )
    return fig


def compute_curve_factors(curves: SizeCurves, focal_px: float) -> dict[str, dict[str, float]]:
    """Return each state's dimensions in pixels at 1 m. At d metres, divide by d."""
    return {
        state: {size: focal_px * getattr(sizes, f"{size}_cm") / 100 for size in DIMENSIONS}
        for state, sizes in (("resting", curves.resting), ("swollen", curves.swollen))
    }


def plot_size_curves(
    factors: Mapping[str, Mapping[str, float]], focal_px: float, measured: Sequence[VulvaDimensions]
) -> Figure:
    fig = create_figure(12, 4)
    distances = np.linspace(0.6, 2.4, 100)
    measured_distances_m = np.array([sizes.distance_m for sizes in measured])
    for axes, size in zip(fig.subplots(1, 3), DIMENSIONS, strict=True):
        if measured:
            sizes_m = np.array([getattr(sizes, f"{size}_cm") for sizes in measured]) / 100
            axes.plot(
                measured_distances_m,
                focal_px * sizes_m / measured_distances_m,
                ".",
                color=GREY,
                ms=2,
                label="measured here",
            )
        for (state, px_at_1_m), colour in zip(factors.items(), COLOURS, strict=False):
            axes.plot(distances, px_at_1_m[size] / distances, color=colour, label=state)
        axes.set(title=size.capitalize(), xlabel="Distance (m)", ylabel="Pixels, seen face on")
        axes.legend()
    return fig
