"""Text encoding detection, by chardet."""

import codecs
import logging
import re
from pathlib import Path

from edge.common.types.errors import UserError

log = logging.getLogger(__name__)

# Includes the ASCII punctuation that East Asian encodings use as trail bytes.
_WORD = re.compile(rb"[\x40-\xff]+")


def is_plain_ascii(block: bytes) -> bool:
    return block.isascii() and b"\0" not in block


def detect_encoding(block: bytes, path: Path) -> str:
    """Return the codec name for a non-ASCII `block`, and log a warning if it is not Unicode."""
    # Imported here, because loading chardet takes longer than reading most ASCII files.
    import chardet

    encoding = chardet.detect(
        _extract_sample(block), encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True
    )["encoding"]
    if encoding is None:
        raise UserError(f"{path}: not readable as text. Save it as CSV in UTF-8, or as .xlsx.")
    codec_name = get_codec_name(encoding)
    if not codec_name.startswith("utf"):
        log.warning(
            "%s: detected the encoding %s. If names are garbled, pass --encoding or save as UTF-8.",
            path,
            codec_name,
        )
    return codec_name


def get_codec_name(encoding: str) -> str:
    """Return Python's canonical name for `encoding`. Raises UserError if it is no text codec."""
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise UserError(f"--encoding {encoding}: unknown. Use one such as cp1250.") from None
    return codecs.lookup(encoding).name


def _extract_sample(block: bytes) -> bytes:
    """Return the distinct non-ASCII words: digits and repetition skew chardet's statistics.

    A block with NUL bytes is UTF-16 or binary, and is returned whole.
    """
    if b"\0" in block:
        return block
    return b" ".join(word for word in dict.fromkeys(_WORD.findall(block)) if not word.isascii())
