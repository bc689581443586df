"""Keep each animal, tag and stall under one id in the herd records."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import structs

from edge.common.types.errors import UserError
from edge.common.types.ids import is_valid_id, normalize_id
from edge.engine.store.database import Database
from edge.features.herd import store
from edge.features.herd.events import AnyEvent, Event, HerdRecord, Tag
from edge.features.herd.registry import Herd

_ID_FIELDS = ("animal", "tag", "stall", "group", "pen")


def normalize_event_ids(event: AnyEvent) -> AnyEvent:
    """Return `event` with normalized ids. Raises UserError if its animal or tag is no valid id."""
    changed_ids = _find_changed_ids(event)
    event = structs.replace(event, **changed_ids) if changed_ids else event
    for field in ("animal", "tag"):
        if (name := getattr(event, field, None)) is not None and not is_valid_id(name):
            raise UserError(
                f"{field} {name!r:.40} is empty, a placeholder or a rounded number, or has a "
                "control character. Write the id in full."
            )
    return event


def iter_id_corrections(db: Database, herd: Herd, entered: datetime) -> Iterator[HerdRecord]:
    """Yield the records that replace each stored event whose ids are not normalized.

    An event's id hashes its content, so it is withdrawn and entered again. Each box derives the
    same records.
    """
    for animal in herd.get_animals():
        for event in filter(_find_changed_ids, herd.get_events(animal)):
            if record := store.find_record(db, event.id):
                yield structs.replace(record, version=record.version + 1, entered=entered)
                corrected = structs.replace(record.event, **_find_changed_ids(event))
                yield structs.replace(record, event=corrected, version=1, entered=entered)


def reject_mistyped_ids(events: Sequence[Event], herd: Herd) -> None:
    """Raise UserError for an unknown animal or tag that differs from a known one only in case."""
    animals = {event.animal for event in events}
    tags = {event.tag for event in events if isinstance(event, Tag)}
    _reject_case_variants("animal", animals, {*herd.get_animals(), *herd.reporting_ids})
    _reject_case_variants("tag", tags, {*herd.list_recorded_tags(), *herd.reporting_ids})


def _reject_case_variants(field: str, names: set[str], known_ids: set[str]) -> None:
    unknown_names = {name.casefold(): name for name in names - known_ids}
    for known_id in sorted(known_ids) if unknown_names else ():
        if name := unknown_names.get(known_id.casefold()):
            raise UserError(
                f"{field} {name} is not known, but {known_id} is. Did you mean {known_id}? "
                "If they really are two, add this one with `penside herd import`."
            )


def _find_changed_ids(event: Event) -> dict[str, str]:
    return {
        field: normalized
        for field in _ID_FIELDS
        if (name := getattr(event, field, None))
        and (normalized := normalize_id(name)) not in (name, "")
    }
