"""Publishes readings to a daemon, with backpressure from the counts in its status."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import msgspec

from edge.adapters.mqtt.connection import ClientOptions, MqttConnection
from edge.adapters.mqtt.payloads.native import encode_readings
from edge.adapters.mqtt.session import Message, Session
from edge.common.config.schema import Config
from edge.common.types.errors import UnavailableError, UserError
from edge.common.types.readings import Reading
from edge.common.types.status import Status
from edge.common.types.times import HOUR

# At most 100 messages are in flight, far below Mosquitto's default max_queued_messages of 1000, and
# each is under common broker size limits.
_READINGS_PER_MESSAGE = 500
_MAX_UNCONFIRMED_READINGS = 50_000
_ONLINE_TIMEOUT_S = 30.0
_PROGRESS_TIMEOUT_S = 60.0
_LATE_READINGS_HINT = (
    "A file that was replayed before is already counted. Any other goes in through the watched "
    "directory (inputs.folder), or into a box with a new data_dir."
)


class ReplayPublisher:
    """Publishes readings, and confirms from the status topic that the daemon stored them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._status = self._initial_status = Status()
        self._status_changed = threading.Condition()
        self._sent_by_kind: Counter[str] = Counter()
        client_options = ClientOptions(subscriptions=[config.topics.status])
        self.connection = MqttConnection(config.main_broker, client_options, self._handle_status)

    def wait_until_online(self) -> None:
        """Wait until the daemon is online and healthy, and record its initial counts."""
        if not self._wait_for_condition(lambda: self._status.state == "online", _ONLINE_TIMEOUT_S):
            if self.connection.session is None:
                raise UnavailableError(
                    f"broker {self.connection.broker}: {self.connection.last_error}"
                )
            raise UnavailableError(
                f"{self._config.device} is not online. Start `penside run` first."
            )
        if self._status.trouble:
            raise UnavailableError(
                f"{self._config.device} reports an error: {self._status.trouble}"
            )
        self._initial_status = self._status

    def reject_late_recording(self, file: Path, first_time: float) -> None:
        """Raise UserError if the positions in `file` would be dropped as late."""
        config, watermark = self._config, self._status.position_time
        late_s = config.proximity.late_s
        if watermark and first_time + late_s < watermark.timestamp():
            raise UserError(
                f"{file}: not sent. {config.device} has counted positions up to "
                f"{watermark.astimezone(config.timezone):%Y-%m-%d %H:%M}, and accepts none over "
                f"{late_s / HOUR:g} hours older. {_LATE_READINGS_HINT}"
            )

    def send_readings(self, readings: Sequence[Reading]) -> None:
        """Publish `readings`, which must all be of one kind."""
        for start in range(0, len(readings), _READINGS_PER_MESSAGE):
            chunk = readings[start : start + _READINGS_PER_MESSAGE]
            self._wait_for_confirmations(_MAX_UNCONFIRMED_READINGS)
            # Without a connection the chunk is not published, and remains unconfirmed.
            if session := self.connection.wait_for_session(_PROGRESS_TIMEOUT_S):
                topic = self._config.topics.build_device_topic("in", chunk[0].kind)
                session.publish(topic, encode_readings(chunk))
            self._sent_by_kind[chunk[0].kind] += len(chunk)

    @property
    def sent_count(self) -> int:
        return self._sent_by_kind.total()

    def wait_until_stored(self) -> None:
        """Wait for all confirmations. Raises UnavailableError if readings were lost or dropped."""
        self._wait_for_confirmations(0)
        dropped = self._count_dropped(self._status) - self._count_dropped(self._initial_status)
        # Duplicates are already stored, so they are not an error.
        del dropped["repeat"]
        if dropped:
            reasons = ", ".join(f"{count:,} as {reason}" for reason, count in dropped.items())
            late_hint = f" It had newer positions already. {_LATE_READINGS_HINT}"
            hint = late_hint if "late" in dropped else ""
            raise UnavailableError(
                f"of {self.sent_count:,} readings, the box dropped {reasons}.{hint}"
            )

    def wait_for_status(self, condition: Callable[[Status], bool], description: str) -> None:
        if not self._wait_for_condition(lambda: condition(self._status), 2 * _PROGRESS_TIMEOUT_S):
            raise UnavailableError(
                f"timed out after {2 * _PROGRESS_TIMEOUT_S:g} s waiting for {description}"
            )

    def _wait_for_confirmations(self, max_unconfirmed: int) -> None:
        while (unconfirmed_count := self._count_unconfirmed()) > max_unconfirmed:
            if not self._wait_for_condition(
                lambda: self._count_unconfirmed() < unconfirmed_count, _PROGRESS_TIMEOUT_S
            ):
                raise UnavailableError(
                    f"{unconfirmed_count:,} of {self.sent_count:,} readings did not reach "
                    f"the store of {self._config.device}, which is {self._status.state}. "
                    "Check its log."
                )

    def _count_unconfirmed(self) -> int:
        stored = self._count_received(self._status) - self._count_received(self._initial_status)
        return (self._sent_by_kind - stored).total()

    def _count_received(self, status: Status) -> Counter[str]:
        return Counter({kind: counts.received for kind, counts in status.readings.items()})

    def _count_dropped(self, status: Status) -> Counter[str]:
        kinds = self._sent_by_kind.keys() & status.readings.keys()
        return sum((Counter(status.readings[kind].dropped) for kind in kinds), Counter())

    def _wait_for_condition(self, condition: Callable[[], bool], timeout_s: float) -> bool:
        with self._status_changed:
            return self._status_changed.wait_for(condition, timeout_s)

    def _handle_status(self, _session: Session, message: Message) -> None:
        with self._status_changed, suppress(ValueError):
            status = msgspec.json.decode(message.payload, type=Status)
            # A last will has no counts, so keep the previous ones.
            self._status = msgspec.structs.replace(
                status, readings=status.readings or self._status.readings
            )
            self._status_changed.notify_all()


@contextmanager
def open_publisher(config: Config) -> Iterator[ReplayPublisher]:
    publisher = ReplayPublisher(config)
    with publisher.connection:
        publisher.wait_until_online()
        yield publisher


def limit_reading_rate(
    chunks: Iterator[Sequence[Reading]], speed: float
) -> Iterator[Sequence[Reading]]:
    """Yield each reading when it is due, in groups of 0.1 s. A `speed` of 1 is real time."""
    origin: tuple[float, float] | None = None
    for chunk in chunks:
        for _, group in groupby(chunk, key=lambda reading: int(10 * reading.time / speed)):
            readings = list(group)
            origin = origin or (readings[0].time, time.monotonic())
            due_time = origin[1] + (readings[-1].time - origin[0]) / speed
            time.sleep(max(0, due_time - time.monotonic()))
            yield readings
