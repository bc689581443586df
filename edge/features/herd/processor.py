"""The processor that handles herd commands."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime

from msgspec import structs

from edge.common.types.errors import UserError
from edge.common.types.ids import normalize_id
from edge.common.types.times import HOUR, compute_day_start, to_local_date
from edge.engine.processor import CommandHandlers, Processor
from edge.engine.store.key_value import get_value, set_value
from edge.features.herd import store
from edge.features.herd.animal_state import build_animal_state
from edge.features.herd.answers import HEAT_ALERTS, build_answer_events
from edge.features.herd.commands import Answer, ImportHerd, RecordEvents, ShareRecords, WeanBatch
from edge.features.herd.context import HerdContext
from edge.features.herd.entry_checks import reject_weaned_cow
from edge.features.herd.event_fields import (
    normalize_event,
    reject_future_event,
    to_utc,
    truncate_to_second,
)
from edge.features.herd.events import AnyEvent, HerdRecord, Insemination, SeenSign
from edge.features.herd.heat_alerts import HeatAlertAdvisor
from edge.features.herd.identity import (
    iter_id_corrections,
    normalize_event_ids,
    reject_mistyped_ids,
)
from edge.features.herd.importing.diff import build_import_plan
from edge.features.herd.stalls import build_weaning_events
from edge.features.herd.wall_clock import compute_utc_offset, iter_date_corrections

# Replies that apply only to an alert, and create no herd event.
_ALERT_ONLY_REPLIES = ("done", "unused")
_DUPLICATE_SERVICE_WINDOW_S = 4 * HOUR


class HerdProcessor(Processor):
    """Stores herd records, and keeps heat alerts consistent with them."""

    context: HerdContext

    def __init__(self, context: HerdContext, resolve_sign: Callable[[str], str]) -> None:
        super().__init__(context)
        latest_records = {record.event: record for record in store.load_records_after(context.db)}
        context.herd.apply_records(latest_records.values())
        self._zone = context.config.timezone
        self.heat_alerts = HeatAlertAdvisor(context)
        self._resolve_sign = resolve_sign
        now = truncate_to_second(context.now())
        self._append_records(list(iter_id_corrections(context.db, context.herd, now)))
        self._append_records(
            list(iter_date_corrections(context.db, latest_records.values(), now, self._zone))
        )
        self._sync_all_animal_states()
        self.heat_alerts.update_unserved_count()

    def get_handlers(self) -> CommandHandlers:
        return {
            RecordEvents: lambda command: self._record_events(command.events, command.withdraw),
            WeanBatch: self._handle_weaning,
            ImportHerd: self._handle_import,
            Answer: self._handle_answer,
            ShareRecords: self._handle_shared_records,
        }

    def flush(self) -> None:
        self.heat_alerts.apply_recorded_answers()
        self.heat_alerts.update_unserved_count()

    run_maintenance = flush

    def _record_events(self, events: Sequence[AnyEvent], withdrawn_ids: Sequence[str] = ()) -> None:
        requested_states = {self._get_recorded_event(event_id): False for event_id in withdrawn_ids}
        validated_events = list(map(self._validate_event, events))
        reject_mistyped_ids(validated_events, self.context.herd)
        for event in validated_events:
            reject_weaned_cow(self.context.herd, event)
        requested_states |= dict.fromkeys(validated_events, True)
        entered, records = truncate_to_second(self.context.now()), []
        for event, is_active in requested_states.items():
            stored = store.find_record(self.context.db, event.id)
            if stored is None or stored.is_active != is_active:
                version = stored.version + 1 if stored else 1
                offset = stored.utc_offset_s if stored else compute_utc_offset(event, self._zone)
                records.append(
                    HerdRecord(event=event, version=version, entered=entered, utc_offset_s=offset)
                )
        self._append_records(records)

    def _handle_weaning(self, command: WeanBatch) -> None:
        time, known_animals = self._resolve_time(command.time), self.context.herd.get_animals()
        self._record_events(
            build_weaning_events(command.animals, command.stalls, time, known_animals)
        )

    def _handle_import(self, command: ImportHerd) -> None:
        now = truncate_to_second(self.context.now())
        validated = structs.replace(
            command,
            events=tuple(map(self._validate_event, command.events)),
            undated=tuple(map(normalize_event_ids, command.undated)),
        )
        plan = build_import_plan(validated, self.context.db, self.context.herd, now, self._zone)
        self._append_records((*plan.withdrawn, *plan.added, *plan.confirmed))
        store.save_listings(self.context.db, plan.listings)
        store.save_import_mapping(self.context.db, command.mapping)
        store.mark_list_imported(self.context.db, now.timestamp())

    def _handle_answer(self, command: Answer) -> None:
        reply, animal, time = command.answer, command.animal, self._resolve_time(command.time)
        alert = self.context.alerts.get_alert(command.alert) if command.alert else None
        species = None
        if alert and alert.kind in HEAT_ALERTS:
            default_time = self.heat_alerts.accept_answer(alert, reply, time)
            animal, species = alert.subject, HEAT_ALERTS[alert.kind]
            time = time if command.time else default_time
        elif alert:
            animal = self.context.alerts.answer_alert(alert.id, reply).animal
        elif reply in _ALERT_ONLY_REPLIES:
            raise UserError(f"the answer {reply!r} needs an alert")
        if animal is not None:
            animal = normalize_id(animal)
            cycle = self.context.herd.get_cycle(animal, time.timestamp())
            if cycle.left and reply in ("served", "calved", "farrowed"):
                raise UserError(
                    f"{animal} is recorded as having left. Withdraw that event, or first record "
                    "the birth or the tag of the new animal with this number."
                )
            species = species or cycle.species
            if not (reply == "served" and self._is_duplicate_service(animal, time)):
                self._record_events(build_answer_events(reply, animal, species, time, command.sire))
        elif reply not in _ALERT_ONLY_REPLIES:
            raise UserError(f"the answer {reply!r} needs an animal, or an alert about one")

    def _is_duplicate_service(self, animal: str, time: datetime) -> bool:
        """Detect a repeated "served" answer, as from a second user on a stale page."""
        at = time.timestamp()
        since = max(
            at - _DUPLICATE_SERVICE_WINDOW_S,
            compute_day_start(to_local_date(at, self._zone), self._zone),
        )
        service = self.context.herd.find_latest_event(animal, Insemination, at)
        return service is not None and service.at >= since

    def _handle_shared_records(self, command: ShareRecords) -> None:
        records = (
            structs.replace(r, event=normalize_event(r.event, self._zone)) for r in command.records
        )
        self._append_records(records, is_local=False)

    def _append_records(self, records: Iterable[HerdRecord], *, is_local: bool = True) -> None:
        new_records = [record for record in records if store.append_record(self.context.db, record)]
        if not new_records:
            return
        if is_local:
            for record in new_records:
                self.context.outbox.put_record("herd_event", record.id, record.version, record)
        store.mark_records_updated(self.context.db, max(r.entered for r in new_records).timestamp())
        self.context.herd.apply_records(new_records)
        for animal in dict.fromkeys(record.event.animal for record in new_records):
            self.heat_alerts.refresh_alerts(animal)
            self._sync_animal_state(animal)
        self.heat_alerts.update_unserved_count()

    def _sync_all_animal_states(self) -> None:
        """Send every state again if a setting that its dates depend on has changed."""
        settings = self.context.config.herd
        inputs = f"{self._zone} {settings.cow_gestation_days} {settings.sow_gestation_days}"
        if get_value(self.context.db, "herd_state_inputs", str) != inputs:
            set_value(self.context.db, "herd_state_inputs", inputs)
            for animal in self.context.herd.get_animals():
                self._sync_animal_state(animal)

    def _sync_animal_state(self, animal: str) -> None:
        context = self.context
        state = build_animal_state(context.herd, animal, context.config.herd, self._zone)
        context.outbox.put_timestamped_record("animal", animal, state, context.now())

    def _get_recorded_event(self, event_id: str) -> AnyEvent:
        record = store.find_record(self.context.db, event_id)
        if record is None:
            raise UserError(f"no event has the id {event_id!r}. `penside herd show` lists ids.")
        return record.event

    def _resolve_time(self, time: datetime | None) -> datetime:
        return to_utc(time, self._zone) if time else truncate_to_second(self.context.now())

    def _validate_event(self, event: AnyEvent) -> AnyEvent:
        event = normalize_event(normalize_event_ids(event), self._zone)
        reject_future_event(event, self.context.now(), self._zone)
        if isinstance(event, SeenSign):
            return structs.replace(event, sign=self._resolve_sign(event.sign))
        return event
