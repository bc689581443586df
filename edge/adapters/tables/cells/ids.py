"""Parses cells that hold ids."""

from edge.adapters.tables.cells.parsed import CellError
from edge.common.types.errors import UserError
from edge.common.types.ids import NULL_IDS, is_rounded_id, normalize_id


def restore_id(cell: str) -> str:
    """Return the normalized id, or "" for a null value. Raises CellError if digits were lost."""
    name = normalize_id(cell)
    if is_rounded_id(name):
        raise CellError(
            "was rounded by a spreadsheet or a script, and its last digits are lost. "
            "Export it again with that column formatted as text"
        )
    return "" if name in NULL_IDS else name


def parse_id_cell(cell: str, location: str) -> str:
    """Apply `restore_id` to a cell outside any column. Errors are prefixed with `location`."""
    try:
        return restore_id(cell)
    except CellError as error:
        raise UserError(f"{location}: {cell!r} {error}.") from None
