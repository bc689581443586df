"""The interface shared by delimited files and worksheets, and cell normalization."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from edge.adapters.tables.write import strip_cell_escape
from edge.common.types.ids import normalize_text

# The header must be within this many rows of the top.
HEAD_ROWS = 60


class Sheet(Protocol):
    """A grid of text cells: a worksheet, or a text file split at one separator."""

    @property
    def path(self) -> Path: ...

    @property
    def title(self) -> str | None:
        """The worksheet name, or None for a text file."""

    @property
    def separator(self) -> str | None: ...

    @property
    def head(self) -> list[list[str]]:
        """The first `HEAD_ROWS` rows, including empty ones."""

    def iter_rows(self) -> Iterator[list[str]]: ...


@lru_cache(maxsize=2**16)
def normalize_cell(cell: str) -> str:
    """Normalize Unicode, and strip the padding and escaping that saving or pasting adds."""
    return strip_cell_escape(normalize_text(cell))
