"""Sends notifications of unacknowledged alerts through Apprise."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING, Literal

import msgspec

from edge.common.config.integrations import NotifySettings
from edge.common.config.schema import Config
from edge.common.system.files import replace_file
from edge.common.system.logging_utils import ThrottledLogger
from edge.common.types.alerts import URGENCIES, Alert, Urgency
from edge.common.types.errors import UserError
from edge.common.types.times import DAY, MINUTE, to_datetime
from edge.engine.alerts.transitions import format_headline, sort_by_urgency
from edge.engine.store.alerts import load_open_alerts
from edge.engine.store.database import open_snapshot

if TYPE_CHECKING:
    from apprise import Apprise

_throttled_log = ThrottledLogger(logging.getLogger(__name__))

_POLL_INTERVAL_S = 10.0
# Older alerts are not sent, so that replaying old data triggers no notifications.
_MAX_ALERT_AGE_S = 2 * DAY
_MAX_MESSAGE_LINES = 10
_MAX_BACKOFF_S = 30 * MINUTE


class _DeliveryState(msgspec.Struct):
    """The content of notified.json."""

    format: Literal[1] = 1
    # For each recipient's `url_hash`, the urgency at which each alert id was last sent.
    by_recipient: dict[str, dict[str, Urgency]] = msgspec.field(name="by_phone", default={})


@dataclass
class _Recipient:
    """One Apprise URL, with its own backoff, so that a failure affects no other recipient."""

    line_number: int
    # Stored and logged instead of the URL, which contains a token.
    url_hash: str
    service: "Apprise"
    backoff_s: float = 0
    retry_time: float = 0


class Notifier:
    """Sends each open alert to each recipient once, and again if its urgency increases."""

    def __init__(self, config: Config, settings: NotifySettings) -> None:
        self._config = config
        self._settings = settings
        self._recipients = list(_create_recipients(settings))
        self._state_path = config.data_dir / "notified.json"
        self._state = _DeliveryState()
        # A missing or corrupt file causes at most one duplicate notification.
        with suppress(OSError, ValueError):
            self._state = msgspec.json.decode(self._state_path.read_bytes(), type=_DeliveryState)

    def send_pending_alerts(self, now: float) -> None:
        """Send each recipient one message with its pending alerts. Quiet hours only delay it."""
        quiet_hours = self._settings.quiet_hours
        local_time = to_datetime(now, self._config.timezone).time()
        if quiet_hours and quiet_hours.contains_time(local_time):
            return
        with open_snapshot(self._config.data_dir) as db:
            alerts = load_open_alerts(db)
        for recipient in self._recipients:
            sent_urgencies = self._state.by_recipient.get(recipient.url_hash, {})
            pending_alerts = sort_by_urgency(
                a for a in alerts if self._should_notify(a, sent_urgencies.get(a.id), now)
            )
            if (
                pending_alerts
                and time.monotonic() >= recipient.retry_time
                and self._send_message(recipient, pending_alerts)
            ):
                still_open = {a.id: sent_urgencies[a.id] for a in alerts if a.id in sent_urgencies}
                self._state.by_recipient[recipient.url_hash] = still_open | {
                    a.id: a.urgency for a in pending_alerts
                }
                replace_file(self._state_path, msgspec.json.encode(self._state))

    def _should_notify(self, alert: Alert, sent_urgency: Urgency | None, now: float) -> bool:
        """Return whether `alert` is open, recent, and more urgent than `sent_urgency`."""
        min_rank = (
            URGENCIES.index(sent_urgency) + 1
            if sent_urgency
            else URGENCIES.index(self._settings.least_urgency)
        )
        is_current = now - alert.updated.timestamp() < _MAX_ALERT_AGE_S
        return alert.state == "open" and is_current and URGENCIES.index(alert.urgency) >= min_rank

    def _send_message(self, recipient: _Recipient, pending_alerts: Sequence[Alert]) -> bool:
        """Return whether the message was delivered. A failure doubles the recipient's backoff."""
        lines = [format_headline(alert) for alert in pending_alerts[:_MAX_MESSAGE_LINES]]
        if len(pending_alerts) > _MAX_MESSAGE_LINES:
            lines.append(f"And {len(pending_alerts) - _MAX_MESSAGE_LINES} more, on the panel.")
        title = f"Penside {self._config.device}"
        if recipient.service.notify("\n".join(lines), title, body_format="text"):
            recipient.backoff_s = 0
            return True
        log_format = "%s, line %d: the service did not accept the notification"
        _throttled_log.log_warning(
            recipient.url_hash, log_format, self._settings.urls_file, recipient.line_number
        )
        recipient.backoff_s = min(max(2 * recipient.backoff_s, MINUTE), _MAX_BACKOFF_S)
        recipient.retry_time = time.monotonic() + recipient.backoff_s
        return False


@contextmanager
def run_notifier(config: Config, settings: NotifySettings) -> Iterator[None]:
    """Poll the store and send notifications from a background thread."""
    notifier = Notifier(config, settings)
    stop_event = threading.Event()

    def poll_alerts() -> None:
        while not stop_event.wait(_POLL_INTERVAL_S):
            try:
                notifier.send_pending_alerts(time.time())
            except Exception as error:  # noqa: BLE001 - retried at the next poll
                _throttled_log.log_warning("notify", "cannot send notifications: %s", error)

    threading.Thread(target=poll_alerts, name="notify", daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()


def _create_recipients(settings: NotifySettings) -> Iterator[_Recipient]:
    try:
        import apprise
    except ModuleNotFoundError:
        raise UserError("notify: apprise is missing. Install Penside's `notify` extra.") from None
    # Apprise's log messages can contain a URL with its token.
    logging.getLogger("apprise").disabled = True
    for line_number, url in _read_urls(settings):
        service = apprise.Apprise()
        if not service.add(url):
            raise UserError(f"{settings.urls_file}, line {line_number}: not a valid Apprise URL")
        yield _Recipient(line_number, blake2b(url.encode(), digest_size=8).hexdigest(), service)


def _read_urls(settings: NotifySettings) -> list[tuple[int, str]]:
    try:
        lines = settings.urls_file.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, ValueError) as error:
        raise UserError(f"notify.urls_file: {error}") from None
    urls = [
        (line_number, url)
        for line_number, url in enumerate(map(str.strip, lines), 1)
        if url[:1] not in ("", "#")
    ]
    if not urls:
        raise UserError(f"{settings.urls_file}: contains no URL. Add one Apprise URL per line.")
    return urls
