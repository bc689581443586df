"""Line chart geometry for chart.html. Coordinates are percentages of the plot area."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta, tzinfo
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.common.types.times import DAY, HOUR, compute_day_start, to_local_date

# A longer interval between two readings breaks the line.
_MAX_GAP_S = 4 * HOUR
_TICK_COUNT = 4


class Series(NamedTuple):
    """One line of a chart. `style` is its CSS class."""

    label: str
    style: str
    # NaN where there was no reading.
    values: NDArray[np.float64]


@dataclass(frozen=True)
class Chart:
    # A label, a style and an SVG path for each line.
    lines: list[tuple[str, str, str]]
    # Pairs of (y, value), (x, timestamp of the day's start) and (x, CSS class).
    y_ticks: list[tuple[float, float]]
    x_ticks: list[tuple[float, float]]
    markers: list[tuple[float, str]]


def build_line_chart(
    times: NDArray[np.float64],
    series: Sequence[Series],
    markers: Sequence[tuple[float, str]],
    zone: tzinfo,
) -> Chart | None:
    """Build a chart of `series` over `times`, or return None if no value is finite."""
    values = np.concatenate([line.values for line in series])
    if not np.isfinite(values).any():
        return None
    y_ticks = _compute_y_ticks(float(np.nanmin(values)), float(np.nanmax(values)))
    # Include markers up to a day after the last reading, as inseminations often are.
    start_time = float(times[0])
    end_time = max([float(times[-1]) + HOUR, *(at for at, _ in markers if at < times[-1] + DAY)])

    def to_x(time: float) -> float:
        return round(100 * (time - start_time) / (end_time - start_time), 2)

    def to_y(values: NDArray[np.float64]) -> list[float]:
        fractions = (y_ticks[-1] - values) / (y_ticks[-1] - y_ticks[0])
        return list(np.round(100 * fractions, 1).tolist())

    x_texts = np.array([str(to_x(time)) for time in times.tolist()])

    def build_path(line: Series) -> str:
        has_value = ~np.isnan(line.values)
        is_after_gap = np.diff(times[has_value], prepend=-np.inf) > _MAX_GAP_S
        points = zip(
            x_texts[has_value].tolist(),
            to_y(line.values[has_value]),
            is_after_gap.tolist(),
            strict=True,
        )
        return "".join(f"M{x} {y}h0" if is_first else f"L{x} {y}" for x, y, is_first in points)

    return Chart(
        lines=[(line.label, line.style, build_path(line)) for line in series],
        y_ticks=list(zip(to_y(np.array(y_ticks)), y_ticks, strict=True)),
        x_ticks=[(to_x(start), start) for start in _compute_x_ticks(start_time, end_time, zone)],
        markers=[(to_x(at), style) for at, style in markers if start_time <= at <= end_time],
    )


def _compute_y_ticks(min_value: float, max_value: float) -> list[float]:
    """Return ticks that cover the range, in steps of 1, 2 or 5 times a power of ten."""
    raw_step = (max_value - min_value) / _TICK_COUNT or 1
    magnitude = 10.0 ** floor(log10(raw_step))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= raw_step)
    first_index = floor(min_value / step)
    return [
        round(n * step, 9)
        for n in range(first_index, max(ceil(max_value / step), first_index + 1) + 1)
    ]


def _compute_x_ticks(start_time: float, end_time: float, zone: tzinfo) -> list[float]:
    day_count = ceil((end_time - start_time) / DAY)
    dates = (
        to_local_date(start_time, zone) + timedelta(n)
        for n in range(1, day_count + 1, ceil(day_count / _TICK_COUNT))
    )
    return [start for date in dates if (start := compute_day_start(date, zone)) <= end_time]
