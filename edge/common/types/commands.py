"""Commands: every change that a user makes, from the panel, MQTT or the CLI."""

from typing import Annotated
from uuid import uuid4

from msgspec import Meta, Struct, field


class Command(Struct, frozen=True, kw_only=True, tag_field="type", forbid_unknown_fields=True):
    # The idempotency key, chosen by the sender: a command that is sent twice is applied once.
    id: Annotated[str, Meta(min_length=1, max_length=200)] = field(
        default_factory=lambda: uuid4().hex
    )


class Acknowledge(Command, frozen=True, tag="acknowledge"):
    """Mark an alert as seen."""

    alert: str


class ShareAnswer(Command, frozen=True, tag="share_answer"):
    """An answer from another box, which has recorded its herd events. None closes the alert."""

    alert: str
    answer: Annotated[str, Meta(max_length=40)] | None


class Response(Struct, frozen=True, omit_defaults=True):
    id: str | None
    ok: bool
    error: str | None = None
