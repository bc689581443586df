"""The stable fields of the status message. Each processor may add keys of its own."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field


class Counts(Struct):
    """Counters since the store was created. `received` includes dropped readings."""

    received: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    # The latest event time in the last batch.
    newest: datetime | None = None

    @property
    def accepted(self) -> int:
        return self.received - sum(self.dropped.values())


# System metrics. The class name is public: it is a `$defs` key of the status schema.
class Vitals(Struct, frozen=True):
    # "trusted", or the reason why the clock may be wrong.
    clock: str = "unknown"
    disk_free_mb: int = 0
    temperature_c: int | None = None


class Status(Struct, frozen=True):
    """The status of a box. The MQTT last will has only `state` and the box's identity."""

    state: Literal["online", "stopped", "lost"] = "lost"
    farm: str = ""
    device: str = ""
    version: str = ""
    # Changes at each start.
    epoch: str = ""
    time: datetime | None = None
    inputs: tuple[str, ...] = ()
    brokers: dict[str, str] = {}
    readings: dict[str, Counts] = {}
    # Whether all received input has been processed and published.
    settled: bool = False
    # The number of outbox records that the sync service has not acknowledged.
    unsynced: int = 0
    # The event-time watermark of the positions.
    position_time: datetime | None = None
    open_alerts: dict[str, int] = {}
    cameras: dict[str, dict[str, Any]] = {}
    health: Vitals = Vitals()
    # The error message while the store is not writable.
    trouble: str | None = None
