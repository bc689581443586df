"""The lifecycle of each cow's heats: opening, updating and withdrawal."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from edge.common.types.times import DAY, HOUR
from edge.features.cow.anomaly.detector import extract_features
from edge.features.cow.classifier import HeatClassifier
from edge.features.cow.evidence import MIN_SIGN_SCORE, Evidence, EvidenceTiming, decode_signs
from edge.features.cow.types import Heat
from edge.features.herd.cycle import HEAT_SPAN_S
from edge.features.herd.events import FalseAlert, SeenHeat, SeenSign
from edge.features.herd.registry import Herd

# By this age a heat's features are stable, and there is still time to check the cow before
# insemination.
ANOMALY_CHECK_DELAY_S = 12 * HOUR
# Evidence after UPDATE_WINDOW_S does not update a heat. If it exceeds the heat's score by the
# margin, the first alert was premature, and a new heat opens with its own insemination window.
UPDATE_WINDOW_S = DAY
NEW_HEAT_SCORE_MARGIN = 1.0
# Some hours after the insemination window ends.
CLOSE_DELAY_S = 30 * HOUR
# Evidence belongs to an existing heat within these times of its onset and of its last evidence.
SAME_HEAT_WINDOW_S = 2 * DAY
MAX_EVIDENCE_GAP_S = DAY
# How long a sign that a person observed counts as evidence.
OBSERVATION_WINDOW_S = 12 * HOUR
CYCLE_DAYS = (18, 25)
HEAT_RETENTION_S = 180 * DAY


class HeatTracker:
    """Holds each cow's heats, and appends every new version of one to `changed`."""

    def __init__(
        self, herd: Herd, classifier: HeatClassifier, stored_heats: Iterable[Heat] = ()
    ) -> None:
        self._herd = herd
        self.classifier = classifier
        self._heats_by_animal: dict[str, dict[float, Heat]] = {}
        self._open_heats: dict[tuple[str, float], Heat] = {}
        self.changed: list[Heat] = []
        for heat in stored_heats:
            self.upsert_heat(heat)
        self.changed.clear()

    def __iter__(self) -> Iterator[Heat]:
        return (
            heat
            for heats_by_onset in self._heats_by_animal.values()
            for heat in heats_by_onset.values()
        )

    def list_open_heats(self) -> list[Heat]:
        return list(self._open_heats.values())

    def list_valid_heats(self, animal: str) -> list[Heat]:
        """Return the heats of `animal`, except those withdrawn or answered as false alerts."""
        rejection_times = [
            event.at for event in self._herd.get_events(animal) if isinstance(event, FalseAlert)
        ]
        return [
            heat
            for heat in self._heats_by_animal.get(animal, {}).values()
            if not heat.withdrawn
            and not any(
                0 <= rejection_time - heat.detected < HEAT_SPAN_S
                for rejection_time in rejection_times
            )
        ]

    def upsert_heat(self, heat: Heat) -> None:
        heats_by_onset = self._heats_by_animal.setdefault(heat.animal, {})
        heats_by_onset[heat.onset] = heat
        self.changed.append(heat)
        if not heat.closed:
            self._open_heats[heat.animal, heat.onset] = heat
            return
        self._open_heats.pop((heat.animal, heat.onset), None)
        for onset in [onset for onset in heats_by_onset if onset < heat.onset - HEAT_RETENTION_S]:
            del heats_by_onset[onset]

    def evaluate_cell(
        self, animal: str, timing: EvidenceTiming, evidence: Evidence, cell: tuple[int, int]
    ) -> None:
        """Open or update a heat from `cell`, which is a (row, column) in `evidence`."""
        end, detection_time, interval_hours = timing
        score, sensed = (
            self.classifier.get_score(evidence, cell),
            decode_signs(evidence.signs[cell]),
        )
        seen = self._get_seen_signs(animal, end - OBSERVATION_WINDOW_S, end)
        is_due = (
            self.classifier.is_borderline(score) and self._find_cycle_days(animal, end) is not None
        )
        if not self.classifier.is_heat(score, sensed, seen, is_due=is_due):
            return
        is_ahead = bool(evidence.ahead_of_group[cell])
        heat = previous = self._find_heat_at(animal, end)
        is_late = previous is not None and end > previous.onset + UPDATE_WINDOW_S
        if heat is None or (is_late and score >= heat.score + NEW_HEAT_SCORE_MARGIN):
            onset = _estimate_onset(timing, evidence, cell)
            heat = replace(
                self._create_heat(animal, onset, detection_time, end, seen),
                held=is_ahead and not seen,
                interval_hours=interval_hours,
            )
        if heat.held and not is_ahead:
            heat = replace(heat, held=False)
        if score >= MIN_SIGN_SCORE:
            heat = replace(heat, last_evidence_time=max(heat.last_evidence_time, end))
        is_updatable = not heat.closed and end <= heat.onset + UPDATE_WINDOW_S
        is_confirmed = previous is not None and previous.held and not heat.held
        if is_updatable and (score > heat.score or is_confirmed or not heat.changes):
            heat = replace(
                heat,
                updated=max(heat.updated, detection_time),
                score=score,
                changes=evidence.get_changes(*cell),
                sensed=sensed,
                ahead_of_group=is_ahead,
                unsettled=bool(evidence.is_unsettled[cell]),
            )
            # The anomaly features' bounds hold for the hourly windows only.
            if end <= heat.onset + ANOMALY_CHECK_DELAY_S and not timing.is_daily:
                heat = replace(heat, features=extract_features(heat.changes))
        if heat != previous:
            self.upsert_heat(heat)

    def apply_observation(self, observation: SeenSign | SeenHeat) -> None:
        """Open, update or withdraw a heat after `observation` was recorded or withdrawn."""
        animal, at = observation.animal, observation.at
        heat = self._find_heat_at(animal, at)
        if heat is None or heat.closed or at > heat.onset + UPDATE_WINDOW_S:
            self._open_observed_heat(observation)
            return
        seen = self._get_seen_signs(
            animal, heat.onset - OBSERVATION_WINDOW_S, heat.onset + UPDATE_WINDOW_S
        )
        if seen != heat.seen:
            is_due = heat.cycle_days is not None
            is_withdrawn = not self.classifier.is_heat(heat.score, heat.sensed, seen, is_due=is_due)
            heat = replace(heat, seen=seen, held=False, updated=max(heat.updated, at))
            self.upsert_heat(replace(heat, closed=is_withdrawn, withdrawn=is_withdrawn))

    def _open_observed_heat(self, observation: SeenSign | SeenHeat) -> None:
        animal, at = observation.animal, observation.at
        # Answering an alert with "seen" also records SeenHeat, possibly days after it closed.
        is_answer = isinstance(observation, SeenHeat) and any(
            0 <= at - heat.detected < HEAT_SPAN_S for heat in self.list_valid_heats(animal)
        )
        seen = self._get_seen_signs(animal, at - OBSERVATION_WINDOW_S, at)
        if not is_answer and self.classifier.is_heat(0, (), seen, is_due=False):
            self.upsert_heat(self._create_heat(animal, at, at, at, seen))

    def _create_heat(
        self,
        animal: str,
        onset: float,
        detection_time: float,
        last_evidence_time: float,
        seen: tuple[str, ...],
    ) -> Heat:
        return Heat(
            animal=animal,
            onset=onset,
            detected=detection_time,
            updated=detection_time,
            last_evidence_time=last_evidence_time,
            seen=seen,
            cycle_days=self._find_cycle_days(animal, last_evidence_time),
        )

    def _find_heat_at(self, animal: str, time: float) -> Heat | None:
        """Return the heat that evidence at `time` belongs to, if any."""
        matches = [
            heat
            for heat in self._heats_by_animal.get(animal, {}).values()
            if not heat.withdrawn
            and heat.onset - MAX_EVIDENCE_GAP_S <= time
            and time
            <= max(heat.onset + SAME_HEAT_WINDOW_S, heat.last_evidence_time + MAX_EVIDENCE_GAP_S)
        ]
        return max(matches, key=lambda heat: heat.onset, default=None)

    def _get_seen_signs(self, animal: str, start: float, end: float) -> tuple[str, ...]:
        signs = {
            event.sign if isinstance(event, SeenSign) else "standing"
            for event in self._herd.get_events(animal)
            if isinstance(event, (SeenSign, SeenHeat)) and start <= event.at <= end
        }
        return tuple(sorted(signs))

    def _find_cycle_days(self, animal: str, time: float) -> int | None:
        """Return the days since an earlier heat, if they are within CYCLE_DAYS."""
        earlier_onsets = [heat.onset for heat in self.list_valid_heats(animal)]
        if recorded := self._herd.get_cycle(animal, time - SAME_HEAT_WINDOW_S).last_heat:
            earlier_onsets.append(recorded)
        ages = ((time - onset) / DAY for onset in sorted(earlier_onsets, reverse=True))
        return next((int(age) for age in ages if CYCLE_DAYS[0] <= age < CYCLE_DAYS[1]), None)


def _estimate_onset(timing: EvidenceTiming, evidence: Evidence, cell: tuple[int, int]) -> float:
    if timing.is_daily:
        return timing.interval_midpoint
    return timing.end - (1 + evidence.estimate_hours_since_onset(*cell)) * HOUR
