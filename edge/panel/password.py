"""The panel's password, stored as an scrypt hash in a file that only its owner can read."""

import hashlib
import hmac
import secrets
from pathlib import Path
from typing import Literal

import msgspec

from edge.common.config.schema import Config
from edge.common.system.files import replace_file
from edge.common.types.errors import UserError

MIN_PASSWORD_LENGTH = 8
# Lowercase letters without i, l and o: unambiguous, and on a phone's first keyboard page.
_PASSWORD_ALPHABET = "abcdefghjkmnpqrstuvwxyz"


class PasswordRecord(msgspec.Struct, frozen=True):
    """The content of password.json."""

    format: Literal[1]
    salt: bytes
    digest: bytes
    # Signs the session cookies. A new password gets a new secret, which invalidates them all.
    session_secret: str = msgspec.field(name="ticket")

    def verify_password(self, password: str) -> bool:
        return hmac.compare_digest(self.digest, _hash_password(password, self.salt))


def set_password(config: Config, password: str | None = None) -> str:
    """Store and return `password`, or a random one if it is None. Ends every session."""
    if password is None:
        password = "-".join(
            "".join(secrets.choice(_PASSWORD_ALPHABET) for _ in range(4)) for _ in range(3)
        )
    if len(password) < MIN_PASSWORD_LENGTH:
        raise UserError(
            f"the panel's password needs at least {MIN_PASSWORD_LENGTH} characters, "
            f"but has {len(password)}"
        )
    salt = secrets.token_bytes(16)
    record = PasswordRecord(1, salt, _hash_password(password, salt), secrets.token_urlsafe(32))
    path = _get_password_path(config)
    try:
        config.data_dir.mkdir(parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        replace_file(path, msgspec.json.encode(record))
        path.chmod(0o600)
    except OSError as error:
        raise UserError(f"{path}: cannot be written: {error.strerror}") from None
    return password


def load_required_password(config: Config) -> PasswordRecord | None:
    """Return the stored password, or None if the panel is on loopback and needs none.

    Raises UserError if a password is needed and password.json is missing or invalid.
    """
    if not config.panel.needs_password:
        return None
    try:
        return msgspec.json.decode(_get_password_path(config).read_bytes(), type=PasswordRecord)
    except (OSError, msgspec.DecodeError):
        raise UserError(
            "panel: other machines can reach it, so it needs a password, and "
            f"{_get_password_path(config)} is missing or invalid. "
            "Set one with `penside panel password`."
        ) from None


def _get_password_path(config: Config) -> Path:
    return config.data_dir / "panel" / "password.json"


def _hash_password(password: str, salt: bytes) -> bytes:
    return hashlib.scrypt(password.encode(errors="replace"), salt=salt, n=2**14, r=8, p=5)
