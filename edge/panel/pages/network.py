"""The page of one day's social network, and the contact summary on an animal's page."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import islice
from statistics import median
from typing import NamedTuple

import numpy as np

from edge.common.types.times import compute_day_start
from edge.features.proximity.aggregation.totals import build_contacts
from edge.features.proximity.companions import find_companions
from edge.features.proximity.contact_tracing import find_exposures
from edge.features.proximity.pairs import (
    PairTimes,
    compute_contact_seconds,
    select_edges_above,
    sum_pair_times,
)
from edge.features.proximity.queries import load_stored_contacts
from edge.features.proximity.store import load_day_row, load_days, load_stored_dates
from edge.features.proximity.types import Contacts, DayTotals, TagResolver
from edge.panel.context import Page, PageContext, Query

# Two node indices and a weight from 0 to 1.
WeightedEdge = tuple[int, int, float]

# Draw only each node's strongest edges: with all of them, a real herd's graph is unreadable.
EDGES_PER_NODE = 3
MAX_NODES = 250
_TABLE_ROW_COUNT = 6
_MAX_HARDLY_SEEN_ROWS = 30
# An animal that was located for less than this fraction of the herd's median time has few contacts
# because of its tag, so it is not ranked.
_MIN_OBSERVED_FRACTION = 0.5
_CONTACT_SUMMARY_DAYS = 7
_LAYOUT_ITERATIONS = 120
# Attraction to the centre, which keeps small components from drifting outwards.
_LAYOUT_GRAVITY = 2.0


class DrawnNode(NamedTuple):
    animal: str
    x: float
    y: float
    group: str | None


class DrawnEdge(NamedTuple):
    a: DrawnNode
    b: DrawnNode
    # Contact time as a fraction of the maximum.
    weight: float


@dataclass(frozen=True)
class ContactSummary:
    day_count: int
    last_day: float
    # Rows of (animal, contact seconds, whether it is a steady companion).
    closest: list[tuple[str, int, bool]]


def build_network_page(context: PageContext, query: Query) -> Page:
    dates = load_stored_dates(context.db)
    if not dates:
        return Page("network.html", {"day": None})
    selected_date = next(
        (d for d in dates if d.isoformat() == query.get("date")),
        _choose_default_date(context, dates),
    )
    ((totals, is_complete),) = load_days(context.db, selected_date, selected_date)
    resolve_tag, span_m = (
        context.herd_cache.herd.resolve_tag,
        context.config.proximity.static_span_m,
    )
    day = build_contacts(totals, span_m, resolve_tag, complete=is_complete)
    hardly_seen = _find_hardly_seen(totals, resolve_tag)
    pairs = sum_pair_times(day)
    strong_pairs = select_edges_above(pairs, context.config.proximity.edge_above_s)
    contact_seconds = compute_contact_seconds(pairs, len(day.animals))
    nodes, drawn_edges = _build_drawing(
        context, day, strong_pairs, np.argsort(-contact_seconds)[:MAX_NODES].tolist()
    )
    by_contact = (i for i in np.argsort(contact_seconds) if day.animals[i] not in hardly_seen)
    date_index = dates.index(selected_date)
    return Page(
        "network.html",
        {
            "day": day,
            "start": compute_day_start(selected_date, context.config.timezone),
            "previous_date": dates[date_index - 1] if date_index else None,
            "next_date": next(iter(dates[date_index + 1 :]), None),
            "nodes": nodes,
            "edges": drawn_edges,
            "groups": sorted({node.group for node in nodes if node.group}),
            "closest_pairs": [
                (day.animals[pairs.a[i]], day.animals[pairs.b[i]], pairs.seconds[i])
                for i in np.argsort(-pairs.seconds)[:_TABLE_ROW_COUNT]
            ],
            "least_social": [
                (day.animals[i], contact_seconds[i]) for i in islice(by_contact, _TABLE_ROW_COUNT)
            ],
            "hardly_seen": sorted(hardly_seen.items())[:_MAX_HARDLY_SEEN_ROWS],
            "edges_per_node": EDGES_PER_NODE,
            "max_nodes": MAX_NODES,
        },
    )


def summarize_contacts(context: PageContext, animal: str) -> ContactSummary | None:
    """Return the closest contacts of `animal` in the last week, or None if it had none."""
    days = list(
        load_stored_contacts(
            context.db, context.config.proximity, context.herd_cache.herd, _CONTACT_SUMMARY_DAYS
        )
    )
    contacts = find_exposures(animal, days)
    if not contacts:
        return None
    steady_animals = {companion.animal for companion in find_companions(animal, days)}
    contacts.sort(key=lambda contact: contact.animal not in steady_animals)
    closest = [
        (contact.animal, contact.seconds, contact.animal in steady_animals)
        for contact in contacts[:_TABLE_ROW_COUNT]
    ]
    last_day = compute_day_start(date.fromisoformat(days[-1].date), context.config.timezone)
    return ContactSummary(len(days), last_day, closest)


def _find_hardly_seen(totals: DayTotals, resolve_tag: TagResolver) -> dict[str, int]:
    """Return the located seconds of each animal below `_MIN_OBSERVED_FRACTION` of the median.

    This reads the tracks, because a tag that stops early may also count as static.
    """
    observed_s = Counter[str]()
    for track in totals.tracks:
        observed_s[resolve_tag(track.tag, (track.first + track.last) / 2)] += track.seen_s
    min_observed_s = _MIN_OBSERVED_FRACTION * median(observed_s.values() or [0])
    return {animal: seconds for animal, seconds in observed_s.items() if seconds < min_observed_s}


def _choose_default_date(context: PageContext, dates: list[date]) -> date:
    """Return the last date, or the one before it if the last has under half as much data."""
    observed_s = [load_day_row(context.db, day).seen_s for day in dates[-2:]]
    return dates[-2] if observed_s[-1] < observed_s[0] / 2 else dates[-1]


def _build_drawing(
    context: PageContext, day: Contacts, strong_pairs: PairTimes, candidates: list[int]
) -> tuple[list[DrawnNode], list[DrawnEdge]]:
    seconds_by_edge = _select_strongest_edges(strong_pairs, set(candidates))
    if not seconds_by_edge:
        return [], []
    node_indices = {
        animal: n
        for n, animal in enumerate(sorted({end for edge in seconds_by_edge for end in edge}))
    }
    max_seconds = max(seconds_by_edge.values())
    edges = tuple(
        (node_indices[a], node_indices[b], seconds / max_seconds)
        for (a, b), seconds in seconds_by_edge.items()
    )
    positions = _compute_spring_layout(len(node_indices), edges)
    herd, now = context.herd_cache.herd, context.now
    nodes = {
        index: DrawnNode(day.animals[index], x, y, herd.find_group(day.animals[index], now))
        for index, (x, y) in zip(node_indices, positions, strict=True)
    }
    drawn_edges = [
        DrawnEdge(nodes[a], nodes[b], seconds / max_seconds)
        for (a, b), seconds in seconds_by_edge.items()
    ]
    return list(nodes.values()), drawn_edges


def _select_strongest_edges(
    strong_pairs: PairTimes, candidates: set[int]
) -> dict[tuple[int, int], float]:
    """Return the seconds of each edge that is among the strongest of either of its nodes."""
    seconds_by_edge, stronger_edge_counts = {}, Counter[int]()
    order = np.argsort(-strong_pairs.seconds, kind="stable")
    for a, b, seconds in zip(*(column[order].tolist() for column in strong_pairs), strict=True):
        if a in candidates and b in candidates:
            if min(stronger_edge_counts[a], stronger_edge_counts[b]) < EDGES_PER_NODE:
                seconds_by_edge[a, b] = seconds
            stronger_edge_counts.update((a, b))
    return seconds_by_edge


@lru_cache(maxsize=4)
def _compute_spring_layout(
    node_count: int, edges: tuple[WeightedEdge, ...]
) -> list[tuple[float, float]]:
    """Return deterministic Fruchterman-Reingold positions, with coordinates from 0 to 1.

    igraph implements this too, but uses too much memory to load into the daemon.
    """
    positions = np.random.default_rng(0).random((node_count, 2)) @ np.array([1, 1j])
    a, b, weights = map(np.array, zip(*edges, strict=True))
    spacing = node_count**-0.5
    for max_displacement in np.linspace(0.15, 0.002, _LAYOUT_ITERATIONS):
        offsets = positions[:, None] - positions
        distance_squared = np.maximum(offsets.real**2 + offsets.imag**2, 1e-9)
        force = spacing**2 * (offsets / distance_squared).sum(axis=1)
        force -= _LAYOUT_GRAVITY * (positions - positions.mean())
        attraction = (0.3 + weights) * offsets[a, b] * np.abs(offsets[a, b]) / spacing
        np.add.at(force, a, -attraction)
        np.add.at(force, b, attraction)
        positions += force * np.minimum(1, max_displacement / np.maximum(np.abs(force), 1e-9))
    x, y = ((axis - axis.min()) / (np.ptp(axis) or 1) for axis in (positions.real, positions.imag))
    return list(zip(x.tolist(), y.tolist(), strict=True))
