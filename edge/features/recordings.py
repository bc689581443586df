"""Read any file of positions, activity or pen climate as readings in time order."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge.adapters.tables.columns import PEN_READING_COLUMNS, TIME_COLUMN, Column, ReadOptions
from edge.adapters.tables.external_sort import ExternalTimeSorter
from edge.adapters.tables.read import has_required_columns, read_chunks
from edge.adapters.tables.row_filters import infer_text_columns
from edge.common.types.errors import UserError
from edge.common.types.readings import Activity, Climate, Fix, Reading
from edge.features.cow.files import vendor_formats
from edge.features.cow.files.activity import read_activity
from edge.features.proximity.files import positions

_KIND_BY_FORMAT = {
    **dict.fromkeys(positions.FORMATS, Fix.kind),
    **dict.fromkeys(vendor_formats.FORMATS, Activity.kind),
}


@dataclass(frozen=True)
class Recording:
    """A file that has been fully read and validated, so iterating over it cannot fail midway."""

    kind: str
    reading_count: int
    # Called with the maximum number of readings per chunk.
    iter_chunks: Callable[[int], Iterator[Sequence[Reading]]]
    # For positions: the times of the first and the last fix.
    time_range: tuple[float, float] | None = None


def detect_reading_kind(path: Path, read_options: ReadOptions) -> str | None:
    """Return the kind of reading in the file, or None if it is not a recording."""
    if positions.has_position_columns(path, read_options):
        return Fix.kind
    activity_format = vendor_formats.detect_format(path, read_options)
    if activity_format and (
        activity_format != "plain" or has_required_columns(path, [TIME_COLUMN], read_options)
    ):
        return Activity.kind
    # A herd list may also have pen and date columns.
    if has_required_columns(path, PEN_READING_COLUMNS, read_options) and not has_required_columns(
        path, [Column("animal")], read_options
    ):
        return Climate.kind
    return None


def read_recording(
    path: Path, read_options: ReadOptions, named_format: str | None = None
) -> Recording:
    """Read and sort the file. The format is detected unless `named_format` is given."""
    if named_format not in (None, *_KIND_BY_FORMAT):
        raise UserError(
            f"--format {named_format}: unknown. Use one of {', '.join(_KIND_BY_FORMAT)}."
        )
    # Every kind has a "plain" format, so that name does not determine the kind.
    kind = (
        detect_reading_kind(path, read_options)
        if named_format in (None, "plain")
        else _KIND_BY_FORMAT[str(named_format)]
    )
    if kind == Fix.kind:
        return _read_positions(path, read_options, named_format)
    if kind == Activity.kind:
        table = read_activity([path], read_options, named_format)
        return Recording(kind, len(table), table.iter_chunks)
    if kind == Climate.kind:
        return _read_climate(path, read_options)
    raise UserError(
        f"{path}: not a recording. It needs the columns tag, time, x, y; or animal, time and a "
        "measure such as steps; or pen, time and numbers. Name yours with --column OURS=THEIRS."
    )


def _read_positions(path: Path, read_options: ReadOptions, named_format: str | None) -> Recording:
    sorter = ExternalTimeSorter()
    # Tag codes are local to each chunk, so remap them to file-wide codes.
    codes: dict[str, int] = {}
    for fixes in positions.read_fixes(path, read_options, named_format):
        global_codes = np.array([codes.setdefault(name, len(codes)) for name in fixes.names])
        rows = np.column_stack([fixes.time, global_codes[fixes.tag], fixes.x, fixes.y])
        sorter.add_rows(rows[~np.isnan(rows).any(axis=1)])
    tags = list(codes)

    def iter_chunks(chunk_size: int) -> Iterator[list[Fix]]:
        for rows in sorter.iter_chunks(chunk_size):
            yield [Fix(time, tags[int(tag)], x, y) for time, tag, x, y in rows.tolist()]

    return Recording(
        Fix.kind, sorter.row_count, iter_chunks, (float(sorter.min_time), float(sorter.max_time))
    )


def _read_climate(path: Path, read_options: ReadOptions) -> Recording:
    sorter = ExternalTimeSorter()
    columns = infer_text_columns(path, PEN_READING_COLUMNS, read_options)
    for table in read_chunks(path, columns, read_options, other_columns="number"):
        pens, names = table.get_text("pen"), table.other_columns
        rows = np.column_stack(
            [table.get_numbers("time"), pens.codes, *map(table.get_numbers, names)]
        )
        sorter.add_rows(rows[~np.isnan(rows[:, 2:]).all(axis=1)])

    def build_reading(time: float, pen: float, *values: float) -> Climate:
        present_values = {
            name: v for name, v in zip(names, values, strict=True) if not math.isnan(v)
        }
        return Climate(time, pens.names[int(pen)], present_values)

    def iter_chunks(chunk_size: int) -> Iterator[list[Climate]]:
        for rows in sorter.iter_chunks(chunk_size):
            yield [build_reading(*row) for row in rows.tolist()]

    return Recording(Climate.kind, sorter.row_count, iter_chunks)
