"""Track the farm's other boxes, so that one panel can show and answer all their alerts."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec

from edge.adapters.mqtt.session import Session
from edge.common.config.topics import Topics
from edge.common.types.alerts import Alert
from edge.common.types.commands import Response
from edge.common.types.status import Status
from edge.engine.store import peers as store
from edge.engine.store.database import Database, open_transaction

_RESEND_INTERVAL_S = 10.0
# The time in which a peer's open alerts follow its status: at once if the broker has retained
# them, and otherwise when the peer resends them.
_RETAINED_ALERT_DELAY_S, _RESENT_ALERT_DELAY_S = 5.0, 75.0
# These bound memory, since any client that may publish can invent boxes and alerts.
_MAX_PEERS = 200
_MAX_ALERTS_PER_PEER = 5000


@dataclass
class _Peer:
    # None until one is received in this session.
    status: Status | None = None
    alerts: dict[str, Alert] = field(default_factory=dict)
    # The alerts that may have closed while this box was disconnected, and when to drop them.
    unconfirmed_ids: set[str] = field(default_factory=set)
    confirmation_deadline: float = float("inf")


class PeerRegistry:
    """The status and open alerts of each peer, and the delivery of commands about those alerts.

    The alerts are stored, so they outlast a broker that restarts while their box is off.
    """

    def __init__(self, topics: Topics, db: Database) -> None:
        self._topics = topics
        self._db = db
        self._peers: dict[str, _Peer] = {}
        for device, alert in store.load_published_peer_alerts(db):
            self._peers.setdefault(device, _Peer()).alerts[alert.id] = alert
        self._unsaved_alerts: dict[tuple[str, str], Alert | None] = {}
        self._commands = store.load_peer_commands(db)
        self._delivered_ids: set[str] = set()
        self._resend_times: dict[str, float] = {}
        all_devices = topics.all_devices
        self.subscriptions = (
            all_devices.status,
            all_devices.build_alert_topic("+"),
            all_devices.response,
        )

    def start_session(self) -> None:
        self._peers = {
            device: _Peer(alerts=peer.alerts, unconfirmed_ids=set(peer.alerts))
            for device, peer in self._peers.items()
            if peer.alerts
        }

    def handle_status(self, device: str, payload: bytes, *, is_retained: bool) -> None:
        peer = self._get_or_create_peer(device)
        if not payload:
            self._unsaved_alerts |= {(device, alert_id): None for alert_id in peer.alerts}
            del self._peers[device]
            return
        peer.status = msgspec.json.decode(payload, type=Status)
        if is_retained or peer.status.state == "online":
            delay_s = _RETAINED_ALERT_DELAY_S if is_retained else _RESENT_ALERT_DELAY_S
            peer.confirmation_deadline = min(peer.confirmation_deadline, time.monotonic() + delay_s)

    def handle_alert(self, device: str, alert_id: str, payload: bytes) -> None:
        alert = msgspec.json.decode(payload, type=Alert) if payload else None
        peer = self._get_or_create_peer(device)
        peer.unconfirmed_ids.discard(alert_id)
        previous = peer.alerts.pop(alert_id, None)
        if (
            alert
            and alert.is_open
            and alert.id == alert_id
            and len(peer.alerts) < _MAX_ALERTS_PER_PEER
        ):
            peer.alerts[alert_id] = alert
        if peer.alerts.get(alert_id) != previous:
            self._unsaved_alerts[device, alert_id] = peer.alerts.get(alert_id)

    def handle_response(self, device: str, payload: bytes) -> None:
        command_id = msgspec.json.decode(payload, type=Response).id
        self._delivered_ids.update(
            command.id
            for peer, command in self._commands
            if (peer, command.id) == (device, command_id)
        )

    def synchronize_store(self) -> None:
        """Save what was received, and load the commands that users have entered since."""
        for device, peer in self._peers.items():
            if time.monotonic() >= peer.confirmation_deadline:
                for alert_id in list(peer.unconfirmed_ids):
                    self.handle_alert(device, alert_id, b"")
        if self._unsaved_alerts or self._delivered_ids:
            with open_transaction(self._db):
                store.save_peer_alerts(self._db, self._unsaved_alerts)
                store.delete_peer_commands(self._db, self._delivered_ids)
            self._unsaved_alerts, self._delivered_ids = {}, set()
        self._commands = store.load_peer_commands(self._db)

    def send_commands(self, session: Session) -> None:
        """Send each stored command while its peer is online, until the peer responds."""
        now, online_peers = time.monotonic(), self.get_online_peers()
        self._resend_times = {key: at for key, at in self._resend_times.items() if at > now}
        for device, command in self._commands:
            if device in online_peers and command.id not in self._resend_times:
                self._resend_times[command.id] = now + _RESEND_INTERVAL_S
                topic = self._topics.with_device(device).command
                session.publish(topic, msgspec.json.encode(command))

    def get_online_peers(self) -> dict[str, Status]:
        return {
            name: peer.status
            for name, peer in self._peers.items()
            if peer.status and peer.status.state == "online"
        }

    def find_overlapping_peers(self, inputs: Iterable[str]) -> list[str]:
        """Return the online peers that subscribe to any of `inputs`."""
        own_inputs = set(inputs)
        return sorted(
            name
            for name, status in self.get_online_peers().items()
            if own_inputs.intersection(status.inputs)
        )

    def summarize_peers(self) -> list[dict[str, object]]:
        summaries: list[dict[str, object]] = []
        for device, peer in sorted(self._peers.items()):
            published = ((device, alert) for alert in peer.alerts.values())
            alerts = [alert for _, alert in store.apply_pending_commands(published, self._commands)]
            if peer.status or alerts:
                state = peer.status.state if peer.status else "lost"
                summaries.append({"device": device, "state": state, "alerts": alerts})
        return summaries

    def _get_or_create_peer(self, device: str) -> _Peer:
        if device not in self._peers and len(self._peers) >= _MAX_PEERS:
            raise ValueError(f"ignored {device!r}: the limit is {_MAX_PEERS} peers")
        return self._peers.setdefault(device, _Peer())
