"""A client of a box's panel, which fetches its labels and changes its model."""

import http.client
import re
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlencode, urlsplit

import msgspec

from edge.common.config.panel import PanelSettings
from edge.common.system.files import save_file
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.times import MINUTE
from edge.vision.labels.label_file import LabelFile, write_label_file

_T = TypeVar("_T")
_TIMEOUT_S = 30
# The box loads and runs the model before it responds.
_INSTALL_TIMEOUT_S = 15 * MINUTE
_MAX_RESPONSE_BYTES = 50_000_000
_IMAGE_ID = re.compile(r"(\w[\w.%~-]*)/(\w[\w.%~-]*)\.jpg")


class _WrongPasswordError(Exception):
    """The panel rejected the login."""


class InstalledModel(msgspec.Struct):
    id: str
    alerts: str


class PanelClient:
    def __init__(self, address: str) -> None:
        """`address` is a URL, or a host name with the panel's default port."""
        if "://" not in address:
            port_suffix = "" if re.search(r":\d+/?$", address) else f":{PanelSettings().port}"
            address = f"http://{address.rstrip('/')}{port_suffix}"
        if not (match := re.match(r"(?i)https?://[^/@\s]+(?=/|$)", address)):
            raise UserError("Name each box as barn1.local, 10.0.0.5:8080 or an http(s):// address.")
        self.url = match[0]
        # No proxy from the environment: it would see the password.
        self._opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )

    def log_in(self, password: str | None) -> bool:
        """Return False if the panel needs a password, and `password` is not it."""
        if urlsplit(self._send_request("/revision")[1]).path != "/login":
            return True
        if password:
            with suppress(_WrongPasswordError):
                self._send_request("/login", urlencode({"password": password}).encode())
                return True
        return False

    def download_labels(self, output_directory: Path, suffix: str) -> int:
        """Save the labelled images with `suffix` in their names, and return their count.

        Boxes share each sow's subdirectory, so that a sow that moved is not split across the
        training and held-out sets.
        """
        labels = self._fetch_json("/label/saved", dict[str, LabelFile])
        for image_id, label_file in labels.items():
            if not (match := _IMAGE_ID.fullmatch(image_id)):
                raise UserError(f"{self.url}: {image_id!r} is not the name of a collected image.")
            path = output_directory / match[1] / f"{match[2]}{suffix}.jpg"
            save_file(path, self._send_request(f"/label/image?{urlencode({'id': image_id})}")[0])
            write_label_file(path, label_file)
        return len(labels)

    def install_model(self, archive: bytes) -> InstalledModel:
        return self._fetch_json("/model/install", InstalledModel, archive, _INSTALL_TIMEOUT_S)

    def roll_back_model(self) -> InstalledModel:
        return self._fetch_json("/model/rollback", InstalledModel, b"", _INSTALL_TIMEOUT_S)

    def _fetch_json(
        self,
        path: str,
        value_type: type[_T],
        body: bytes | None = None,
        timeout_s: float = _TIMEOUT_S,
    ) -> _T:
        try:
            return msgspec.json.decode(
                self._send_request(path, body, timeout_s)[0], type=value_type
            )
        except msgspec.DecodeError as error:
            raise UserError(f"{self.url}{path}: unexpected response: {error}") from None

    def _send_request(
        self, path: str, body: bytes | None = None, timeout_s: float = _TIMEOUT_S
    ) -> tuple[bytes, str]:
        """Send a GET, or a POST with `body`. Return the response's body and final URL."""
        try:
            with self._opener.open(self.url + path, body, timeout_s) as response:
                return response.read(_MAX_RESPONSE_BYTES), response.url
        except urllib.error.HTTPError as error:
            with error:
                if path == "/login" and error.code == http.HTTPStatus.FORBIDDEN:
                    raise _WrongPasswordError from None
                raise UserError(f"{self.url}: {_describe_http_error(path, error)}") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise UnavailableError(
                f"{self.url}: {getattr(error, 'reason', error)}. Check the address, and that the "
                "box's panel.host is 0.0.0.0."
            ) from None


def _describe_http_error(path: str, error: urllib.error.HTTPError) -> str:
    if error.code == http.HTTPStatus.NOT_FOUND:
        return f"has no {path}. Upgrade Penside on that box."
    is_text = error.headers.get_content_type() == "text/plain"
    return error.read(1000).decode(errors="replace") if is_text else str(error)
