"""The lifecycle of illness and calving episodes: opening, updating and closing."""

from collections.abc import Iterable, Mapping
from math import inf

import numpy as np
from msgspec.structs import replace

from edge.common.config.cow import DEFAULT_WATCH_SCORE
from edge.common.types.alerts import COW_CALVING, COW_ILLNESS
from edge.common.types.arrays import IntArray
from edge.common.types.times import DAY, HOUR
from edge.features.cow import nan_stats
from edge.features.cow.bins import BinCache
from edge.features.cow.daily.evidence import DailyEvidence
from edge.features.cow.daily.schedule import CHECK_PERIOD_HOURS, QUORUM_TIMEOUT_HOURS
from edge.features.cow.evidence import MIN_SIGN_SCORE, Evidence, create_change
from edge.features.cow.health import scores
from edge.features.cow.measures import MEASURES
from edge.features.cow.records import RecordIndex
from edge.features.cow.score_models import ScoreModels
from edge.features.cow.time_confirmation import MAX_BACKFILL_S, MAX_RUN_GAP_S, compute_elapsed_s
from edge.features.cow.types import AnimalWatermark, HealthEpisode, MeasureChange
from edge.features.cow.watermarks import WatermarkTable

# The subject of an episode in the cows that have no recorded group.
WHOLE_HERD = "herd"
# A 24-hour mean at or above this is a fever, for a vaginal sensor and for a rumen bolus.
FEVER_C = 40.0
# Multipliers of the illness score. Most disease occurs in fresh cows, but calving itself lowers
# rumination.
FRESH_COW_FACTOR = 1.25
JUST_CALVED_FACTOR = 0.5
# Evidence within this time of an episode's evidence belongs to that episode.
MAX_EVIDENCE_GAP_S = 2 * DAY
# By then every window that could extend the episode has been evaluated.
CLOSE_DELAY_S = MAX_EVIDENCE_GAP_S + (QUORUM_TIMEOUT_HOURS + 1) * HOUR
# A reason is listed from this z-score.
MIN_REASON_SCORE = 1.5

_Key = tuple[str, str, bool]


class HealthTracker:
    """Holds each subject's latest episodes, and appends every new version to `changed`."""

    def __init__(
        self,
        bins: BinCache,
        watermarks: WatermarkTable,
        records: RecordIndex,
        models: ScoreModels,
        stored_episodes: Iterable[HealthEpisode] = (),
    ) -> None:
        self._bins = bins
        self._watermarks = watermarks
        self._records = records
        self._models = models
        self._latest: dict[_Key, HealthEpisode] = {}
        self._open: dict[_Key, HealthEpisode] = {}
        self.changed: list[HealthEpisode] = []
        for episode in stored_episodes:
            self._upsert_episode(episode)
        self.changed.clear()

    def evaluate_rows(self, daily: DailyEvidence, rows: IntArray) -> None:
        """Open or update the episodes of the cows in `rows`, and of their groups."""
        evidence, records = daily.evidence, daily.evidence.records
        rows = rows[~records.is_sow[rows, 0]]
        illness = scores.compute_illness_score(
            self._models.illness, evidence.sign_scores, evidence.score * evidence.can_be_heat
        )
        illness *= np.where(
            records.has_just_calved,
            JUST_CALVED_FACTOR,
            np.where(records.is_fresh, FRESH_COW_FACTOR, 1),
        )
        if records.is_near_calving.any():
            calving = scores.compute_calving_score(self._models.calving, evidence.sign_scores)
            calving *= records.is_near_calving
            illness[calving >= DEFAULT_WATCH_SCORE] = 0
            for row in rows[calving[rows, 0] >= MIN_SIGN_SCORE].tolist():
                self._evaluate_cow(COW_CALVING, daily, row, calving[row, 0])
        group_illness = scores.compute_group_illness_score(
            evidence.group_scores or {"activity": np.zeros_like(illness)}
        )
        # A whole group's fever is the group's alert.
        has_fever = (daily.temperature_c >= FEVER_C) & (group_illness < DEFAULT_WATCH_SCORE)
        illness = np.maximum(illness, DEFAULT_WATCH_SCORE * has_fever).round(1)
        for row in rows[illness[rows, 0] >= MIN_SIGN_SCORE].tolist():
            self._evaluate_cow(COW_ILLNESS, daily, row, illness[row, 0])
        # A fall is expected in a group that was just moved.
        rows = rows[(group_illness[rows, 0] >= MIN_SIGN_SCORE) & ~records.is_moved[rows, 0]]
        _, first_indices = np.unique(records.group_ids[rows, 0], return_index=True)
        for row in rows[first_indices].tolist():
            self._evaluate_group(daily, row, group_illness[row, 0])

    def close_episodes(self) -> None:
        """Close the episodes whose evidence has ended, or whose cow has left or calved."""
        if not self._open:
            return
        herd_watermark = self._watermarks.get_herd_watermark()
        for episode in list(self._open.values()):
            since, delay_s = episode.last_evidence_time, float(CLOSE_DELAY_S)
            watermark = self._select_watermark(episode, herd_watermark)
            if not episode.is_group and self._has_left(episode.subject, max(since, watermark.last)):
                delay_s = -inf
            elif episode.kind == COW_CALVING:
                calved = self._records.herd.get_cycle(episode.subject, watermark.last).gave_birth
                if calved is not None and calved > episode.onset - MAX_EVIDENCE_GAP_S:
                    delay_s = min(delay_s, calved - since)
            if compute_elapsed_s(watermark, since) >= delay_s:
                updated = max(episode.updated, since + delay_s)
                self._upsert_episode(replace(episode, closed=True, updated=updated))

    def _has_left(self, animal: str, at: float) -> bool:
        return self._records.herd.get_cycle(animal, at).left

    def _select_watermark(
        self, episode: HealthEpisode, herd_watermark: AnimalWatermark
    ) -> AnimalWatermark:
        """Return the herd's watermark, or the cow's if `episode` is dated by her own clock."""
        if episode.is_group or episode.detected <= herd_watermark.last + MAX_RUN_GAP_S:
            return herd_watermark
        return self._watermarks.find_watermark(episode.subject) or herd_watermark

    def _is_ahead_of_readings(self, episode: HealthEpisode) -> bool:
        """Return whether `episode` is dated by a wrong clock that has since been corrected."""
        watermark = self._select_watermark(episode, self._watermarks.get_herd_watermark())
        return episode.detected > watermark.last + MAX_BACKFILL_S

    def _evaluate_cow(self, kind: str, daily: DailyEvidence, row: int, score: float) -> None:
        key = (kind, self._bins.animals[row], False)
        is_detected = score >= DEFAULT_WATCH_SCORE or key in self._open
        if not is_detected or self._has_left(key[1], daily.get_timing(row).end):
            return
        evidence, temperature_c = daily.evidence, float(daily.temperature_c[row, 0])
        directions = scores.CALVING_SIGNS
        if kind == COW_ILLNESS:
            directions = scores.ILLNESS_SIGNS | {"lying": -1}
        sign_scores = {sign: values[row, 0] for sign, values in evidence.sign_scores.items()}
        self._apply_evidence(
            replace(
                _create_episode(key, daily, row, score),
                changes=_select_reasons(evidence.get_changes(row, 0), sign_scores, directions),
                fever_c=round(temperature_c, 1) if temperature_c >= FEVER_C else None,
                is_fresh=bool(evidence.records.is_fresh[row, 0]),
            )
        )

    def _evaluate_group(self, daily: DailyEvidence, row: int, score: float) -> None:
        """Evaluate the group of the cow in `row`."""
        evidence = daily.evidence
        group_id = int(evidence.records.group_ids[row, 0])
        key = (COW_ILLNESS, self._records.get_group_name(group_id) or WHOLE_HERD, True)
        sign_scores = {
            MEASURES[name].sign: values[row, 0] for name, values in evidence.group_scores.items()
        }
        changes = _compute_group_changes(evidence, group_id)
        self._apply_evidence(
            replace(
                _create_episode(key, daily, row, score),
                changes=_select_reasons(changes, sign_scores, scores.ILLNESS_SIGNS),
            )
        )

    def _apply_evidence(self, new: HealthEpisode) -> None:
        """Merge `new` into its subject's latest episode, or open it."""
        latest = self._latest.get(_get_key(new))
        if (
            latest is None
            or new.updated > latest.last_evidence_time + MAX_EVIDENCE_GAP_S
            or (new.updated < latest.detected and self._is_ahead_of_readings(latest))
        ):
            if new.score >= DEFAULT_WATCH_SCORE:
                self._upsert_episode(new)
        elif not latest.closed and new.updated >= latest.detected:
            merged = latest
            if new.score > latest.score:
                merged = replace(new, onset=latest.onset, detected=latest.detected)
            merged = replace(
                merged,
                updated=max(merged.updated, latest.updated),
                last_evidence_time=max(latest.last_evidence_time, new.last_evidence_time),
            )
            if merged != latest:
                self._upsert_episode(merged)

    def _upsert_episode(self, episode: HealthEpisode) -> None:
        key = _get_key(episode)
        previous = self._open.pop(key, None)
        if previous and previous.onset != episode.onset:
            self.changed.append(replace(previous, closed=True))
        self._latest[key] = episode
        if not episode.closed:
            self._open[key] = episode
        self.changed.append(episode)


def _get_key(episode: HealthEpisode) -> _Key:
    return episode.kind, episode.subject, episode.is_group


def _create_episode(key: _Key, daily: DailyEvidence, row: int, score: float) -> HealthEpisode:
    kind, subject, is_group = key
    timing = daily.get_timing(row)
    return HealthEpisode(
        kind=kind,
        subject=subject,
        is_group=is_group,
        onset=timing.interval_midpoint
        if timing.is_daily
        else timing.end - CHECK_PERIOD_HOURS * HOUR,
        detected=timing.end,
        updated=timing.end,
        last_evidence_time=timing.end,
        score=float(score),
        changes=(),
    )


def _select_reasons(
    changes: Iterable[MeasureChange],
    sign_scores: Mapping[str, float],
    directions: Mapping[str, int],
) -> tuple[MeasureChange, ...]:
    """Return the changes that go in their sign's direction: the clear ones, else the strongest."""
    scored = []
    for change in changes:
        measure = MEASURES[change.measure]
        direction = directions.get(measure.sign, 0)
        if direction * measure.direction * change.amount > 0:
            scored.append((direction * sign_scores[measure.sign], change))
    min_score = min(MIN_REASON_SCORE, max((score for score, _ in scored), default=0))
    return tuple(change for score, change in scored if score >= min_score)


def _compute_group_changes(evidence: Evidence, group_id: int) -> list[MeasureChange]:
    is_member = evidence.records.group_ids == group_id
    medians = {
        name: [
            float(nan_stats.compute_median(values[is_member])[0])
            for values in (deviation.relative_change, deviation.amount)
        ]
        for name, deviation in evidence.deviations.items()
    }
    return [
        create_change(name, relative_change, amount)
        for name, (relative_change, amount) in medians.items()
        if not np.isnan(amount)
    ]
