"""Reads position files: plain tables, and GEA CowView FA files."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from edge.adapters.tables.columns import TIME_COLUMN, Column, ReadOptions
from edge.adapters.tables.read import find_id_in_file_name, has_required_columns, read_chunks
from edge.adapters.tables.table import Table, TextColumn
from edge.adapters.tables.units import CONVERSIONS
from edge.common.types.errors import UserError
from edge.features.proximity.files.cowview import (
    CM_PER_M,
    HEADER,
    NonstandardRowError,
    is_cowview_fa,
    read_cowview_fast,
)
from edge.features.proximity.positions.types import Fixes, join_fixes

log = logging.getLogger(__name__)

FORMATS = ("plain", "cowview")

# A failed fix has blank coordinates.
_COLUMNS = (
    Column("tag", aliases=("tag_id", "animal")),
    TIME_COLUMN,
    Column("x", "number", aliases=("pos_x",), allow_empty=True, unit="m"),
    Column("y", "number", aliases=("pos_y",), allow_empty=True, unit="m"),
)
# Limits on the extent of the middle 80% of fixes, beyond which the unit is unlikely to be metres.
# Whole numbers have a lower limit, since whole metres are too coarse for contacts.
_MAX_EXTENT_M = 500
_MAX_WHOLE_NUMBER_EXTENT_M = 150
_MAX_DEGREE_EXTENT = 0.01
# Larger coordinates are on a map grid such as UTM, which is in metres.
_MIN_MAP_GRID_M = 100_000


def has_position_columns(path: Path, read_options: ReadOptions) -> bool:
    return has_required_columns(path, _COLUMNS, read_options) or is_cowview_fa(
        path, read_options.encoding
    )


def read_fixes(
    path: Path,
    read_options: ReadOptions,
    file_format: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Iterator[Fixes]:
    """Yield chunks of fixes in file order, in metres. Detect `file_format` if it is None."""
    if file_format not in (None, *FORMATS):
        raise UserError(f"--format {file_format}: unknown. Use {' or '.join(FORMATS)}.")
    is_cowview = file_format != "plain" and is_cowview_fa(path, read_options.encoding)
    if file_format == "cowview" and not is_cowview:
        raise UserError(
            f"{path}: not a CowView FA file, whose rows are FA, tag, hex, time, x, y, z. "
            "For a table with a header, leave out --format."
        )
    if is_cowview and (file_format or not has_required_columns(path, _COLUMNS, read_options)):
        yield from _read_cowview_fixes(path, read_options, progress)
    else:
        yield from _read_plain_fixes(path, read_options, progress)


def _read_plain_fixes(
    path: Path, read_options: ReadOptions, progress: Callable[[float], None] | None
) -> Iterator[Fixes]:
    tag = find_id_in_file_name(path, _COLUMNS, ("tag",), read_options)
    columns = _COLUMNS if tag is None else _COLUMNS[1:]
    scale = None
    for table in read_chunks(path, columns, read_options, progress=progress):
        if scale is None and len(table):
            scale = _find_scale(table, read_options)
        yield _to_fixes(table, 1 / (scale or 1), tag)


def _find_scale(table: Table, read_options: ReadOptions) -> float:
    """Return the metres per unit of the values in `table`. Raises UserError if it is unclear."""
    if len(table.converted_columns) == 1:
        raise UserError(
            f"{table.path}: only the header of {table.converted_columns[0]} names a unit. "
            "Name it in both headers, or in neither and with --unit."
        )
    if table.converted_columns:
        return 1
    if read_options.length_unit:
        return CONVERSIONS["m"][read_options.length_unit].scale
    points = np.column_stack([table.get_numbers(axis) for axis in "xy"])
    if not len(points := points[np.isfinite(points).all(axis=1)]):
        return 1
    low = np.quantile(points, 0.1, axis=0, method="higher")
    extent = float(np.max(np.quantile(points, 0.9, axis=0, method="lower") - low))
    limit = _MAX_EXTENT_M if (points % 1).any() else _MAX_WHOLE_NUMBER_EXTENT_M
    if extent > limit:
        raise UserError(
            f"{table.path}: x and y spread over {extent:,.0f}, which is a lot for metres. "
            "Give their unit with --unit cm, --unit mm or --unit m."
        )
    if 0 < extent < _MAX_DEGREE_EXTENT and abs(low).max() <= 180:
        raise UserError(
            f"{table.path}: x and y spread over only {extent:.2g}, like degrees of longitude and "
            "latitude. Export them in metres, or pass --unit m if they are."
        )
    if limit < (distance := float(np.median(abs(points), axis=0).max())) < _MIN_MAP_GRID_M:
        log.warning(
            "%s: x and y are read as metres, but lie about %.0f from the origin. "
            "Give their unit with --unit cm, --unit mm or --unit m.",
            table.path,
            distance,
        )
    return 1


def _read_cowview_fixes(
    path: Path, read_options: ReadOptions, progress: Callable[[float], None] | None
) -> Iterator[Fixes]:
    """Use the fast reader, and fall back to the general one at a nonstandard row.

    The general reader either accepts the row or reports the error.
    """
    rows_read = 0
    try:
        for fixes in read_cowview_fast(path, read_options.encoding, progress):
            rows_read += len(fixes)
            yield fixes
    except NonstandardRowError:
        for table in read_chunks(path, _COLUMNS, read_options, header=HEADER, progress=progress):
            yield _to_fixes(table.select_rows(table.row_numbers > rows_read), CM_PER_M)


def _to_fixes(table: Table, units_per_m: float, tag: str | None = None) -> Fixes:
    """Convert `table`. With `tag`, it has no tag column, and every fix is that tag's."""
    tags = (
        table.get_text("tag") if tag is None else TextColumn(np.zeros(len(table), np.int32), [tag])
    )
    x, y = (table.get_numbers(axis) / units_per_m for axis in "xy")
    # Drop unused names: the cost of processing a chunk grows with their number.
    return join_fixes([Fixes(tags.names, tags.codes, table.get_numbers("time"), x, y)])
