"""Read events in the JSON format of ICAR Animal Data Exchange (ADE)."""

import codecs
from collections import Counter
from datetime import datetime, timezone, tzinfo
from pathlib import Path

import msgspec

from edge.common.types.errors import UserError
from edge.features.herd.commands import MAX_EVENTS
from edge.features.herd.event_fields import make_event, reject_future_event, to_utc
from edge.features.herd.events import AnyEvent, Calving, Farrowing

MAX_JSON_BYTES = 100_000_000

_KIND_BY_RESOURCE_TYPE = {
    "icarMovementBirthEventResource": "birth",
    "icarReproHeatEventResource": "seen_heat",
    "icarReproInseminationEventResource": "insemination",
    "icarReproPregnancyCheckEventResource": "pregnancy_check",
    "icarReproAbortionEventResource": "abortion",
    "icarReproParturitionEventResource": "calving",
    "icarReproDoNotBreedEventResource": "do_not_breed",
    "icarMilkingDryOffEventResource": "dry_off",
    "icarDiagnosisEventResource": "illness",
    "icarMovementDepartureEventResource": "left",
    "icarMovementDeathEventResource": "left",
}
# Older versions of ADE have no `resourceType`. These fields occur in only one type.
_KIND_BY_FIELD = {
    "insemination_type": "insemination",
    "heat_detection_method": "seen_heat",
    "result": "pregnancy_check",
    "calving_ease": "calving",
    "live_progeny": "calving",
    "do_not_breed": "do_not_breed",
    "diagnoses": "illness",
}
# No calving has more progeny than this.
_MAX_CALF_COUNT = 4
_CHECK_RESULTS = {"Pregnant": "yes", "Multiple": "yes", "Empty": "no"}


class _Identifier(msgspec.Struct):
    id: str | int


class _Named(msgspec.Struct):
    name: str | None = None


class _Animal(msgspec.Struct):
    specie: str | None = None


class _Meta(msgspec.Struct, rename="camel"):
    is_deleted: bool | None = None


class _Resource(msgspec.Struct, rename="camel"):
    """The fields that are read, from all event types."""

    resource_type: str | None = None
    animal: _Identifier | None = None
    event_date_time: datetime | None = None
    meta: _Meta | None = None
    insemination_type: str | None = None
    sire_official_name: str | None = None
    sire_identifiers: list[_Identifier] | None = None
    heat_detection_method: str | None = None
    certainty: str | None = None
    result: object = None
    calving_ease: object = None
    live_progeny: int | None = None
    total_progeny: int | None = None
    progeny: list[_Animal] | None = None
    progeny_details: list[_Animal] | None = None
    animal_detail: _Animal | None = None
    do_not_breed: bool | None = None
    diagnoses: list[_Named] | None = None


def is_json_file(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = file.read(200) if path.is_file() else b""
    except OSError:
        return False
    return (
        head.removeprefix(codecs.BOM_UTF8)
        .lstrip()
        .startswith((b"{", b"[{", b"[\n", b"[\r", b"[ ", b"[]"))
    )


def read_ade_events(path: Path, now: float, zone: tzinfo) -> tuple[list[AnyEvent], Counter[str]]:
    """Return the events of the file, and the number of skipped resources by type."""
    events: list[AnyEvent] = []
    skipped: Counter[str] = Counter()
    resources = _read_resources(path)
    file_species = set(map(_infer_species, resources)) - {None}
    for number, resource in enumerate(resources, start=1):
        try:
            event = _convert_resource(resource)
            if isinstance(event, Calving) and (
                file_species == {"sow"} or _infer_species(resource) == "sow"
            ):
                event = Farrowing(animal=event.animal, time=event.time)
            if event:
                reject_future_event(event, now, zone)
                events.append(event)
            else:
                skipped[resource.resource_type or "no resourceType"] += 1
        except UserError as error:
            raise UserError(f"{path}, member {number}: {error}") from None
    if skipped and not events:
        raise UserError(f"{path}: this JSON has no ICAR ADE event of a type that can be imported.")
    return events, skipped


def _read_resources(path: Path) -> list[_Resource]:
    """Read a collection, an array of resources or a single resource."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise UserError(f"{path}: has more than {MAX_JSON_BYTES:,} bytes. Import it in parts.")
    try:
        document = msgspec.json.decode(path.read_text(encoding="utf-8-sig"))
        members = document.get("member", [document]) if isinstance(document, dict) else document
        resources = msgspec.convert(members, list[_Resource], strict=False)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not a JSON collection of ICAR ADE events: {error}") from None
    if len(resources) > MAX_EVENTS:
        raise UserError(f"{path}: more than {MAX_EVENTS:,} events. Import it in parts.")
    return resources


def _convert_resource(resource: _Resource) -> AnyEvent | None:
    kind = _find_kind(resource)
    if kind is None or (resource.meta and resource.meta.is_deleted):
        return None
    if resource.animal is None or resource.event_date_time is None:
        raise UserError(f"{kind} needs animal.id and eventDateTime.")
    sire_ids = (str(identifier.id) for identifier in resource.sire_identifiers or ())
    texts = {
        "species": _infer_species(resource) or "",
        "sire": resource.sire_official_name or next(sire_ids, ""),
        "pregnant": _CHECK_RESULTS.get(str(resource.result), ""),
        "diagnosis": ", ".join(filter(None, (d.name for d in resource.diagnoses or ())))[:200],
    }
    # ADE specifies UTC for a time without an offset.
    return make_event(
        kind, str(resource.animal.id), to_utc(resource.event_date_time, timezone.utc), texts
    )


def _infer_species(resource: _Resource) -> str | None:
    """An event names no species, but its progeny, its litter size or a dry-off may imply one."""
    animals = (resource.animal_detail, *(resource.progeny_details or resource.progeny or ()))
    species = {animal.specie for animal in animals if animal}
    if "Cattle" in species or _find_kind(resource) == "dry_off":
        return "cow"
    litter_size = resource.total_progeny or resource.live_progeny or 0
    return "sow" if "Pig" in species or litter_size > _MAX_CALF_COUNT else None


def _find_kind(resource: _Resource) -> str | None:
    if resource.resource_type:
        kind = _KIND_BY_RESOURCE_TYPE.get(
            resource.resource_type.rpartition("/")[2].removesuffix(".json")
        )
    else:
        kinds = (k for name, k in _KIND_BY_FIELD.items() if getattr(resource, name) is not None)
        kind = next(kinds, None)
    if kind == "do_not_breed" and resource.do_not_breed is False:
        return "breed_again"
    is_unconfirmed_heat = kind == "seen_heat" and resource.certainty not in (None, "InHeat")
    has_no_result = kind == "pregnancy_check" and str(resource.result) not in _CHECK_RESULTS
    return None if is_unconfirmed_heat or has_no_result else kind
