"""Decodes a payload (one JSON object or a list of them) and counts its invalid items."""

import json
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from edge.adapters.mqtt.payloads.scalars import PayloadError
from edge.common.types.readings import Batch, InputFault

MAX_BYTES = 1_000_000
MAX_ITEMS = 20_000

JsonObject = dict[str, Any]


class FaultCollector:
    """Aggregates one message's errors into one fault per reason."""

    def __init__(self, kind: str, topic: str) -> None:
        self._kind = kind
        self._topic = topic
        self._faults: dict[str, InputFault] = {}

    def add_error(self, error: PayloadError) -> None:
        existing = self._faults.get(error.reason)
        detail = existing.detail if existing else f"{self._topic[:100]!r}: {error}"
        count = existing.count + 1 if existing else 1
        self._faults[error.reason] = InputFault(self._kind, error.reason, detail, count)

    def parse_items(
        self, items: Iterable[object], parse_item: Callable[[JsonObject], None]
    ) -> None:
        for item in items:
            if not isinstance(item, dict):
                self.add_error(PayloadError("malformed", "should be a JSON object"))
                continue
            try:
                parse_item(item)
            except PayloadError as error:
                self.add_error(error)

    def append_to_batch(self, batch: Batch) -> None:
        batch.faults += self._faults.values()

    def decode_items(self, payload: bytes) -> list[object]:
        try:
            return ensure_list(_decode_json(payload))
        except PayloadError as error:
            self.add_error(error)
            return []


def ensure_list(value: object) -> list[object]:
    if not isinstance(value, list):
        return [value]
    if len(value) > MAX_ITEMS:
        raise PayloadError("too_large", f"more than {MAX_ITEMS:,} items. Send it in parts.")
    return value


def _decode_json(payload: bytes) -> object:
    if len(payload) > MAX_BYTES:
        raise PayloadError("too_large", f"more than {MAX_BYTES:,} bytes. Send it in parts.")
    try:
        try:
            return msgspec.json.decode(payload)
        except msgspec.DecodeError:
            # Some senders write a bare NaN. It is invalid JSON, but the standard library accepts
            # it, which preserves the other items.
            return json.loads(payload)
    except RecursionError:
        raise PayloadError("too_large", "nested too deeply") from None
    except ValueError as error:
        raise PayloadError("malformed", f"not JSON: {error}") from None
