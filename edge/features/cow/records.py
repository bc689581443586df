"""The herd records that affect detection, as arrays with one row per cow and a column per time."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from edge.common.config.schema import Config
from edge.common.types.arrays import BoolArray, FloatArray, IntArray
from edge.common.types.times import DAY, HOUR
from edge.features.cow.bins import BinCache
from edge.features.herd.cycle import OUTCOME_DELAY_S
from edge.features.herd.events import Event, Insemination, PenMove
from edge.features.herd.registry import Herd
from edge.features.herd.stages import CALVING_WINDOW_S, compute_due_time

# A moved cow is restless for about a day, and a move may be recorded with only its date.
MOVE_EFFECT_S = 2 * DAY
# From the first treatment of a synchronisation protocol to the last heat that it induces.
SYNCHRONISATION_EFFECT_S = 14 * DAY
# Calving itself disturbs every measure in the windows that end within this time after it.
CALVING_EFFECT_S = 36 * HOUR

# Group id, cohort id, the times of the move, synchronisation, calving and due date, and the flags
# for in calf and sow.
_NO_RECORDS = (0, 0, -inf, -inf, -inf, -inf, 0, 0)


@dataclass(frozen=True)
class RecordedState:
    """What the records say about each cow at each time."""

    # Cows with no recorded group share id 0. Cows that were just moved together have their own id.
    group_ids: IntArray
    is_moved: BoolArray
    is_synchronised: BoolArray
    is_fresh: BoolArray
    has_just_calved: BoolArray
    is_near_calving: BoolArray
    is_in_calf: BoolArray
    is_sow: BoolArray


class RecordIndex:
    """Caches each cow's recorded facts for the time span in which they are constant."""

    def __init__(self, bins: BinCache, herd: Herd, config: Config) -> None:
        self.herd = herd
        self._bins = bins
        self._config = config
        self._id_by_group: dict[tuple[str | None, float | None], int] = {(None, None): 0}
        self._cache_key = (-1, 0)
        self._events: list[Sequence[Event]] = []
        self._facts = np.empty((0, len(_NO_RECORDS)))
        self._valid_spans = np.empty((0, 2))

    def get_group_name(self, group_id: int) -> str | None:
        return list(self._id_by_group)[group_id][0]

    def compute_state(self, times: FloatArray) -> RecordedState:
        """Return the state at each of the ascending `times`, from the events up to that time."""
        self._invalidate_changed_rows()
        self._refresh_rows(times[0])
        facts = np.repeat(self._facts.T[:, :, None], len(times), axis=2)
        if (self._valid_spans[:, 1] <= times[-1]).any():
            for column, time in enumerate(times):
                self._refresh_rows(time)
                facts[:, :, column] = self._facts.T
        group_ids, cohort_ids, moved, synchronised, calved, due, is_in_calf, is_sow = facts
        is_moved = times - moved <= MOVE_EFFECT_S
        return RecordedState(
            group_ids=np.where(is_moved, cohort_ids, group_ids).astype(np.int64),
            is_moved=is_moved,
            is_synchronised=times - synchronised <= SYNCHRONISATION_EFFECT_S,
            is_fresh=times - calved < self._config.herd.fresh_days * DAY,
            has_just_calved=times - calved <= CALVING_EFFECT_S,
            is_near_calving=(times - due >= CALVING_WINDOW_S[0])
            & (times - due <= CALVING_WINDOW_S[1]),
            is_in_calf=is_in_calf > 0,
            is_sow=is_sow > 0,
        )

    def _invalidate_changed_rows(self) -> None:
        animals = self._bins.animals
        if self._cache_key == (self.herd.revision, len(animals)):
            return
        self._cache_key = (self.herd.revision, len(animals))
        added_count = self._bins.row_capacity - len(self._events)
        self._events += [()] * added_count
        self._facts = np.vstack([self._facts, np.tile(_NO_RECORDS, (added_count, 1))])
        self._valid_spans = np.vstack([self._valid_spans, np.tile((-inf, inf), (added_count, 1))])
        for row, animal in enumerate(animals):
            # `Herd` replaces an animal's tuple of events on each change.
            if (events := self.herd.get_events(animal)) is not self._events[row]:
                self._events[row], self._valid_spans[row] = events, (inf, -inf)

    def _refresh_rows(self, time: float) -> None:
        starts, ends = self._valid_spans.T
        for row in np.flatnonzero((time < starts) | (time >= ends)).tolist():
            events = self._events[row]
            change_times = [event.at for event in events] + [
                event.at + OUTCOME_DELAY_S for event in events if isinstance(event, Insemination)
            ]
            self._valid_spans[row] = (
                max((at for at in change_times if at <= time), default=-inf),
                min((at for at in change_times if at > time), default=inf),
            )
            self._facts[row] = self._compute_facts(self._bins.animals[row], time)

    def _compute_facts(self, animal: str, time: float) -> tuple[float, ...]:
        cycle = self.herd.get_cycle(animal, time)
        move = self.herd.find_latest_event(animal, PenMove, time)
        due_time = compute_due_time(cycle, self._config.herd, self._config.timezone)
        times = (move.at if move else None, cycle.synchronised, cycle.gave_birth, due_time)
        return (
            self._get_group_id(cycle.group, None),
            self._get_group_id(cycle.group, move.at // DAY if move else None),
            *(-inf if at is None else at for at in times),
            cycle.pregnant,
            cycle.species == "sow",
        )

    def _get_group_id(self, group: str | None, move_day: float | None) -> int:
        return self._id_by_group.setdefault((group, move_day), len(self._id_by_group))
