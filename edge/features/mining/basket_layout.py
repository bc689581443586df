"""Separates the items of a basket file from its header and its id, date and count columns."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from edge.common.types.errors import UserError

Basket = list[str]

_SAMPLE_ROW_COUNT = 200
_MAX_HEADER_ROWS = 2
# With fewer rows, a column of distinct values or a row of unique names is likely to be chance.
_MIN_ROWS_FOR_INFERENCE = 5
_NUMBER_OR_DATE = re.compile(r"[\d\s.,:/T+-]+")
_NUMBERED_NAME = re.compile(r"\D*\d+")
_KEY_HEADER = re.compile(
    r"(.*[\W_])?(id|nr|no|number|date|day|time)|tid|(transaction|basket|order|invoice)\w*"
    r"|heat|case|cow|animal|customer|member",
    re.IGNORECASE,
)
_AMOUNT_HEADER = re.compile(r"count|n|qty|quantity|price|amount|weight|freq\w*", re.IGNORECASE)
_COMMENT_HEADER = re.compile(r"(remark|note|comment)s?", re.IGNORECASE)
_ITEM_HEADER = re.compile(
    r"(item|sign|product|symptom)(s|\(s\)|[\W_]?(\d+|name|id|code|description))?|description",
    re.IGNORECASE,
)
_TOTAL_LABEL = re.compile(r"(total|sum|count)\W+\d.*|\d+ (rows|records)\b.*", re.IGNORECASE)
_ITEM_SEPARATOR = re.compile(r"\s*[,;|]\s*")


def extract_baskets(path: Path, rows: list[Basket], warnings: list[str]) -> list[Basket]:
    """Return the items of each transaction, and append a warning for what is ignored."""
    header, rows = _split_header_and_footer(rows, warnings)
    sample = rows[:_SAMPLE_ROW_COUNT]
    label_indices = _find_label_columns(header, sample)
    if not label_indices:
        if not _has_trailing_counts(rows):
            return rows
        warnings.append("Ignored the last cell of each row: it is the number of items.")
        return [list(filter(None, row))[:-1] for row in rows]

    def get_name(index: int) -> str:
        return header[index] if index < len(header) else str(index + 1)

    key_indices = [i for i in label_indices if not _AMOUNT_HEADER.fullmatch(get_name(i))]
    # A row number or a precise time would put each row in a transaction of its own.
    repeated_keys = [i for i in key_indices if len(set(_get_column(rows, i))) < len(rows)]
    item_indices = {i for row in sample for i, cell in enumerate(row) if cell} - set(label_indices)
    named_indices = {i for i in item_indices if _ITEM_HEADER.fullmatch(get_name(i))}
    if len(named_indices) == 1 and repeated_keys and _is_rectangular([header, *sample]):
        item_indices = named_indices
    if len(item_indices) == 1 and repeated_keys:
        (item_index,) = item_indices
        if not _has_item_lists(_get_column(sample, item_index)):
            # With no name to go by, a second numeric column may be a quantity or a price.
            keys = [i for i in repeated_keys if _KEY_HEADER.fullmatch(get_name(i))] or repeated_keys
            warnings.append(
                f"Each row has one item, in the column {get_name(item_index)}, so rows were "
                f"grouped by the columns {', '.join(map(get_name, keys))}."
            )
            return group_items(rows, keys, item_index)
    baskets = [[cell for i, cell in enumerate(row) if i not in label_indices] for row in rows]
    if len(item_indices) == 1:
        baskets = [_ITEM_SEPARATOR.split("".join(basket)) for basket in baskets]
    for index in set(label_indices).difference(key_indices):
        if not _has_item_counts(_get_column(sample, index), baskets):
            raise UserError(
                f"{path}: the column {get_name(index)!r} is not the number of items in each row. "
                "If it says how often a row occurred, repeat the rows instead, and remove it."
            )
    names = ", ".join(map(get_name, label_indices))
    warnings.append(f"Ignored the columns {names}: they have ids, dates or counts, not items.")
    return baskets


def group_items(rows: list[Basket], key_indices: list[int], item_index: int) -> list[Basket]:
    """Join the rows of a file that has one item on each."""
    baskets: dict[tuple[str, ...], Basket] = defaultdict(list)
    for row in rows:
        key = tuple(cell for index, cell in enumerate(row) if index in key_indices)
        baskets[key] += row[item_index : item_index + 1]
    return list(baskets.values())


def _split_header_and_footer(
    rows: list[Basket], warnings: list[str]
) -> tuple[Basket, list[Basket]]:
    """Return the header, which may be empty, and the data rows."""
    if _TOTAL_LABEL.fullmatch(footer := " ".join(filter(None, rows[-1]))) and len(rows) > 1:
        warnings.append(f"Skipped the last row {footer[:60]!r}.")
        rows = rows[:-1]
    header: Basket = []
    # A row of group titles may stand above the header.
    for row_index in range(min(_MAX_HEADER_ROWS, len(rows))):
        if _has_header(rows[row_index:], must_be_named=row_index > 0):
            header, rows = rows[row_index], rows[row_index + 1 :]
            warnings.append(f"Skipped the header row {', '.join(header)[:60]!r}.")
            rows = _clear_comments(header, rows)
            break
    return header, rows


def _get_column(rows: list[Basket], index: int) -> list[str]:
    return [row[index] if index < len(row) else "" for row in rows]


def _list_other_cells(rows: list[Basket], index: int) -> list[str]:
    return [cell for row in rows for i, cell in enumerate(row) if i != index and cell]


def _is_numeric(cells: Iterable[str]) -> bool:
    return all(map(_NUMBER_OR_DATE.fullmatch, cells))


def _is_rectangular(rows: list[Basket]) -> bool:
    return len(set(map(len, rows))) == 1


def _clear_comments(header: Basket, rows: list[Basket]) -> list[Basket]:
    indices = {index for index, name in enumerate(header) if _COMMENT_HEADER.fullmatch(name)}
    if not indices:
        return rows
    return [["" if i in indices else cell for i, cell in enumerate(row)] for row in rows]


def _has_header(rows: list[Basket], must_be_named: bool) -> bool:
    """Return whether the first row looks like column names, and occurs nowhere as items.

    With `must_be_named`, only a usual header word is evidence.
    """
    names, body = set(filter(None, rows[0])), rows[1:_SAMPLE_ROW_COUNT]
    if not body or any(map(_NUMBER_OR_DATE.fullmatch, names)):
        return False
    is_plausible = any(map(_ITEM_HEADER.fullmatch, names)) or any(
        _is_named_label(name, index, body) for index, name in enumerate(rows[0])
    )
    if not (is_plausible or must_be_named):
        cells = list(filter(None, chain.from_iterable(body)))
        is_table = _is_rectangular([rows[0], *body]) or all(map(_NUMBERED_NAME.fullmatch, names))
        has_numbered_ids = not _NUMBERED_NAME.fullmatch(rows[0][0]) and all(
            map(_NUMBERED_NAME.fullmatch, _get_column(body, 0))
        )
        is_plausible = _is_numeric(_get_column(body, 0)) or (
            is_table
            and len(body) >= _MIN_ROWS_FOR_INFERENCE
            and len(names) >= max(2, *map(len, body))
            and (2 * len(set(cells)) < len(cells) or has_numbered_ids)
        )
    return is_plausible and names.isdisjoint(chain.from_iterable(rows[1:]))


def _is_named_label(name: str, index: int, sample: list[Basket]) -> bool:
    """Return whether `name` is that of a key or an amount, and column `index` agrees with it."""
    column = set(filter(None, _get_column(sample, index)))
    if _AMOUNT_HEADER.fullmatch(name):
        return _is_numeric(column)
    if not _KEY_HEADER.fullmatch(name) or _ITEM_HEADER.fullmatch(name):
        return False
    return _is_numeric(column) or column.isdisjoint(_list_other_cells(sample, index))


def _find_label_columns(header: Basket, sample: list[Basket]) -> list[int]:
    """Return the indices of the columns that describe a transaction instead of holding an item."""
    has_text_items = not _is_numeric(filter(None, chain(*sample)))
    width = max(map(len, sample))
    # In a file with one item on each row, a row is rarely repeated.
    may_be_long = width == 2 and 2 * len(set(map(tuple, sample))) > len(sample)

    def is_label(index: int) -> bool:
        if index < len(header) and _is_named_label(header[index], index, sample):
            return True
        if len(sample) < _MIN_ROWS_FOR_INFERENCE and not header:
            return False
        column, others = _get_column(sample, index), _list_other_cells(sample, index)
        values = set(column)
        if _has_item_counts(column, [row[:index] + row[index + 1 :] for row in sample]):
            return has_text_items or index == 0
        if _is_numeric(column) and has_text_items:
            # A few small numbers that keep recurring, such as parities, are items.
            is_category = _MIN_ROWS_FOR_INFERENCE * len(values) <= len(sample) and all(
                value.isdigit() for value in values
            )
            if is_category and not (header or may_be_long):
                return False
            return not any(map(_NUMBER_OR_DATE.fullmatch, others)) or values.isdisjoint(others)
        if not others or len(sample) < _MIN_ROWS_FOR_INFERENCE or not values.isdisjoint(others):
            return False
        if may_be_long and all(map(_NUMBERED_NAME.fullmatch, values)):
            return not any(map(_NUMBERED_NAME.fullmatch, others))
        return index == 0 and len(values) == len(sample) and 2 * len(set(others)) <= len(others)

    label_indices = list(filter(is_label, range(min(map(len, sample)))))
    return label_indices if len(label_indices) < width else []


def _has_item_lists(cells: list[str]) -> bool:
    """Return whether cells such as "a, b" are lists, since their parts also occur elsewhere."""
    parts = [_ITEM_SEPARATOR.split(cell) for cell in set(cells)]
    return len(set(chain.from_iterable(parts))) < len(parts)


def _has_trailing_counts(rows: list[Basket]) -> bool:
    sample = [list(filter(None, row)) for row in rows[:_SAMPLE_ROW_COUNT] if any(row)]
    return len(sample) >= _MIN_ROWS_FOR_INFERENCE and _has_item_counts(
        [row[-1] for row in sample], [row[:-1] for row in sample]
    )


def _has_item_counts(cells: list[str], baskets: list[Basket]) -> bool:
    """Return whether each cell is its basket's item count, however a spreadsheet spells it."""
    try:
        return all(
            float(cell.replace(",", ".")) == sum(map(bool, basket))
            for cell, basket in zip(cells, baskets, strict=False)
        )
    except ValueError:
        return False
