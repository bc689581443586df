"""Decide which of a cow's reading times are confirmed, from that cow's other readings alone.

A watermark closes heats and prunes history, so it moves only to a confirmed time. No wall clock is
used: an offline box has none, and a recording has its own. An unconfirmed reading is still stored.
"""

from dataclasses import dataclass
from itertools import pairwise

from edge.common.types.times import DAY, HOUR
from edge.features.cow.types import AnimalWatermark

# A reading at most this many clock hours after the watermark is confirmed by it.
MAX_STEP_HOURS = 4
# Any other time needs a chain: readings in CHAIN_LENGTH different hours, each at most
# MAX_CHAIN_GAP_S from the next. The gap allows for daily totals with one day missing.
CHAIN_LENGTH = 3
MAX_CHAIN_GAP_S = 50 * HOUR
# A confirmed time further than this from the watermark, in either direction, starts a new run.
MAX_RUN_GAP_S = 3 * DAY
# Confirmed history at most this long before a cow's only run is counted as part of that run.
MAX_BACKFILL_S = 90 * DAY
_MAX_CANDIDATES = 64


@dataclass
class ReadingTimeline:
    """One cow's confirmed range of reading times. The fields are those of `AnimalWatermark`."""

    first: float
    last: float
    last_received: float
    run_start: float | None
    candidates: list[float]
    previous_run: tuple[float, float] | None

    @classmethod
    def from_watermark(cls, watermark: AnimalWatermark) -> "ReadingTimeline":
        first, last, last_received, run_start, candidates, previous_run = watermark
        return cls(first, last, last_received, run_start, list(candidates), previous_run)

    def to_watermark(self) -> AnimalWatermark:
        times = self.first, self.last, self.last_received, self.run_start
        return AnimalWatermark(*times, tuple(self.candidates), self.previous_run)

    def add_time(self, time: float, *, can_rewind: bool) -> list[float]:
        """Add a reading's time, and return the times that it confirms.

        With `can_rewind`, confirmed readings far behind `last` move it back, which recovers from a
        clock that was wrong for long enough to be confirmed.
        """
        if self.run_start is None:
            self.first = self.last = time
            return self._add_candidate(time, can_rewind)
        is_recent = time >= self.last - MAX_RUN_GAP_S
        is_in_range = _is_step(time, self.first) and _is_step(self.last, time)
        if is_in_range and (is_recent or not can_rewind):
            self.first = min(self.first, time)
            return self._advance_to([time])
        if self.previous_run and _is_continuation(self.previous_run, time):
            return self._confirm_times([time], can_rewind)
        return self._add_candidate(time, can_rewind)

    def _add_candidate(self, time: float, can_rewind: bool) -> list[float]:
        others = [other for other in self.candidates if other // HOUR != time // HOUR]
        self.candidates = [*others[1 - _MAX_CANDIDATES :], time]
        ordered = sorted(self.candidates)
        index = ordered.index(time)
        for start in range(max(index + 1 - CHAIN_LENGTH, 0), index + 1):
            chain = ordered[start : start + CHAIN_LENGTH]
            if len(chain) < CHAIN_LENGTH or any(
                later - earlier > MAX_CHAIN_GAP_S for earlier, later in pairwise(chain)
            ):
                continue
            # A sensor with long intervals needs its latest times to confirm its next one.
            is_sparse = not all(_is_step(*pair) for pair in pairwise(chain))
            consumed = chain[:1] if is_sparse else chain
            self.candidates = [other for other in self.candidates if other not in consumed]
            if self.run_start is not None and chain[-2] == self.last:
                return self._advance_to([time])
            return self._confirm_times(chain, can_rewind)
        return []

    def _confirm_times(self, times: list[float], can_rewind: bool) -> list[float]:
        start, end = times[0], times[-1]
        if self.run_start is None:
            self.first = self.last = self.run_start = start
        is_far_behind = end < self.last - MAX_RUN_GAP_S
        if start > self.last + MAX_RUN_GAP_S or (is_far_behind and can_rewind):
            resumed_run, self.previous_run = self.previous_run, (self.run_start, self.last)
            is_resumed = resumed_run and abs(start - resumed_run[1]) <= MAX_RUN_GAP_S
            self.run_start = resumed_run[0] if resumed_run and is_resumed else start
            self.last = start
        elif self.run_start - MAX_BACKFILL_S <= start < self.first:
            self.run_start = start
        self.first = min(self.first, start)
        return self._advance_to(times)

    def _advance_to(self, times: list[float]) -> list[float]:
        """Advance `last` to `times`, and on through the candidates that then follow it closely."""
        previous_day, self.last = self.last // DAY, max(self.last, times[-1])
        for candidate in sorted(self.candidates):
            if candidate > self.last and _is_step(self.last, candidate):
                self.candidates.remove(candidate)
                self.last = candidate
                times = [*times, candidate]
        if self.last // DAY != previous_day:
            self.candidates = [
                candidate
                for candidate in self.candidates
                if abs(candidate - self.last) <= MAX_RUN_GAP_S
            ]
        return times


def compute_elapsed_s(watermark: AnimalWatermark, since: float) -> float:
    """Return how far the readings have advanced past `since`.

    A jump between runs adds nothing, and neither does a backlog of earlier readings.
    """
    _, last, _, run_start, _, previous_run = watermark
    if run_start is None:
        return 0
    if previous_run is None or run_start <= since <= last + MAX_RUN_GAP_S:
        return last - since
    previous_start, previous_end = previous_run
    previous_s = previous_end - since if previous_start <= since <= previous_end else 0
    is_backlog = 0 < since - last <= MAX_BACKFILL_S
    return previous_s if is_backlog else previous_s + last - run_start


def get_sparse_interval_s(watermark: AnimalWatermark) -> float:
    """Return the time between the last two readings if it is more than a step, or else 0."""
    if len(watermark.candidates) < 2 or watermark.candidates[-1] != watermark.last:
        return 0
    previous = watermark.candidates[-2]
    return 0 if _is_step(previous, watermark.last) else min(watermark.last - previous, DAY)


def _is_step(earlier: float, later: float) -> bool:
    """Return whether `later` is at most MAX_STEP_HOURS after `earlier`, or is before it."""
    return later // HOUR - earlier // HOUR <= MAX_STEP_HOURS


def _is_continuation(run: tuple[float, float], time: float) -> bool:
    return time > run[1] and _is_step(run[1], time)
