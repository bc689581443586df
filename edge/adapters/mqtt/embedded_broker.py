"""The embedded amqtt broker, used when no external broker is configured."""

import asyncio
import logging
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from amqtt.broker import Broker
from amqtt.errors import BrokerError
from amqtt.plugins.base import BaseAuthPlugin
from amqtt.session import Session

from edge.common.config.schema import Config
from edge.common.types.errors import UnavailableError

# How long messages wait for the box to subscribe. It reconnects within 5 s.
_MAX_HOLD_S = 30.0


def serve_broker(config: Config, stop_event: threading.Event) -> None:
    """Run the broker until `stop_event` is set."""
    # These log a traceback for each client that disconnects abruptly or tries MQTT 5 first.
    for logger_name in ("amqtt", "transitions", "asyncio"):
        logging.getLogger(logger_name).setLevel(logging.CRITICAL)
    loop = asyncio.new_event_loop()
    try:
        loop.run_until_complete(_start_broker(config))
    except BrokerError:
        raise UnavailableError(
            f"the embedded broker cannot listen on {config.main_broker}. If another broker runs "
            "there, name it under `broker`; if not, change `embedded_broker.port`."
        ) from None
    # The broker has no persistent state and its tasks swallow cancellation, so it exits with the
    # process instead of shutting down.
    threading.Thread(target=loop.run_forever, daemon=True).start()
    stop_event.wait()


class _HoldingQueue(asyncio.Queue[dict[str, Any]]):
    """Holds its items while `is_ready` is false, for up to `_MAX_HOLD_S` at a time."""

    def __init__(self, is_ready: Callable[[], bool]) -> None:
        super().__init__()
        self._is_ready = is_ready
        self._deadline: float | None = None

    async def get(self) -> dict[str, Any]:
        item = await super().get()
        while not self._is_ready():
            self._deadline = self._deadline or time.monotonic() + _MAX_HOLD_S
            if time.monotonic() > self._deadline:
                return item
            await asyncio.sleep(0.05)
        self._deadline = None
        return item


class _Broker(Broker):  # type: ignore[misc]
    """Delays delivery until the box is subscribed: after a restart, sensors may connect first."""

    def __init__(self, settings: dict[str, Any], config: Config) -> None:
        super().__init__(settings)
        self._box_client_id = config.build_client_id("inputs")
        # The box subscribes to this one last.
        self._command_topic = config.topics.command
        self._broadcast_queue = _HoldingQueue(self._is_box_subscribed)

    def _is_box_subscribed(self) -> bool:
        return any(
            session.client_id == self._box_client_id and session.transitions.state == "connected"
            for session, _ in self.subscriptions.get(self._command_topic, ())
        )

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        # amqtt 0.12 sends a new client the retained messages of all other clients' subscriptions.
        if any(member is session for member, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)


class SingleUserAuthPlugin(BaseAuthPlugin):  # type: ignore[misc]
    """Accepts one username and password, or any client if no password is set."""

    @dataclass
    class Config:
        username: str | None = None
        password: str | None = None

    async def authenticate(self, *, session: Session) -> bool:
        # amqtt queues messages without limit for a disconnected client unless it is anonymous.
        session.is_anonymous = True
        credentials = self.context.config
        if credentials.password is None:
            return True
        is_password_correct = secrets.compare_digest(
            (session.password or "").encode(), credentials.password.encode()
        )
        return is_password_correct and bool(session.username == credentials.username)


async def _start_broker(config: Config) -> None:
    settings = config.embedded_broker
    host = f"[{settings.host}]" if settings.host.version == 6 else settings.host
    listener = {"type": "tcp", "bind": f"{host}:{settings.port}"}
    plugins = {
        f"{__name__}.SingleUserAuthPlugin": {
            "username": settings.username,
            "password": settings.get_password(),
        }
    }
    await _Broker({"listeners": {"default": listener}, "plugins": plugins}, config).start()
