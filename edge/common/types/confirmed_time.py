"""An event-time watermark that wrong timestamps cannot move, and that recovers if they did.

Pruning, closing and lateness must be measured against a `ConfirmedTime`, never against the
maximum timestamp or the wall clock: either may be wrong by years.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from edge.common.types.times import DAY, HOUR

# A source votes for a time once it has sent this many distinct out-of-step timestamps.
_TIMESTAMPS_PER_VOTE = 3
# A vote whose timestamps span this long needs only one other source, and no majority.
_SUSTAINED_S = DAY
# A time is plausible if the wall clock is this close. It allows for a wrong time zone.
_WALL_CLOCK_TOLERANCE_S = 14 * HOUR


class Tolerances(NamedTuple):
    # A timestamp this close to the confirmed time is in step, and needs no confirmation.
    step_s: float
    # Readings this far behind are still valid, so a smaller jump forward loses none.
    window_s: float


class _Vote(Struct, array_like=True):
    """One source's out-of-step timestamps: the first, and the largest few in ascending order."""

    first: float
    latest: list[float]

    def add_timestamp(self, time: float, window_s: float) -> None:
        """Add `time`, and discard the earlier timestamps that it shows to be far ahead."""
        plausible = {earlier for earlier in self.latest if earlier <= time + max(window_s, DAY)}
        self.latest = sorted(plausible | {time})[-_TIMESTAMPS_PER_VOTE:]
        self.first = min(self.first, time)


class ConfirmedTime(Struct, omit_defaults=True):
    """The newest time that the readings of one stream confirm, or 0 before there is one.

    | The timestamps are | They move `time` when they come from |
    |---|---|
    | at most `step_s` ahead | any reading |
    | at most `window_s` ahead | two sources, three times each |
    | further ahead | most sources, three times each, with none in step in between |
    | over `window_s` behind | the same, if they correct a jump or agree with the wall clock |
    | anywhere | two sources for a day, while `time` stands still |

    A stream with one source needs only that source.
    """

    time: float = 0
    # The values of `time` before and after its last jump of over a day.
    last_jump: tuple[float, float] | None = None
    ahead: dict[str, _Vote] = {}
    behind: dict[str, _Vote] = {}

    def get_retention_time(self) -> float:
        """Return the time from which to measure retention. It follows a jump only after a day."""
        is_provisional = self.last_jump and self.time - self.last_jump[1] < _SUSTAINED_S
        return self.last_jump[0] if self.last_jump and is_provisional else self.time

    def observe_timestamps(
        self,
        timestamps: Iterable[tuple[float, str]],
        tolerances: Tolerances,
        now: float,
        source_count: int = 1,
    ) -> None:
        """Update `time` from (timestamp, source) pairs in arrival order.

        `source_count` is the number of sources that normally report, and `now` is the wall clock,
        which need not be right.
        """
        step_s, window_s = tolerances
        initial_time = self.time
        for time, source in timestamps:
            offset_s = time - self.time
            if offset_s > step_s:
                self.ahead.setdefault(source, _Vote(time, [])).add_timestamp(time, window_s)
            elif offset_s >= -step_s:
                if offset_s > 0:
                    self.time = time
                if source in self.ahead or source in self.behind:
                    self._discard_outliers([source], window_s)
            elif offset_s < -window_s:
                self.behind.setdefault(source, _Vote(time, [])).add_timestamp(time, window_s)

        if self.time // HOUR != initial_time // HOUR:
            self._discard_outliers([*self.ahead, *self.behind], window_s)
        if self.behind:
            self._jump_backward(now, source_count)
        if self.ahead:
            self._jump_forward(window_s, source_count)
            self._absorb_votes_in_step(step_s)

    def _jump_forward(self, window_s: float, source_count: int) -> None:
        votes, limit = self.ahead.values(), self.time + window_s
        far_time = max(
            _find_agreed_time(votes, source_count // 2 + 1),
            _find_sustained_time(votes, source_count),
        )
        if far_time > limit:
            if self.time and far_time > self.time + _SUSTAINED_S:
                self.last_jump = self.get_retention_time(), far_time
            self.time, self.behind = far_time, {}
        else:
            near_votes = [vote for vote in votes if vote.latest[0] <= limit]
            near_time = _find_agreed_time(near_votes, min(2, source_count))
            self.time = max(self.time, near_time)

    def _jump_backward(self, now: float, source_count: int) -> None:
        votes = self.behind.values()
        time = _find_agreed_time(votes, source_count // 2 + 1)
        is_correction = self.last_jump is not None and time > self.last_jump[0]
        # A backlog also has old timestamps, so `time` is corrected only if it is in the future.
        if not (self.time > now and (is_correction or abs(time - now) <= _WALL_CLOCK_TOLERANCE_S)):
            time = _find_sustained_time(votes, source_count)
        if time > -math.inf:
            self.ahead, self.behind = self.behind, {}
            self.last_jump, self.time = None, time

    def _absorb_votes_in_step(self, step_s: float) -> None:
        """Advance over the timestamps that are now in step, and delete those that are reached."""
        for time in sorted(time for vote in self.ahead.values() for time in vote.latest):
            if self.time < time <= self.time + step_s:
                self.time = time
        self._retain_timestamps(list(self.ahead), math.inf)

    def _discard_outliers(self, sources: list[str], window_s: float) -> None:
        for source in sources:
            self.behind.pop(source, None)
        self._retain_timestamps(sources, self.time + window_s)

    def _retain_timestamps(self, sources: list[str], max_time: float) -> None:
        for source in sources:
            if vote := self.ahead.get(source):
                vote.latest = [time for time in vote.latest if self.time < time <= max_time]
                if not vote.latest:
                    del self.ahead[source]


def _find_agreed_time(votes: Iterable[_Vote], quorum: int) -> float:
    """Return the latest time that `quorum` complete votes have reached, or -inf."""
    times = sorted(vote.latest[0] for vote in votes if len(vote.latest) == _TIMESTAMPS_PER_VOTE)
    return times[-quorum] if len(times) >= quorum > 0 else -math.inf


def _find_sustained_time(votes: Iterable[_Vote], source_count: int) -> float:
    sustained = (vote for vote in votes if vote.latest[0] - vote.first >= _SUSTAINED_S)
    return _find_agreed_time(sustained, min(2, source_count))
