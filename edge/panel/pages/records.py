"""The pages with forms for herd records."""

from starlette.exceptions import HTTPException

from edge.common.types.times import to_datetime
from edge.features.herd.event_fields import EventField, get_event_fields
from edge.features.herd.events import KINDS, MANUAL_KINDS, UNDATED
from edge.features.knowledge.loader import FarmKnowledge
from edge.panel.context import Page, PageContext, Query
from edge.panel.worklist import list_recent_sires


def build_records_page(context: PageContext, query: Query) -> Page:
    today = to_datetime(context.now, context.config.timezone).date()
    kinds = sorted(MANUAL_KINDS, key=lambda kind: context.translator.get_label("event", kind))
    return Page("records.html", {"kinds": kinds, "animal": query.get("animal"), "date": today})


def build_event_page(context: PageContext, query: Query) -> Page:
    """Build the form for a new event, or for a correction of the event in `replaces`."""
    kind, animal = query.get("kind", ""), query.get("animal", "")
    if kind not in KINDS:
        raise HTTPException(404)
    animal_events = context.herd_cache.herd.get_events(animal)
    replaced_event = next(
        (e for e in animal_events if e.kind == kind and e.id == query.get("replaces")), None
    )
    is_undated = replaced_event is not None and replaced_event.time == UNDATED
    local_time = to_datetime(
        replaced_event.at if replaced_event else context.now, context.config.timezone
    )
    return Page(
        "event.html",
        {
            "kind": kind,
            "animal": animal,
            "fields": get_event_fields(kind),
            "choices": {
                field.name: _list_field_choices(context, field) for field in get_event_fields(kind)
            },
            "replaced_event": replaced_event,
            "recent_sires": list_recent_sires(context),
            "date": "" if is_undated else local_time.date(),
            "time_of_day": f"{local_time:%H:%M}" if replaced_event and not is_undated else "",
        },
    )


def _list_field_choices(context: PageContext, field: EventField) -> dict[object, str]:
    """Return the label of each radio button for `field`. Empty for a free-text field."""
    if field.name == "sign":
        graph = FarmKnowledge(context.config).graph
        return {
            name: context.translator.translate_label(graph.signs[name].label)
            for name in graph.list_visible_signs()
        }
    values = (True, False) if field.type is bool else field.choices
    return {value: context.translator.format_value(field.name, value) for value in values}
