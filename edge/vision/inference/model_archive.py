"""A model as a zip archive, in which it travels from a PC to the boxes."""

import zipfile
import zlib
from io import BytesIO
from pathlib import Path

from edge.common.types.errors import UserError
from edge.vision.inference.model_card import CARD_FILE
from edge.vision.inference.models import (
    ROLES,
    Models,
    install_models,
    load_intact_directory,
    restore_previous_model,
)

_MAX_EXTRACTED_BYTES = 100_000_000
_MAX_CARD_BYTES = 2_000_000
# Only these are extracted. A .pt file is a pickle, and a box never reads one.
_FILE_NAMES = (CARD_FILE, *(f"{role}{form}.onnx" for role in ROLES for form in ("", ".cpu")))


def build_archive(models: Models) -> bytes:
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for path in (*models.files, *models.directory.glob(CARD_FILE)):
            archive.write(path, path.name)
    return buffer.getvalue()


def install_archive(path: Path, data_dir: Path) -> dict[str, str]:
    """Extract the untrusted archive beside `path`, run its networks once, and install it."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [entry for entry in archive.infolist() if entry.filename in _FILE_NAMES]
            _validate_entries(entries)
            archive.extractall(path.parent, entries)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"the model's zip archive cannot be extracted: {error}") from None
    models = load_intact_directory(path.parent, data_dir / "cache")
    install_models(models, data_dir)
    return summarize_model(models)


def roll_back_model(data_dir: Path) -> dict[str, str]:
    return summarize_model(restore_previous_model(data_dir))


def summarize_model(models: Models) -> dict[str, str]:
    return {"id": models.id, "alerts": models.card.describe_alert_state()}


def _validate_entries(entries: list[zipfile.ZipInfo]) -> None:
    """zipfile stops at an entry's declared size, but bounds its memory only for deflate."""
    if any(
        each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in entries
    ):
        raise UserError("the model's zip archive must be uncompressed or deflated")
    card_bytes = sum(entry.file_size for entry in entries if entry.filename == CARD_FILE)
    if (
        sum(each.file_size for each in entries) > _MAX_EXTRACTED_BYTES
        or card_bytes > _MAX_CARD_BYTES
    ):
        raise UserError(
            f"the model is too large: the limit is {_MAX_EXTRACTED_BYTES:,} bytes, "
            f"and {_MAX_CARD_BYTES:,} for {CARD_FILE}"
        )
