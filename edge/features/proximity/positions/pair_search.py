"""Fixed-radius neighbour search per tick on a grid, which avoids comparing all pairs."""

from collections.abc import Iterator

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.ragged import expand_ranges_with_indices, split_by_cost

# A cell key sorts by tick, row and column.
_ROW_STRIDE = 1 << 18
_TICK_STRIDE = 1 << 52
# Co-located spare tags give quadratically many pairs, so candidates are chunked.
_MAX_CANDIDATES_PER_CHUNK = 200_000
# More tags within three cells by three are no animals: some systems report (0, 0) for no fix.
MAX_CROWD_SIZE = 400


def iter_close_pairs(
    tick: IntArray, x: FloatArray, y: FloatArray, distance_m: float
) -> Iterator[tuple[IntArray, IntArray]]:
    """Yield row indices of each pair within a tick that is closer than `distance_m`, once.

    `tick` must be from 0 to 2,000. Points are sorted into square cells of side `distance_m`. Each
    is compared with the rest of its cell, the next cell, and the three adjacent cells in the next
    row. A point in a crowd of over `MAX_CROWD_SIZE` is skipped.
    """
    column, row = (np.floor(axis / distance_m).astype(np.int64) for axis in (x, y))
    cell = tick * _TICK_STRIDE + row * _ROW_STRIDE + column
    order = np.argsort(cell)
    order = order[_find_uncrowded_rows(cell[order])]
    cell, x, y = cell[order], x[order], y[order]

    same_row = np.arange(1, len(cell) + 1), np.searchsorted(cell, cell + 2)
    next_row = (
        np.searchsorted(cell, cell + (_ROW_STRIDE - 1)),
        np.searchsorted(cell, cell + (_ROW_STRIDE + 2)),
    )
    for starts, stops in (same_row, next_row):
        for a, b in _iter_candidate_pairs(starts, stops - starts):
            dx, dy = x[a] - x[b], y[a] - y[b]
            close = np.flatnonzero(np.sqrt(dx * dx + dy * dy) < distance_m)
            yield order[a[close]], order[b[close]]


def _find_uncrowded_rows(cell: IntArray) -> BoolArray | slice:
    """Select the points with at most `MAX_CROWD_SIZE` in the nine cells around them."""
    run_length = MAX_CROWD_SIZE // 9
    if not np.any(cell[run_length:] == cell[:-run_length]):
        return slice(None)
    crowd_sizes = sum(
        np.searchsorted(cell, cell + (offset + 2)) - np.searchsorted(cell, cell + (offset - 1))
        for offset in (-_ROW_STRIDE, 0, _ROW_STRIDE)
    )
    return np.asarray(crowd_sizes <= MAX_CROWD_SIZE)


def _iter_candidate_pairs(
    starts: IntArray, lengths: IntArray
) -> Iterator[tuple[IntArray, IntArray]]:
    for chunk in split_by_cost(lengths, _MAX_CANDIDATES_PER_CHUNK):
        a, b = expand_ranges_with_indices(starts[chunk], lengths[chunk])
        yield a + chunk.start, b
