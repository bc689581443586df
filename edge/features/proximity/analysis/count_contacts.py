"""Aggregates position files into daily contacts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from edge.adapters.tables.columns import ReadOptions
from edge.common.config.schema import Config
from edge.common.types.errors import UserError
from edge.engine.store.database import STORE_FILE_NAME, open_for_reading
from edge.features.herd.registry import Herd
from edge.features.herd.store import load_herd
from edge.features.proximity.aggregation.accumulator import MAX_TAGS, ProximityContext
from edge.features.proximity.analysis.file_aggregator import FileAggregator
from edge.features.proximity.files.layouts import build_layout
from edge.features.proximity.files.pairs import PairsOfDay
from edge.features.proximity.files.positions import read_fixes
from edge.features.proximity.pairs import iter_named_pairs
from edge.features.proximity.positions.floor_plan import FloorPlan
from edge.features.proximity.positions.types import Fixes
from edge.features.proximity.types import Contacts


def load_herd_if_present(config: Config) -> Herd:
    """Return the herd records in the store, or an empty herd if there is no store."""
    if not (config.data_dir / STORE_FILE_NAME).exists():
        return Herd()
    with closing(open_for_reading(config.data_dir)) as db:
        return load_herd(db)


def count_contacts(
    paths: Sequence[Path],
    config: Config,
    herd: Herd,
    read_options: ReadOptions,
    file_format: str | None,
    progress: Callable[[float], None],
) -> FileAggregator:
    """Aggregate `paths` as one recording, regardless of their order."""
    tags: set[str] = set()

    def iter_chunks(file_index: int, path: Path) -> Iterator[Fixes]:
        for chunk in read_fixes(
            path,
            read_options,
            file_format,
            lambda fraction: progress((file_index + fraction) / len(paths)),
        ):
            tags.update(chunk.names)
            if len(tags) > MAX_TAGS:
                raise UserError(f"{path}: over {MAX_TAGS:,} tags. Is `tag` the right column?")
            yield chunk

    floor_plan = FloorPlan(build_layout(config.zones))
    context = ProximityContext(config.proximity, config.timezone, floor_plan, herd.resolve_tag)
    aggregator = FileAggregator(
        (chunk for index, path in enumerate(paths) for chunk in iter_chunks(index, path)), context
    )
    if not aggregator.fix_count:
        raise UserError(f"{paths[0]}: holds no fixes. Export it again.")
    if aggregator.impossible_count == aggregator.fix_count:
        raise UserError(
            f"{paths[0]}: none of the {aggregator.fix_count:,} fixes is possible. "
            "Each needs x and y, in metres, within the barn's walls if the config gives them."
        )
    return aggregator


def to_pairs_of_day(day: Contacts) -> PairsOfDay:
    return PairsOfDay(
        date=day.date,
        static_tags=day.static_tags,
        pairs=next(iter_named_pairs(day)),
        animals=day.animals,
        seen_s=[] if day.seen_s is None else day.seen_s.tolist(),
        places=day.occupancy.tolist(),
    )
