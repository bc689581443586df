"""Heat map of the herd's occupancy of the barn."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from edge.adapters.html_report.figures import COLOURS, create_chart
from edge.common.types.arrays import FloatArray, IntArray
from edge.common.types.times import MINUTE
from edge.features.proximity.positions.types import BarnLayout
from edge.features.proximity.types import Contacts

_MAX_CELLS_PER_SIDE = 200
# Fraction of occupancy trimmed from each side, so that an outlier cannot stretch the axes.
_TRIMMED_FRACTION = 0.0005
_ZONE_COLOURS = (COLOURS[0], COLOURS[2], COLOURS[7], COLOURS[4], COLOURS[5])


def plot_occupancy_heat_map(days: Sequence[Contacts], layout: BarnLayout) -> Figure | None:
    """Return the heat map, or None if no day has occupancy data, as with matrices."""
    complete_days = [day for day in days if day.complete] or days
    daily_occupancy = [day.occupancy for day in complete_days if len(day.occupancy)]
    if not daily_occupancy:
        return None
    occupancy = np.concatenate(daily_occupancy)
    minutes = occupancy[:, 2] / MINUTE / len(daily_occupancy)
    low, high = np.transpose(
        [_compute_trimmed_range(occupancy[:, axis], minutes) for axis in (0, 1)]
    )
    # Plot the longer axis horizontally.
    horizontal, vertical = (0, 1) if np.argmax(high - low) == 0 else (1, 0)
    cell_m = int(np.ceil((high - low).max() / _MAX_CELLS_PER_SIDE))
    edges = [np.arange(low[axis], high[axis] + cell_m, cell_m) for axis in (horizontal, vertical)]
    grid, _ = np.histogramdd(
        occupancy[:, [horizontal, vertical]] + 0.5, edges, weights=minutes / cell_m**2
    )

    figure, axes = create_chart(9, float(np.clip(8 * len(edges[1]) / len(edges[0]) + 1.5, 3, 8)))
    # Compress the colour scale, which a few crowded cells would otherwise dominate.
    scale = PowerNorm(0.5, 0, np.percentile(grid[grid > 0], 99.5))
    mesh = axes.pcolormesh(*edges, np.where(grid > 0, grid, np.nan).T, cmap="YlOrRd", norm=scale)
    figure.colorbar(mesh, label="cow-minutes a day per m²", shrink=0.8, extend="max")
    outlines = [
        PolyCollection(
            [np.array(corners)[:, [horizontal, vertical]] for corners in polygons], lw=1.5
        )
        for polygons in layout.zones.values()
    ]
    for outline, colour in zip(outlines, cycle(_ZONE_COLOURS)):
        outline.set(facecolor="none", edgecolor=colour)
        axes.add_collection(outline)
    if outlines:
        figure.legend(outlines, list(layout.zones), loc="outside upper left", ncols=6)
    axes.set(
        aspect="equal", xlabel=f"{'xy'[horizontal]}, metres", ylabel=f"{'xy'[vertical]}, metres"
    )
    return figure


def _compute_trimmed_range(cells: IntArray, weights: FloatArray) -> tuple[int, int]:
    order = np.argsort(cells)
    cumulative_fraction = np.cumsum(weights[order]) / weights.sum()
    low, high = cells[order][
        np.searchsorted(cumulative_fraction, (_TRIMMED_FRACTION, 1 - _TRIMMED_FRACTION))
    ]
    return int(low) - 1, int(high) + 2
