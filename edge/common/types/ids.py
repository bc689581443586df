"""The canonical form of an id (animal, tag, stall or pen), for messages, files and commands."""

import re
import string
import unicodedata
from decimal import Decimal
from functools import lru_cache

# Case-sensitive, because Nan is a valid animal name.
NULL_IDS = frozenset(("", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "NULL", "null"))

_PADDING = string.whitespace + "\0\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
# East Asian keyboards and spreadsheets produce full-width characters, at ASCII + 0xFEE0.
_FULL_WIDTH_TO_ASCII = {ord(c) + 0xFEE0: c for c in string.digits + string.ascii_letters + "+-./_"}
_NORMALIZATION_TABLE = _FULL_WIDTH_TO_ASCII | str.maketrans(
    "\N{NO-BREAK SPACE}\N{IDEOGRAPHIC SPACE}", "  "
)
# Left unchanged: it may be a pen name, and 1.000 is one thousand in German notation.
_AMBIGUOUS_NUMBER = re.compile(r"\d{1,3}[.,]\d{3}")
# 101.0, 2 421 801 or 2,421,801.00.
_INTEGER = re.compile(
    r"(?P<digits>0|[1-9]\d*|[1-9]\d{0,2}(?P<mark>[., '’\N{NARROW NO-BREAK SPACE}])\d{3}"
    r"(?:(?P=mark)\d{3})*)(?:[.,]0+)?"
)
# The exponent's sign is required: programs always write it, and 12E3 is a hexadecimal tag.
_SCIENTIFIC_NOTATION = re.compile(r"[1-9](?:[.,](\d{1,20}))?[eE]\+(\d\d?)")
# The precision of a double. Any further digits are unreliable.
_MAX_FLOAT_DIGITS = 15


def normalize_text(text: str) -> str:
    """Return `text` in NFC, without padding, and with ASCII for full-width characters."""
    return unicodedata.normalize("NFC", text.translate(_NORMALIZATION_TABLE).strip(_PADDING))


@lru_cache(maxsize=2**15)
def normalize_id(text: str) -> str:
    """Undo what keyboards and spreadsheets do to an id: return 101 for 101.0 or 1.01E+02.

    Letter case and leading zeros are significant. The function is idempotent.
    """
    name = normalize_text(text)
    if (match := _INTEGER.fullmatch(name)) and not _AMBIGUOUS_NUMBER.fullmatch(name):
        return re.sub(r"\D", "", match["digits"])
    if _SCIENTIFIC_NOTATION.fullmatch(name) and not is_rounded_id(name):
        number = Decimal(name.replace(",", "."))
        return str(int(number)) if number == int(number) else name
    return name


def is_rounded_id(name: str) -> bool:
    """Return whether `name` has lost digits, as in 2.42E+06, so that animals would share it."""
    match = _SCIENTIFIC_NOTATION.fullmatch(name)
    return bool(match and int(match[2]) + 1 > min(len(match[1] or "") + 1, _MAX_FLOAT_DIGITS))


def is_valid_id(name: str) -> bool:
    """Return whether the normalized `name` can be stored, exported and read back as itself."""
    has_control_character = any(unicodedata.category(c) in ("Cc", "Cs") for c in name)
    return not (name in NULL_IDS or is_rounded_id(name) or has_control_character)
