"""Reads transactions from a basket file or a one-hot table (one flag column per item)."""

import re
from collections import Counter
from itertools import chain, compress, zip_longest
from pathlib import Path
from typing import Literal, NamedTuple

from edge.adapters.tables.formats.sheet import Row, read_rows
from edge.common.types.errors import UserError
from edge.features.mining.basket_layout import extract_baskets, group_items

FileFormat = Literal["baskets", "table", "long"]

_TRUE_FLAGS = {"1", "true", "yes", "x", "y", "t", "wahr", "vrai", "ja", "\N{CHECK MARK}"}
_FALSE_FLAGS = {
    "0",
    "false",
    "no",
    "-",
    "n",
    "f",
    "falsch",
    "faux",
    "nein",
    "?",
    "na",
    "n/a",
    "nan",
}
_FLAGS = _TRUE_FLAGS | _FALSE_FLAGS
# Matches 0 and 1 as spreadsheets and NumPy write them.
_NUMERIC_FLAG = re.compile(r"([01])(?:[.,]0+)?(?:e[-+]?0+)?")
# Flags that could also be item or column names.
_AMBIGUOUS_FLAGS = {"x", "y", "t", "n", "f"}
_PLACEHOLDERS = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_SAMPLE_ROW_COUNT = 200
_SHEET_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls", ".ods"}
_COMMENT_PREFIXES = ("# ", "```")
# Case is significant in shorter names, such as the genotypes Aa and aa.
_MIN_CASEFOLD_LENGTH = 3


class Transactions(NamedTuple):
    baskets: list[list[str]]
    # User-facing messages about skipped or merged data.
    warnings: list[str]


def read_transactions(
    path: Path, file_format: FileFormat | None = None, encoding: str | None = None
) -> Transactions:
    """Read one transaction per non-empty row. The format is detected if not given."""
    rows = [
        row for row in read_rows(path, encoding) if not row.cells[0].startswith(_COMMENT_PREFIXES)
    ]
    if not rows:
        raise UserError(f"{path}: the file is empty. Put one transaction on each row.")
    if _is_space_separated(path, rows):
        # Don't split the title row, so that it is still recognized as a title.
        title_row_count = int(_has_title(rows))
        rows[title_row_count:] = [
            Row(row.line, " ".join(row.cells).split()) for row in rows[title_row_count:]
        ]
    if file_format == "table" or (file_format is None and _is_table(rows[:_SAMPLE_ROW_COUNT])):
        return _parse_table(path, rows)
    return _parse_baskets(path, rows, file_format)


def _parse_baskets(path: Path, rows: list[Row], file_format: FileFormat | None) -> Transactions:
    baskets, warnings = [row.cells for row in rows], []
    if _has_title(rows):
        warnings.append(f"Skipped the title row {''.join(baskets.pop(0))!r}.")
    if file_format == "long":
        baskets = group_items(baskets[1:], [0], 1)
    elif file_format is None:
        layout_warnings: list[str] = []
        baskets = extract_baskets(path, baskets, layout_warnings)
        if layout_warnings:
            warnings += [*layout_warnings, "If every cell is an item, pass --format baskets."]
    item_counts = Counter(chain.from_iterable(baskets))
    if placeholders := {item for item in item_counts if item.casefold() in _PLACEHOLDERS}:
        baskets = [[item for item in basket if item not in placeholders] for basket in baskets]
        if example := max(placeholders):
            warnings.append(f"Read {example!r} as an empty cell, not as an item.")
    if all(len(basket) <= 1 for basket in baskets):
        warnings.append(
            "No row has more than one item, so there can be no rule. Separate items with commas, "
            "or, if spaces separate them, give the file the extension .txt."
        )
    if replacements := _find_case_variants(item_counts):
        baskets = [[replacements.get(item, item) for item in basket] for basket in baskets]
        variant, canonical = next(iter(replacements.items()))
        warnings.append(
            f"Merged items that differ only in case, such as {variant!r} and {canonical!r}."
        )
    return Transactions(baskets, warnings)


def _has_title(rows: list[Row]) -> bool:
    """Return whether the first row is one unique cell that blank lines separate from the rest."""
    title, *others = filter(None, rows[0].cells)
    if len(rows) < 3 or others or _is_numeric(rows[:1]):
        return False
    is_separated = rows[1].line - rows[0].line > rows[2].line - rows[1].line
    return is_separated and not any(title in row.cells for row in rows[1:])


def _find_case_variants(item_counts: Counter[str]) -> dict[str, str]:
    """Map each item to its most frequent case variant, where that differs."""
    canonical: dict[str, str] = {}
    return {
        item: spelling
        for item, _ in item_counts.most_common()
        if len(item) >= _MIN_CASEFOLD_LENGTH
        and (spelling := canonical.setdefault(item.casefold(), item)) != item
    }


def _is_space_separated(path: Path, rows: list[Row]) -> bool:
    """Detect space-separated items, as in the FIMI benchmarks.

    In a CSV file, "whole milk" alone on a row is one item.
    """
    is_sheet = not _SHEET_SUFFIXES.isdisjoint(map(str.lower, path.suffixes))
    if any(any(row.cells[1:]) for row in rows):
        # The file may mix tabs and spaces.
        return not is_sheet and _is_numeric(rows) and any(" " in "".join(r.cells) for r in rows)
    return not is_sheet or _is_numeric(rows[1:] or rows)


def _is_numeric(rows: list[Row]) -> bool:
    return all("".join(row.cells).replace(" ", "").isdigit() for row in rows)


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return (header, body). The header is the first row with the most non-empty cells.

    The first cell is not counted, because it may be empty above row labels.
    """
    filled_counts = [sum(map(bool, row.cells[1:])) for row in rows[:_SAMPLE_ROW_COUNT]]
    index = filled_counts.index(max(filled_counts))
    return rows[index].cells, rows[index + 1 :]


def _to_columns(body: list[Row]) -> list[tuple[str, ...]]:
    return list(zip_longest(*(row.cells for row in body), fillvalue=""))


def _normalize_flag(cell: str) -> str:
    number = _NUMERIC_FLAG.fullmatch(cell.casefold())
    return number[1] if number else cell.casefold()


def _is_flag_column(column: tuple[str, ...]) -> bool:
    counts = Counter(filter(None, column))
    flag_count = sum(count for cell, count in counts.items() if _normalize_flag(cell) in _FLAGS)
    # A row number column also contains 0 and 1.
    is_numbering = flag_count < len(counts) == len(column) and all(map(str.isdigit, counts))
    return 2 * flag_count > counts.total() and not is_numbering


def _is_table(rows: list[Row]) -> bool:
    header, body = _split_header(rows)
    if sum(map(_is_flag_column, _to_columns(body))) < 2:
        return False
    flag_rows = [[c for c in map(_normalize_flag, row.cells) if c in _FLAGS] for row in body]
    # Items may be named 0, 1, x or y, but only a table repeats one within a row.
    if any(len(set(row)) < len(row) for row in flag_rows):
        return True
    has_named_columns = not any(
        cell.isdigit() or _normalize_flag(cell) in _FLAGS - _AMBIGUOUS_FLAGS for cell in header
    )
    return has_named_columns and not all(map(_AMBIGUOUS_FLAGS.issuperset, flag_rows))


def _parse_table(path: Path, rows: list[Row]) -> Transactions:
    header, body = _split_header(rows)
    items: dict[str, list[bool | None]] = {}
    label_columns = []
    for index, column in enumerate(_to_columns(body)):
        name = header[index] if index < len(header) else ""
        if _is_flag_column(column):
            if not name or name in items:
                raise UserError(
                    f"{path}: column {index + 1} needs a name of its own in the header."
                )
            items[name] = _parse_flag_column(path, name, column, body)
        elif name and any(column):
            label_columns.append(name)
    if not items:
        raise UserError(f"{path}: no column has flags such as 1 and 0. Try --format baskets.")
    flag_rows = list(zip(*items.values(), strict=True))
    # If the table has explicit false flags, a row without any flag is a note, not a transaction.
    if any(False in row for row in flag_rows):
        flag_rows = [row for row in flag_rows if row.count(None) < len(row)]
    warnings = [
        f"Ignored the column {name!r}: it has no flags such as 1 and 0." for name in label_columns
    ]
    return Transactions([list(compress(items, row)) for row in flag_rows], warnings)


def _parse_flag_column(
    path: Path, name: str, column: tuple[str, ...], body: list[Row]
) -> list[bool | None]:
    value_by_cell = {}
    for cell in filter(None, dict.fromkeys(column)):
        if _normalize_flag(cell) not in _FLAGS:
            raise UserError(
                f"{path}, row {body[column.index(cell)].line}: {name} is {cell[:40]!r}. Write 1 or "
                "0, or pass --format baskets if each row is a list of items."
            )
        value_by_cell[cell] = _normalize_flag(cell) in _TRUE_FLAGS
    return list(map(value_by_cell.get, column))
