"""The simulated farm of the demo: its config, herd records and sensor readings."""

import heapq
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import yaml
from msgspec import structs

from edge.common.config.load import load_config
from edge.common.config.schema import Config
from edge.common.types.addresses import LOOPBACK
from edge.common.types.commands import Command
from edge.common.types.readings import Reading
from edge.common.types.times import DAY, HOUR
from edge.features.herd.commands import RecordEvents
from edge.simulator.cows import SimulatedHeat, generate_heat_cycles, simulate_cows
from edge.simulator.herd import simulate_records
from edge.simulator.positions import build_barn_zones, simulate_fixes
from edge.simulator.sows import RECORDING_DURATION_S, write_sow_camera

COWS = tuple(str(number) for number in range(101, 125))
STALLS = ("1", "2", "3")
_ACTIVITY_DAYS = 12
_POSITION_DAYS = 3
# Without --once, the sensors continue in real time for this many days.
_LIVE_DAYS = 7
_PREFERRED_PANEL_PORT = 8080


class DemoRecords(NamedTuple):
    """The herd events before the simulated heats, and the inseminations after them."""

    initial: Command
    services: Command


@dataclass(frozen=True)
class DemoScenario:
    """Generates the demo's input, and writes its files to `directory`."""

    directory: Path
    # The end of the simulated history, at a whole hour.
    now: float

    @property
    def config_file(self) -> Path:
        return self.directory / "penside.yaml"

    def write_config(self) -> Config:
        settings = {
            "farm": "demo",
            "device": "barn1",
            "embedded_broker": {"port": _find_free_port()},
            "panel": {"port": _find_free_port(_PREFERRED_PANEL_PORT)},
            "zones": build_barn_zones(len(COWS)).model_dump(mode="json", exclude_defaults=True),
            "cameras": write_sow_camera(self.directory / "camera", self.now, STALLS),
        }
        self.config_file.write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
        return load_config(self.config_file)

    @cached_property
    def records(self) -> DemoRecords:
        heats = {heat.animal: heat.onset for heat in self._generate_heats()}
        weaning_time = self.now - RECORDING_DURATION_S
        all_records = simulate_records(
            self.now, COWS, heats, STALLS, weaning_time, other_sow_count=12
        )
        later_events = tuple(e for e in all_records.events if e.at > heats.get(e.animal, self.now))
        earlier_events = tuple(e for e in all_records.events if e not in later_events)
        return DemoRecords(
            structs.replace(all_records, events=earlier_events), RecordEvents(events=later_events)
        )

    def iter_readings(self) -> Iterator[Reading]:
        """Yield all readings in the order of their send time, continuing past `now`."""
        days, end = _ACTIVITY_DAYS + _LIVE_DAYS, self.now + _LIVE_DAYS * DAY
        activity = simulate_cows(
            COWS, self._start_time, days, heats=self._generate_heats()
        ).to_readings()
        chunks = simulate_fixes(COWS, self.now - _POSITION_DAYS * DAY, end)
        fixes = (fix for chunk in chunks for fix in chunk.to_readings())
        return heapq.merge(activity, fixes, key=get_send_time)

    @property
    def _start_time(self) -> float:
        return self.now - _ACTIVITY_DAYS * DAY

    def _generate_heats(self) -> list[SimulatedHeat]:
        cycles = generate_heat_cycles(COWS[:-1], self._start_time, _ACTIVITY_DAYS)
        return [*cycles, SimulatedHeat(COWS[-1], self.now - 6 * HOUR)]


def get_send_time(reading: Reading) -> float:
    """Return when a sensor sends `reading`. A pedometer reports each hour at its end."""
    return reading.time + (HOUR if reading.kind == "activity" else 0)


def _find_free_port(preferred_port: int = 0) -> int:
    with socket.socket() as probe:
        try:
            probe.bind((LOOPBACK, preferred_port))
        except OSError:
            probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])
