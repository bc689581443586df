"""Downloads and caches Ultralytics' pretrained weights."""

from __future__ import annotations

from pathlib import Path
from urllib.request import urlopen

from edge.common.system.files import replace_file
from edge.common.types.errors import UnavailableError

URL = "https://github.com/ultralytics/assets/releases/download/v8.3.0/yolov8n.pt"


def fetch_pretrained_weights(cache_directory: Path, url: str = URL) -> Path:
    path = cache_directory / "yolov8n.pt"
    if not path.exists():
        try:
            with urlopen(url, timeout=15) as response:
                cache_directory.mkdir(parents=True, exist_ok=True)
                replace_file(path, response.read())
        except OSError as error:
            raise UnavailableError(f"{url} cannot be fetched ({error})") from error
    return path
