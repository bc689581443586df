"""Reads square matrices of contact seconds: one file per day, or per zone and day."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from edge.adapters.tables.cells.ids import parse_id_cell
from edge.adapters.tables.columns import Column, ReadOptions
from edge.adapters.tables.formats.sheet import read_head_rows
from edge.adapters.tables.matrix import read_matrix
from edge.adapters.tables.read import read_table
from edge.common.types.arrays import BoolArray, FloatArray
from edge.common.types.errors import UserError
from edge.features.proximity.types import Contacts

# Zone of a matrix whose directory is not named after a zone.
WHOLE_BARN_ZONE = "whole"
# Zone for the whole-barn matrix minus the zone matrices of the same day.
_REMAINDER_ZONE = "other"
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])(?!\d)")


def parse_day_from_name(path: Path) -> str:
    """Return the date in the file name in ISO format, or else the name's stem."""
    match = _DATE.search(path.name)
    return "-".join(match.groups()) if match else path.stem


def read_matrices(
    paths: Sequence[Path], tags: Path | None, zones: Collection[str], read_options: ReadOptions
) -> list[Contacts]:
    """Read the matrices. One in a directory named in `zones` covers only that zone."""
    days: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in paths:
        directory = path.absolute().parent
        zone = directory.name.casefold() if directory.name.casefold() in zones else WHOLE_BARN_ZONE
        is_in_day_directory = zone == WHOLE_BARN_ZONE and _is_in_day_directory(path, paths)
        day = parse_day_from_name(directory if is_in_day_directory else path)
        if zone in days[day]:
            raise UserError(f"{days[day][zone]} and {path} are both {day}. Give each day once.")
        days[day][zone] = path
    return [_read_day(day, files, tags, read_options) for day, files in days.items()]


def _is_in_day_directory(path: Path, paths: Sequence[Path]) -> bool:
    """Detect the layout of one directory per day, with the same file name in each."""
    same_name_count = sum(other.name == path.name for other in paths)
    is_numbered = any(map(str.isdigit, path.absolute().parent.name))
    return same_name_count > 1 and is_numbered and not _DATE.search(path.name)


def _read_day(
    day: str, files: dict[str, Path], tags: Path | None, read_options: ReadOptions
) -> Contacts:
    parsed = {zone: _read_seconds(path, read_options) for zone, path in files.items()}
    matrices = {zone: matrix for zone, (matrix, _) in parsed.items()}
    first_path, (matrix, labels) = next(iter(files.values())), next(iter(parsed.values()))
    for zone, (other, other_labels) in parsed.items():
        if len(other) != len(matrix) or other_labels != labels:
            raise UserError(
                f"{files[zone]} and {first_path} are the same day, but not the same animals."
            )
    if WHOLE_BARN_ZONE in matrices and len(matrices) > 1:
        remainder = matrices.pop(WHOLE_BARN_ZONE) - sum(matrices.values())
        if remainder.min() < 0:
            raise UserError(
                f"{files[WHOLE_BARN_ZONE]}: holds less time than its zones. Give one or the other."
            )
        matrices[_REMAINDER_ZONE] = remainder

    names = (
        _read_tags(_find_tags_file(day, first_path, tags), first_path, len(matrix), read_options)
        if tags
        else labels
    )
    stack = np.triu(np.array(list(matrices.values())), 1)
    zone_indices, a, b = np.nonzero(stack)
    return Contacts(
        date=day,
        animals=names or [str(row) for row in range(1, len(matrix) + 1)],
        has_animal_ids=bool(names),
        zones=list(matrices),
        a=a,
        b=b,
        zone=zone_indices,
        seconds=stack[zone_indices, a, b],
    )


def _read_seconds(path: Path, read_options: ReadOptions) -> tuple[FloatArray, list[str] | None]:
    """Return the symmetric matrix, from either triangle or both, and any tag labels.

    An empty top-left cell indicates that the first row and column contain tags.
    """
    matrix, labels = read_matrix(path, read_options), None
    rows, columns = matrix.shape
    if rows != columns:
        raise UserError(
            f"{path}: has {rows} rows and {columns} columns of numbers. A matrix has a row and a "
            "column for each animal and no header; --tags names them."
        )
    first_row, diagonal = matrix[0, 1:], matrix.diagonal()
    if (
        np.isnan(diagonal[0])
        and not np.isnan(diagonal[1:]).all()
        and (first_row == matrix[1:, 0]).all()
    ):
        # Contact seconds are multiples of 10, whereas a herd's tag numbers are not.
        if not (first_row % 10).any():
            raise UserError(f"{path}: the first cell is empty. Write 0 there, and tags in --tags.")
        matrix, labels = (
            matrix[1:, 1:],
            _require_unique_tags([f"{tag:.15g}" for tag in first_row], path),
        )

    matrix = np.nan_to_num(matrix)
    np.fill_diagonal(matrix, 0)
    _reject_invalid_cells(matrix < 0, path, "is negative. A matrix holds seconds")
    if not (np.triu(matrix).any() and np.tril(matrix).any()):
        return matrix + matrix.T, labels
    _reject_invalid_cells(
        ~np.isclose(matrix, matrix.T), path, "differs from its mirror. Make them equal"
    )
    return matrix, labels


def _reject_invalid_cells(is_invalid: BoolArray, path: Path, message: str) -> None:
    for row, column in np.argwhere(is_invalid)[:1] + 1:
        raise UserError(f"{path}, row {row}, column {column} of the matrix: {message}.")


def _find_tags_file(day: str, matrix_path: Path, tags_path: Path) -> Path:
    """Return the file that lists the tags of the matrix's rows."""
    if not tags_path.is_dir():
        return tags_path
    same_day = [file for file in tags_path.iterdir() if parse_day_from_name(file) == day]
    if len(same_day) == 1:
        return same_day[0]
    if not (tags_path / matrix_path.name).exists():
        raise UserError(
            f"{tags_path}: has no list of tags for {day}. Save one there as {day}.csv, "
            "or give --tags one file for all days."
        )
    return tags_path / matrix_path.name


def _read_tags(
    tags_path: Path, matrix_path: Path, row_count: int, read_options: ReadOptions
) -> list[str]:
    rows = read_head_rows(tags_path, read_options.encoding)
    if len(rows) == 1:
        cells = [tag for cell in rows[0] if (tag := parse_id_cell(cell, str(tags_path)))]
    else:
        cells = read_table(tags_path, [Column("tag")], read_options, header=["tag"]).get_values(
            "tag"
        )
    if len(cells) == row_count + 1 and not re.search(r"\d", cells[0]):
        del cells[0]
    if len(cells) != row_count:
        raise UserError(
            f"{tags_path}: has {len(cells)} tags for the {row_count} rows of {matrix_path}."
        )
    return _require_unique_tags(cells, tags_path)


def _require_unique_tags(tags: list[str], path: Path) -> list[str]:
    if len(set(tags)) < len(tags):
        raise UserError(f"{path}: the tag {max(tags, key=tags.count)} is there twice. Keep one.")
    return tags
