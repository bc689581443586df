"""The page of one animal: its work items, chart, images, companions and history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from starlette.exceptions import HTTPException

from edge.common.types.alerts import COW_CALVING, COW_ILLNESS, Alert
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.engine.store.alerts import load_alerts_by_subject
from edge.features.cow.chart_series import ChartSeries
from edge.features.cow.measures import MEASURES
from edge.features.cow.queries import load_cow_activity
from edge.features.herd.answers import HEAT_ALERTS, is_retracted_heat
from edge.features.herd.cycle import Cycle
from edge.features.herd.events import Event, Insemination, Species
from edge.features.herd.stages import compute_due_time, find_current_illness
from edge.features.herd.store import load_animal_records
from edge.features.mating.store import load_sire_choices
from edge.features.sow.store import load_hourly_sizes, load_occupancies
from edge.features.sow.types import StallOccupancy
from edge.panel.context import Page, PageContext, Query
from edge.panel.pages.barn_plan import build_barn_plan
from edge.panel.pages.charts import Chart, Series, build_line_chart
from edge.panel.pages.images import list_sow_images
from edge.panel.pages.network import summarize_contacts
from edge.panel.worklist import build_cards, list_recent_sires, load_worklist

ChartMarkers = Sequence[tuple[float, str]]

_COMMON_EVENT_KINDS: dict[Species | None, tuple[str, ...]] = {
    "cow": (
        "insemination",
        "seen_heat",
        "seen_sign",
        "pregnancy_check",
        "dry_off",
        "calving",
        "illness",
    ),
    "sow": ("boar_check", "insemination", "pregnancy_check", "farrowing", "weaning", "illness"),
    None: ("insemination", "seen_heat", "seen_sign", "boar_check", "details"),
}
# By the last part of a measure's name: the key of its label, and the factor on its hourly values.
_UNITS_BY_SUFFIX = {
    "steps": ("chart.per_hour", 1),
    "s": ("chart.minutes_per_hour", 1 / MINUTE),
    "m": ("chart.metres_per_hour", 1),
    "kg": ("chart.kg_per_day", DAY / HOUR),
    "c": ("chart.celsius", 1),
}
_MAX_HISTORY_ROWS = 100
_CHARTED_ALERTS = (*HEAT_ALERTS, COW_ILLNESS, COW_CALVING)
_SOW_CHART_SPAN_S = 28 * DAY


@dataclass(frozen=True)
class SensorSummary:
    """An animal's charts, detector state and time of the last reading."""

    charts: Sequence[Chart]
    state: str
    last_reading: float


class HistoryRow(NamedTuple):
    """One alert or event in an animal's history."""

    at: float
    alert: Alert | None = None
    event: Event | None = None
    is_withdrawn: bool = False


def build_animal_page(context: PageContext, query: Query) -> Page:
    animal, herd, now = query.get("name", ""), context.herd_cache.herd, context.now
    if not animal:
        raise HTTPException(404)
    cycle, alerts = (
        context.herd_cache.cycles.get(animal, Cycle()),
        load_alerts_by_subject(context.db, animal),
    )
    alerts = [alert for alert in alerts if not is_retracted_heat(alert, herd.get_events(animal))]
    markers = [
        (alert.onset.timestamp(), "alert") for alert in alerts if alert.kind in _CHARTED_ALERTS
    ]
    markers += [(e.at, "served") for e in herd.get_events(animal) if isinstance(e, Insemination)]
    stall, occupancy = _find_latest_occupancy(context, animal)
    history = _build_history(context, animal, alerts)
    sensor = (
        _summarize_sizes(context, stall, occupancy, markers)
        if occupancy
        else _summarize_activity(context, animal, markers)
    )
    sensor_species: Species | None = "sow" if occupancy else "cow" if sensor else None
    return Page(
        "animal.html",
        {
            "animal": animal,
            "cycle": cycle,
            "due_time": compute_due_time(cycle, context.config.herd, context.config.timezone),
            "illness": find_current_illness(
                cycle, now, context.config.herd, context.config.timezone
            ),
            "stall": herd.find_stall(animal, now),
            "tags": herd.list_tags(animal, now),
            "cards": build_cards(
                context,
                [item for items in load_worklist(context, animal).values() for item in items],
            ),
            "kinds": _COMMON_EVENT_KINDS[cycle.species or sensor_species],
            "sensor": sensor,
            "recent_sires": list_recent_sires(context),
            "plan": build_barn_plan(context, animal),
            "images": list_sow_images(context.db, alerts, stall, occupancy),
            "contacts": None if cycle.species == "sow" else summarize_contacts(context, animal),
            "sires": load_sire_choices(context.db, animal),
            "history": history[:_MAX_HISTORY_ROWS],
            "omitted_count": len(history[_MAX_HISTORY_ROWS:]),
        },
    )


def _find_latest_occupancy(context: PageContext, animal: str) -> tuple[str, StallOccupancy | None]:
    occupancies = [
        (stall, occupancy)
        for stall, occupancy in load_occupancies(context.db).items()
        if occupancy.animal == animal
    ]
    return max(occupancies, key=lambda candidate: candidate[1].since) if occupancies else ("", None)


def _summarize_activity(
    context: PageContext, animal: str, markers: ChartMarkers
) -> SensorSummary | None:
    cow = load_cow_activity(context.db, context.config, animal)
    if cow is None:
        return None
    charts = (_build_measure_chart(context, series, markers) for series in cow.all_series)
    return SensorSummary(list(filter(None, charts)), cow.state, cow.last_reading)


def _build_measure_chart(
    context: PageContext, series: ChartSeries, markers: ChartMarkers
) -> Chart | None:
    translator = context.translator
    name = next(measure.name for measure in MEASURES.values() if measure.label == series.label)
    unit_key, scale = _UNITS_BY_SUFFIX.get(name.rpartition("_")[2], ("chart.no_unit", 1))
    label = translator(unit_key, name=translator.translate_label(series.label.capitalize()))
    lines = (
        Series(translator("chart.usual"), "baseline", scale * series.baseline),
        Series(label, "series1", scale * series.values),
    )
    return build_line_chart(series.times, lines, markers, context.config.timezone)


def _summarize_sizes(
    context: PageContext, stall: str, occupancy: StallOccupancy, markers: ChartMarkers
) -> SensorSummary:
    hourly_rows = load_hourly_sizes(
        context.db, stall, max(occupancy.since, occupancy.time - _SOW_CHART_SPAN_S)
    )
    times, widths, lengths = np.array(hourly_rows, float).reshape(-1, 3).T
    series = (
        Series(context.translator("chart.width"), "series1", widths),
        Series(context.translator("chart.length"), "series2", lengths),
    )
    chart = build_line_chart(times, series, markers, context.config.timezone)
    state = occupancy.outlook.state if occupancy.outlook else "learning"
    # Unlike the stored state, the status accounts for a camera that has stopped measuring.
    for camera_status in context.status.get("cameras", {}).values():
        state = camera_status.get("stalls", {}).get(stall, {}).get("state", state)
    return SensorSummary([chart] if chart else [], state, occupancy.time)


def _build_history(context: PageContext, animal: str, alerts: Sequence[Alert]) -> list[HistoryRow]:
    """Return the alerts and events of `animal`, including withdrawn events, newest first."""
    active_events = context.herd_cache.herd.get_events(animal)
    withdrawn = {record.event for record in load_animal_records(context.db, animal)}.difference(
        active_events
    )
    rows = [
        *(HistoryRow(alert.detected.timestamp(), alert=alert) for alert in alerts),
        *(HistoryRow(e.at, event=e, is_withdrawn=True) for e in sorted(withdrawn, key=repr)),
        *(HistoryRow(event.at, event=event) for event in active_events),
    ]
    return sorted(rows, key=lambda row: row.at)[::-1]
