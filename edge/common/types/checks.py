"""The result of one diagnostic check."""

from typing import Literal

from msgspec import Struct


class CheckResult(Struct, frozen=True):
    """One line of `penside check`. If `result` is not "ok", `text` gives the fix."""

    name: str
    result: Literal["ok", "warning", "failed"]
    text: str
