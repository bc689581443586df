"""Column specifications and user-supplied read options."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timezone, tzinfo
from functools import lru_cache
from typing import Literal

ColumnKind = Literal["text", "number", "time", "date"]
DateOrder = Literal["dmy", "mdy", "ymd"]
LengthUnit = Literal["m", "dm", "cm", "mm", "ft"]
DecimalMark = Literal[".", ","]
# Keyed by the values of --decimal.
DECIMAL_MARKS: dict[str | None, DecimalMark] = {"point": ".", "comma": ","}
# The --column key that names the time-of-day column, and its value if there is none.
CLOCK_KEY, NO_CLOCK = "clock", "none"
# The accepted values of a Boolean column.
TRUE_VALUES = frozenset({"1", "yes", "y", "true"})
FALSE_VALUES = frozenset({"0", "no", "n", "false"})


@dataclass(frozen=True)
class Column:
    """A column that the caller requests, matched by `name` or one of `aliases`."""

    name: str
    kind: ColumnKind = "text"
    aliases: tuple[str, ...] = ()
    # The column may be absent, and its cells may be empty.
    optional: bool = False
    # The column is required, but its cells may be empty.
    allow_empty: bool = False
    # For a time column: the name of an optional, separate time-of-day column.
    time_of_day: str | None = None
    # Disables id normalization, which turns 101.0 into 101.
    is_free_text: bool = False
    # For a number column, a key of `units.CONVERSIONS`. Values are converted to it from the unit
    # that the header names.
    unit: str | None = None
    # For a time column: a row is one of many a day, so a date needs its time of day.
    needs_clock: bool = False


# The timestamp of a reading.
TIME_COLUMN = Column(
    "time", "time", aliases=("timestamp", "datetime", "date"), time_of_day="time", needs_clock=True
)
# The required columns of a pen readings table. Its other columns are sensor values.
PEN_READING_COLUMNS = (Column("pen"), TIME_COLUMN)


@dataclass(frozen=True)
class ReadOptions:
    """User-supplied settings that cannot always be inferred from the file."""

    # The zone of timestamps without a UTC offset.
    zone: tzinfo = timezone.utc
    # Maps a `Column.name` to its header name in the file.
    columns: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    # If None, the encoding is detected.
    encoding: str | None = None
    # Whether `columns` is shared with other kinds of table, so unknown keys are not an error.
    is_shared: bool = False
    # The unit of coordinates whose header names none.
    length_unit: LengthUnit | None = None
    # Each file holds one animal or tag, and its name is the id.
    id_from_name: bool = False


@lru_cache(maxsize=2**12)
def normalize_name(name: str) -> str:
    """Return a comparison key, which is equal for "Milk (kg)" and "milk_kg"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))
