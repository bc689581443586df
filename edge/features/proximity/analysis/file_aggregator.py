"""Feeds the accumulator from files, whose fixes may be in any order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from edge.adapters.tables.formats.chunks import read_chunks_ahead
from edge.adapters.tables.spill_buffer import SpillBuffer
from edge.features.proximity.aggregation.accumulator import (
    ContactAccumulator,
    ProximityContext,
    get_quarter_end,
)
from edge.features.proximity.aggregation.totals import build_contacts
from edge.features.proximity.positions.sampling import Samples
from edge.features.proximity.positions.types import Fixes, join_fixes
from edge.features.proximity.types import Contacts


class FileAggregator:
    """Consumes all `chunks` on construction, and holds their daily totals."""

    def __init__(self, chunks: Iterable[Fixes], context: ProximityContext) -> None:
        self._context, self._accumulator = context, ContactAccumulator()
        self.fix_count, self.impossible_count, last_fix_time = 0, 0, 0.0
        quarters = _QuarterBuffer()
        for chunk in chunks:
            possible = context.floor_plan.is_possible(chunk)
            fixes = chunk if possible.all() else chunk.select_rows(possible)
            self.fix_count += len(chunk)
            self.impossible_count += len(chunk) - len(fixes)
            last_fix_time = fixes.time.max(initial=last_fix_time)
            for quarter, downsampled in self._accumulator.reduce_fixes(fixes, context):
                quarters.add_fixes(quarter, downsampled)
        for samples in read_chunks_ahead(self._iter_samples(quarters, last_fix_time)):
            self._accumulator.add_samples(samples, context)

    def _iter_samples(self, quarters: "_QuarterBuffer", last_fix_time: float) -> Iterator[Samples]:
        for quarter, fixes in quarters:
            self._accumulator.unsampled[quarter] = fixes
            through = min(last_fix_time, get_quarter_end(quarter))
            yield from self._accumulator.iter_samples(through, self._context)
        yield from self._accumulator.iter_samples(last_fix_time, self._context)

    def build_contact_days(self, *, with_static: bool = False) -> list[Contacts]:
        span_m, resolve_tag = self._context.settings.static_span_m, self._context.resolve_tag
        return [
            build_contacts(totals, span_m, resolve_tag, complete=True, with_static=with_static)
            for _, totals in sorted(self._accumulator.days.items())
        ]


class _QuarterBuffer:
    """Groups fixes by quarter hour, and spills them to disk.

    No quarter is complete until the last file ends, and weeks of fixes would not fit in memory.
    """

    def __init__(self) -> None:
        self._columns = SpillBuffer()
        self._names: dict[int, list[list[str]]] = defaultdict(list)

    def add_fixes(self, quarter: int, fixes: Fixes) -> None:
        self._columns.add_array(quarter, np.stack([fixes.tag, fixes.time, fixes.x, fixes.y]))
        self._names[quarter].append(fixes.names)

    def __iter__(self) -> Iterator[tuple[int, Fixes]]:
        for quarter, arrays in zip(sorted(self._names), self._columns, strict=True):
            parts = zip(self._names[quarter], arrays, strict=True)
            chunks = [
                Fixes(names, tag.astype(np.int32), *columns) for names, (tag, *columns) in parts
            ]
            yield quarter, join_fixes(chunks)
