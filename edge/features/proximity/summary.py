"""Splits a day's contacts into MQTT messages of bounded size."""

from collections.abc import Iterator

from msgspec import Struct, json

from edge.common.types.times import DAY
from edge.features.proximity.pairs import iter_named_pairs, sum_pair_times
from edge.features.proximity.types import Contacts, Pair

# Below 1 MiB, the lowest default message size limit among the brokers that farms run.
MAX_MESSAGE_BYTES = 1_000_000
_ENVELOPE_BYTES = 200


class Summary(Struct, frozen=True):
    """One part of a day. The parts with the same `version` belong together."""

    date: str
    complete: bool
    version: int
    part: int
    parts: int
    pairs: list[Pair]
    # Empty except in the first part.
    static_tags: list[str]


def iter_summaries(day: Contacts, version: int, min_part_count: int = 1) -> Iterator[Summary]:
    """Yield the parts, padded to `min_part_count` to overwrite an earlier version's."""
    longest_name = max(day.animals, key=lambda name: len(json.encode(name)), default="")
    largest_pair = Pair(longest_name, longest_name, 2 * DAY, dict.fromkeys(day.zones, 2 * DAY))
    available_bytes = MAX_MESSAGE_BYTES - _ENVELOPE_BYTES - len(json.encode(day.static_tags))
    pairs_per_part = max(available_bytes, MAX_MESSAGE_BYTES // 10) // (
        len(json.encode(largest_pair)) + 1
    )
    part_count = max(min_part_count, 1, -(-len(sum_pair_times(day).a) // pairs_per_part))

    pairs = iter_named_pairs(day, pairs_per_part)
    for part in range(1, part_count + 1):
        static_tags = day.static_tags if part == 1 else []
        yield Summary(
            day.date, day.complete, version, part, part_count, next(pairs, []), static_tags
        )
