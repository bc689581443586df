"""Changes to the stored cows that are not the detector's. Each one requires it to be reloaded."""

from collections.abc import Collection, Sequence
from math import inf
from typing import NamedTuple

from msgspec.structs import replace

from edge.common.types.times import DAY, HOUR
from edge.features.cow import store
from edge.features.cow.activity_columns import MAX_ANIMALS
from edge.features.cow.bins import HISTORY_DAYS
from edge.features.cow.detector import HeatDetector
from edge.features.cow.health import store as episode_store
from edge.features.cow.heat_tracker import HEAT_RETENTION_S
from edge.features.cow.identity.eviction import list_expired_ids, select_evicted_ids
from edge.features.cow.identity.index import OwnedSpan, StreamIndex
from edge.features.cow.identity.reassignment import MovedSpans, reassign_watermarks
from edge.features.cow.identity.streams import is_spare_name
from edge.features.cow.types import HealthEpisode, Heat
from edge.features.herd.context import HerdContext


class Reassignment(NamedTuple):
    # The cows that gained or lost readings.
    animals: set[str]
    # Each deleted one, with its copy under the new owner's name if it still holds.
    heats: list[tuple[Heat, Heat | None]]
    episodes: list[tuple[HealthEpisode, HealthEpisode | None]]


def store_reassignment(context: HerdContext, spans: Sequence[OwnedSpan]) -> Reassignment:
    """Store the watermarks, heats and episodes that follow from the new owners of `spans`.

    A detection holds only if its baseline was the same tag's. After a swap it was another cow's.
    """
    db = context.db
    watermarks = reassign_watermarks(spans, store.load_watermarks(db))
    remaining = {animal: watermark for animal, watermark in watermarks.items() if watermark}
    store.delete_cows(db, watermarks.keys() - remaining.keys())
    store.save_watermarks(db, remaining)
    moved_spans, heats, episodes = MovedSpans(spans), [], []
    for heat in store.load_heats(db):
        if owner := moved_spans.find_heat_owner(heat):
            store.delete_heat(db, heat)
            is_valid = heat.animal not in remaining or is_spare_name(heat.animal)
            heats.append((heat, replace(heat, animal=owner) if is_valid else None))
    store.add_heats(db, (renamed for _, renamed in heats if renamed))
    stored_episodes = episode_store.load_episodes(db)
    open_keys = {(each.kind, each.subject) for each in stored_episodes if not each.closed}
    for episode in stored_episodes:
        if owner := moved_spans.find_episode_owner(episode):
            episode_store.delete_episode(db, episode)
            is_valid = episode.subject not in remaining or is_spare_name(episode.subject)
            is_valid &= (episode.kind, owner) not in open_keys
            episodes.append((episode, replace(episode, subject=owner) if is_valid else None))
    for _, renamed_episode in episodes:
        if renamed_episode:
            episode_store.save_episode(db, renamed_episode)
    return Reassignment(set(remaining), heats, episodes)


def evict_for_arrivals(
    context: HerdContext, streams: StreamIndex, detector: HeatDetector, names: Collection[str]
) -> bool:
    """Delete junk ids if `names` would exceed MAX_ANIMALS. Return whether any was deleted."""
    new_count = sum(name not in detector.bins for name in names)
    if len(detector.bins.animals) + new_count <= MAX_ANIMALS:
        return False
    watermarks = detector.watermarks
    evicted = select_evicted_ids(
        watermarks.to_dict(), set(names), context.herd.get_animals(), watermarks.get_herd_time()
    )
    return _delete_cows(context, streams, evicted)


def prune_history(context: HerdContext, streams: StreamIndex, detector: HeatDetector) -> bool:
    """Delete what is older than `cows.keep_days`. Return whether a cow was deleted."""
    day_count = max(context.config.cows.keep_days, HISTORY_DAYS)
    herd_time = detector.watermarks.get_herd_time()
    start = store.find_retention_start(context.db, herd_time, day_count)
    expired = list_expired_ids(detector.watermarks.to_dict(), herd_time, start or -inf)
    has_deleted = _delete_cows(context, streams, expired)
    if start:
        streams.prune_bins(int(start // HOUR), day_count, store.load_watermarks(context.db))
        episode_store.prune_episodes(context.db, start)
        store.prune_heats(context.db, start + day_count * DAY, HEAT_RETENTION_S)
    return has_deleted


def _delete_cows(context: HerdContext, streams: StreamIndex, animals: list[str]) -> bool:
    if animals:
        store.delete_cows(context.db, animals)
        streams.remove_owners(animals)
    return bool(animals)
