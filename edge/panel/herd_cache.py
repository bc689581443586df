"""The panel's in-memory copy of the herd, updated incrementally from the store."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import islice
from math import inf

from edge.common.types.alerts import COW_HEAT, Alert
from edge.common.types.times import DAY, to_local_date
from edge.engine.store.alerts import (
    load_alerts_by_subject,
    load_alerts_of_kind_since,
    load_changed_subjects,
    load_open_alerts,
)
from edge.engine.store.database import Database
from edge.engine.store.outbox import get_last_outbox_number
from edge.features.herd.answers import is_retracted_heat
from edge.features.herd.cycle import Cycle, compute_cycle
from edge.features.herd.rates.alert_hits import iter_hit_samples
from edge.features.herd.rates.fertility import iter_fertility_samples
from edge.features.herd.rates.metrics import Metric, MetricSample, Rate, RateWindow, aggregate_rates
from edge.features.herd.registry import Herd
from edge.features.herd.store import get_last_record_number, load_records_after
from edge.features.herd.worklist.dates import has_recent_unserved_heat
from edge.features.herd.worklist.items import Section, WorkItem, WorklistContext
from edge.features.herd.worklist.ranking import build_worklist

_RATE_LOOKBACK = timedelta(days=365)
_RATE_BATCH_SIZE = 100


class HerdCache:
    """Caches cycles and rates, and recomputes only the animals with new records or alerts."""

    def __init__(self) -> None:
        self.herd = Herd()
        self.cycles: dict[str, Cycle] = {}
        self.record_number = 0
        # Incremented whenever a record, an alert or the rates have changed.
        self.change_count = 0
        # They lag behind the records until `update_rates` has processed every animal.
        self.rates: dict[Metric, Rate] = {}
        self._outbox_number = 0
        self._day: date | None = None
        self._samples: dict[str, tuple[MetricSample, ...]] = {}
        self._sample_counts: Counter[MetricSample] = Counter()
        self._unsampled_animals: set[str] = set()

    def refresh_animals(self, db: Database, worklist_context: WorklistContext) -> None:
        """Apply the changes since the last call. `db` must be in a read transaction."""
        records = list(load_records_after(db, self.record_number))
        self.herd.apply_records(records)
        changed_animals = load_changed_subjects(db, self._outbox_number)
        changed_animals.update(record.event.animal for record in records)
        self._update_cycles(db, changed_animals, worklist_context)
        self.change_count += bool(changed_animals)
        self.record_number = get_last_record_number(db)
        self._outbox_number = get_last_outbox_number(db)

        self._unsampled_animals |= changed_animals
        # Samples enter and leave the rate windows by age, so recompute them all each day.
        if (day := to_local_date(worklist_context.now, worklist_context.zone)) != self._day:
            self._unsampled_animals |= self._samples.keys()
            self._day = day
        if len(self._unsampled_animals) <= _RATE_BATCH_SIZE:
            self.update_rates(db, worklist_context)

    def update_rates(self, db: Database, worklist_context: WorklistContext) -> bool:
        """Sample up to `_RATE_BATCH_SIZE` animals, and return whether any remain.

        A large herd takes about a second, which no page should wait for.
        """
        if not self._unsampled_animals:
            return False
        now, zone = worklist_context.now, worklist_context.zone
        day = to_local_date(now, zone)
        window = RateWindow.from_dates(
            day - _RATE_LOOKBACK, day, now, zone, worklist_context.settings
        )
        for animal in list(islice(self._unsampled_animals, _RATE_BATCH_SIZE)):
            self._update_samples(animal, load_alerts_by_subject(db, animal), window)
            self._unsampled_animals.remove(animal)
        if not self._unsampled_animals:
            self.rates = aggregate_rates(self._sample_counts)
            self.change_count += 1
        return bool(self._unsampled_animals)

    def build_worklist(
        self,
        db: Database,
        worklist_context: WorklistContext,
        peer_alerts: Iterable[Alert] = (),
        only_animal: str | None = None,
    ) -> dict[Section, list[WorkItem]]:
        """Build the worklist from local and `peer_alerts`, for all animals or `only_animal`."""
        cycles = self.cycles
        alerts = [*load_open_alerts(db), *peer_alerts]
        if only_animal is not None:
            cycles = {only_animal: cycles.get(only_animal, Cycle())}
            alerts = [alert for alert in alerts if alert.animal == only_animal]
        for animal, cycle in cycles.items():
            if cycle.species != "sow" and has_recent_unserved_heat(cycle, worklist_context.now):
                heats = [
                    alert for alert in load_alerts_by_subject(db, animal) if alert.kind == COW_HEAT
                ]
                alerts += [alert for alert in heats[-1:] if alert.answer == "seen"]
        return build_worklist(alerts, self.herd, cycles, worklist_context)

    def _update_cycles(self, db: Database, animals: set[str], context: WorklistContext) -> None:
        if not animals:
            return
        # A heat before this has no effect on the worklist.
        since = context.now - (context.settings.cow_no_heat_days + 1) * DAY
        sensed_heats = {
            alert.subject: alert.onset.timestamp()
            for alert in load_alerts_of_kind_since(db, COW_HEAT, since)
            if alert.subject in animals and self._is_credible_heat(alert)
        }
        for animal in animals:
            if events := self.herd.get_events(animal):
                self.cycles[animal] = compute_cycle(events, inf)
                self.cycles[animal].sensed_heat = sensed_heats.get(animal)
            else:
                self.cycles.pop(animal, None)

    def _is_credible_heat(self, alert: Alert) -> bool:
        return (
            alert.details.get("action") != "watch"
            and alert.answer != "false"
            and not is_retracted_heat(alert, self.herd.get_events(alert.subject))
        )

    def _update_samples(self, animal: str, alerts: Sequence[Alert], window: RateWindow) -> None:
        events = self.herd.get_events(animal)
        alerts = [alert for alert in alerts if not is_retracted_heat(alert, events)]
        self._sample_counts.subtract(self._samples.get(animal, ()))
        self._samples[animal] = (
            *iter_hit_samples(events, alerts, window),
            *iter_fertility_samples(events, self.herd.incomplete_events, window),
        )
        self._sample_counts.update(self._samples[animal])
