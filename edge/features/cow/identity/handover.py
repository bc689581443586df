"""Hand a cow's history over to the box that hears her after a recorded move.

No box knows which group is in which barn, so the new box asks. After a pen move, the box that has
her readings sends a claim. A box with older readings answers with them, and expects no more.
Both travel in the outbox with the herd records, so a box that is off gets them later.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from edge.common.types.commands import Command
from edge.common.types.limits import YEAR_2100
from edge.common.types.replication import HANDOVER_KIND
from edge.common.types.times import DAY, HOUR
from edge.engine.store.key_value import get_value, set_value
from edge.features.cow import store
from edge.features.cow.identity.index import StreamIndex
from edge.features.cow.identity.store import load_animal_bins
from edge.features.cow.measures import MEASURES
from edge.features.cow.types import AnimalWatermark, Heat
from edge.features.herd.context import HerdContext
from edge.features.herd.events import PenMove, Text

# Enough for baselines and calibration. One measure's bins then fit in a shipment.
HANDOVER_DAYS = 28
# A claim is repeated, because the old barn's receiver may hear the cow for a while longer.
_CLAIM_INTERVAL_S = 12 * HOUR
_CLAIM_PERIOD_S = 10 * DAY
_CLAIMS_KEY = "cows heard by peers"

_Time = Annotated[float, Meta(ge=0, le=YEAR_2100)]
# The `hour`, `total` and `minutes` of a Bin.
_HourlyBin = tuple[
    Annotated[int, Meta(ge=0, le=YEAR_2100 // HOUR)], float, Annotated[int, Meta(ge=1, lt=2**60)]
]


class Handover(Struct, frozen=True, omit_defaults=True):
    """A claim, or with `measure` the answer to one. The times are from the sender's watermark."""

    animal: Text
    run_start: _Time
    last: _Time
    measure: str | None = None
    bins: Annotated[tuple[_HourlyBin, ...], Meta(max_length=HANDOVER_DAYS * 24)] = ()
    heats: tuple[Heat, ...] = ()


class ShareHandovers(Command, frozen=True, tag="share_handovers"):
    """Claims and histories of moved cows, replicated from another device of the farm."""

    handovers: tuple[Handover, ...]


class HandoverExchange:
    """Sends and applies the handovers of one box."""

    def __init__(self, context: HerdContext, streams: StreamIndex) -> None:
        self._context = context
        self._streams = streams
        self._peer_times = get_value(context.db, _CLAIMS_KEY, dict[str, float]) or {}

    def has_moved_away(self, animal: str, watermark: AnimalWatermark) -> bool:
        """Return whether another box has a later reading of `animal` than this one."""
        return self._peer_times.get(animal, 0) > watermark.last

    def send_claims(self, watermarks: Mapping[str, AnimalWatermark]) -> None:
        for animal, (_, last, _, run_start, *_) in watermarks.items():
            move = self._context.herd.find_latest_event(animal, PenMove, last)
            if move and run_start is not None and last - move.at < _CLAIM_PERIOD_S:
                claim = Handover(animal, run_start, last)
                self._send_once(animal, int(last // _CLAIM_INTERVAL_S), claim)

    def apply_handovers(self, command: ShareHandovers) -> set[str]:
        """Apply those about cows of this box, and return the cows whose history has grown."""
        db, extended_animals = self._context.db, set()
        watermarks = store.load_watermarks(db)
        for handover in command.handovers:
            animal, watermark = handover.animal, watermarks.get(handover.animal)
            if watermark is None or watermark.run_start is None:
                continue
            if handover.measure is None:
                self._peer_times[animal] = max(handover.last, self._peer_times.get(animal, 0))
                if watermark.run_start < handover.run_start:
                    self._send_history(Handover(animal, watermark.run_start, watermark.last))
            elif handover.measure in MEASURES and handover.last <= watermark.last:
                self._streams.add_history(animal, handover.measure, handover.bins)
                store.add_heats(db, (replace(heat, animal=animal) for heat in handover.heats))
                watermarks[animal] = watermark._replace(
                    first=min(watermark.first, handover.run_start),
                    run_start=min(watermark.run_start, handover.run_start),
                )
                extended_animals.add(animal)
        store.save_watermarks(db, {animal: watermarks[animal] for animal in extended_animals})
        self._peer_times = {
            animal: time for animal, time in self._peer_times.items() if animal in watermarks
        }
        set_value(db, _CLAIMS_KEY, self._peer_times)
        return extended_animals

    def _send_history(self, header: Handover) -> None:
        db, animal, end_hour = self._context.db, header.animal, int(header.last // HOUR) + 1
        bins_by_measure = defaultdict(list)
        for stored in load_animal_bins(db, animal, end_hour - HANDOVER_DAYS * 24, end_hour):
            bins_by_measure[stored.measure].append((stored.hour, stored.total, stored.minutes))
        # An open heat's alert stays with this box, so the other must not raise it again.
        heats = tuple(replace(heat, closed=True) for heat in store.load_heats(db, animal))
        for measure, bins in bins_by_measure.items():
            history = replace(header, measure=measure, bins=tuple(bins), heats=heats)
            self._send_once(f"{animal}/{measure}", end_hour, history)

    def _send_once(self, key: str, version: int, handover: Handover) -> None:
        outbox = self._context.outbox
        if version != outbox.get_version(HANDOVER_KIND, key):
            outbox.put_record(HANDOVER_KIND, key, version, handover)
