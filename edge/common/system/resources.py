"""Locate the data files that are distributed with Penside."""

from pathlib import Path
from typing import Literal

_PACKAGE_DIRECTORY = Path(__file__).resolve().parents[2]


def get_bundled_directory(name: Literal["models", "calibration", "config", "systemd"]) -> Path:
    """Return a bundled directory: inside the package in a wheel, next to it in a checkout."""
    wheel_directory = _PACKAGE_DIRECTORY / "bundled"
    return (wheel_directory if wheel_directory.is_dir() else _PACKAGE_DIRECTORY.parent) / name
