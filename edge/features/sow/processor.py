"""Processor that turns frame results into stored sizes, heat forecasts and swelling alerts."""

import math

from edge.common.config.calibration import load_initial_references
from edge.common.config.camera_list import load_cameras
from edge.common.types.alerts import SOW_SWELLING, Finding
from edge.common.types.camera import (
    CameraListChange,
    CaptureFailure,
    FrameResult,
    MissedFrames,
    Range,
    StallObservation,
)
from edge.common.types.readings import Batch
from edge.common.types.times import DAY, HOUR
from edge.engine.processor import Processor
from edge.features.herd.context import HerdContext
from edge.features.sow import store
from edge.features.sow.camera_monitor import CameraMonitor
from edge.features.sow.detection.knn import SwellingClassifier, derive_heat_label
from edge.features.sow.detection.range_sensor import RangeBuffer
from edge.features.sow.detection.size_bins import BIN_S, SIZE_HISTORY_S
from edge.features.sow.detection.stall_tracker import APPEARANCE_HISTORY_S, StallTracker
from edge.features.sow.frame_sequencer import FrameSequencer
from edge.features.sow.store import (
    StoredImage,
    add_alert_images,
    add_image,
    find_latest_image,
    load_alert_images,
    prune_images,
)
from edge.features.sow.types import SizeIncrease, StallOccupancy, SwellingEpisode


class SowProcessor(Processor):
    """Routes each stall observation to its StallTracker, and persists the results."""

    context: HerdContext

    def __init__(self, context: HerdContext) -> None:
        super().__init__(context)
        self._cached_classifier: tuple[int, SwellingClassifier] | None = None
        self._load_cameras()

    def _load_cameras(self) -> None:
        """Restore the trackers of the current cameras' stalls, and end all other occupancies."""
        context = self.context
        self._cameras = load_cameras(context.config)
        cameras = self._cameras.values()
        self._camera_monitor = CameraMonitor(context, self._cameras)
        self._range_buffer = RangeBuffer(
            s for c in cameras if c.distance == "range" for s in c.boxes
        )
        self._trackers: dict[str, StallTracker] = {}
        configured_stalls = {stall for camera in cameras for stall in camera.boxes}
        for stall, occupancy in store.load_occupancies(context.db).items():
            if stall in configured_stalls:
                self._restore_tracker(stall, occupancy)
            else:
                self._close_episode_alert(occupancy.episode, occupancy.time)
                store.delete_occupancy(context.db, stall)
        self._unconfigured_stalls = store.load_recorded_stalls(context.db) - configured_stalls
        self._sequencers = {
            camera.name: FrameSequencer(context, camera, self._get_occupancies(camera.name))
            for camera in cameras
        }

    def process_batch(self, batch: Batch) -> None:
        if batch.get_readings(CameraListChange):
            self._load_cameras()
        for reading in batch.get_readings(Range):
            if not self._range_buffer.add_reading(reading):
                message = f"Stall {reading.stall} is on no camera with `distance: range`."
                self.context.counters.count_dropped(Range.kind, "unwanted", example=message)
        # Results that were in flight when their camera or stall was removed are ignored.
        for frame_result in batch.get_readings(FrameResult):
            if frame_result.camera in self._cameras:
                self._process_frame(frame_result)
        for failure in batch.get_readings(CaptureFailure):
            if failure.camera in self._cameras:
                self._camera_monitor.record_failure(failure)
        for missed_frames in batch.get_readings(MissedFrames):
            if missed_frames.camera in self._cameras:
                self._camera_monitor.record_missed_frames(missed_frames)

    def run_maintenance(self) -> None:
        # Retention is measured in frame time, or in wall-clock time for an unconfigured stall.
        times = dict.fromkeys(self._unconfigured_stalls, self.context.now())
        for name, camera in self._cameras.items():
            times |= dict.fromkeys(camera.boxes, self._sequencers[name].get_retention_time())
        for stall, now in times.items():
            cutoff_time = now - self.context.config.sows.keep_days * DAY
            store.prune_stall(self.context.db, stall, cutoff_time)
            store.prune_rump_descriptors(self.context.db, stall, now - APPEARANCE_HISTORY_S)
            prune_images(self.context.db, stall, now, cutoff_time)
        store.prune_size_increases(self.context.db)

    def get_status(self) -> dict[str, object]:
        cameras = self._camera_monitor.get_status()
        for camera in self._cameras.values():
            trackers = (self._trackers[stall] for stall in camera.boxes if stall in self._trackers)
            cameras[camera.name]["stalls"] = {
                forecast.stall: {
                    "animal": forecast.animal,
                    "state": self._camera_monitor.get_stall_state(camera.name, forecast.state),
                }
                for tracker in trackers
                if (forecast := tracker.occupancy.outlook)
            }
            if time := self._camera_monitor.get_backlog_time(camera.name):
                cameras[camera.name]["stalls"] = {
                    stall: {
                        "animal": self.context.herd.resolve_stall(stall, time),
                        "state": "not_seen",
                    }
                    for stall in camera.boxes
                }
        return {"cameras": cameras} if cameras else {}

    def _get_occupancies(self, camera_name: str) -> dict[str, StallOccupancy]:
        stalls = self._cameras[camera_name].boxes
        return {s: self._trackers[s].occupancy for s in stalls if s in self._trackers}

    def _process_frame(self, frame_result: FrameResult) -> None:
        camera_name = frame_result.camera
        self._camera_monitor.record_frame(frame_result, self._screen_observations(frame_result))
        # A tracker accepts no earlier frame, so it must not see one that will be read again.
        if frame_result.backlog or not frame_result.observations:
            return
        store.add_motion(self.context.db, frame_result.time, frame_result.motion)
        occupancies = self._get_occupancies(camera_name)
        frames, rewound = self._sequencers[camera_name].add_frame(frame_result, occupancies)
        for stall, occupancy in rewound.items():
            if occupancy.episode != occupancies[stall].episode:
                self._close_episode_alert(occupancies[stall].episode, frame_result.time)
            self._restore_tracker(stall, occupancy)
        for frame in frames:
            for observation in self._screen_observations(frame):
                self._process_observation(frame, observation)

    def _restore_tracker(self, stall: str, occupancy: StallOccupancy) -> StallTracker:
        """Create the stall's tracker and replay its stored history into it."""
        context = self.context
        tracker = StallTracker(stall, occupancy, context.config, context.herd, self._is_swollen)
        since = max(occupancy.since, occupancy.time - SIZE_HISTORY_S - DAY)
        # Later rows exist only if a frame had a wrong time.
        until = math.nextafter(occupancy.time, math.inf)
        for time, sizes in store.load_sizes(context.db, stall, since, until):
            tracker.add_sizes(time, sizes)
        since = max(occupancy.since, occupancy.time - APPEARANCE_HISTORY_S)
        for time, descriptor in store.load_rump_descriptors(context.db, stall, since):
            if time < until:
                tracker.add_rump_descriptor(time, descriptor)
        for hour, standing, frame_count in store.load_posture_counts(context.db, stall, since):
            if hour * HOUR < until:
                tracker.count_posture(hour, standing, frame_count)
        self._trackers[stall] = tracker
        return tracker

    def _screen_observations(self, frame_result: FrameResult) -> list[StallObservation]:
        stalls = self._cameras[frame_result.camera].boxes
        observations = (each for each in frame_result.observations if each.stall in stalls)
        return [self._screen_observation(frame_result, each) for each in observations]

    def _screen_observation(
        self, frame_result: FrameResult, observation: StallObservation
    ) -> StallObservation:
        """Apply the range sensor's distance, and reject sizes that indicate sitting."""
        observation = self._range_buffer.apply_range(frame_result.time, observation)
        tracker = self._trackers.get(observation.stall)
        if tracker and tracker.occupancy.setup == frame_result.setup:
            return tracker.screen_observation(frame_result.time, observation)
        return observation

    def _process_observation(
        self, frame_result: FrameResult, observation: StallObservation
    ) -> None:
        """Update the tracker, store the observation, and open or close the alert."""
        db, stall, time = self.context.db, observation.stall, frame_result.time
        tracker = self._trackers.get(stall)
        if tracker is None:
            animal = self.context.herd.resolve_stall(stall, time)
            occupancy = StallOccupancy(
                animal=animal, setup=frame_result.setup, since=time, time=time, seen=time
            )
            tracker = self._restore_tracker(stall, occupancy)

        episode = tracker.occupancy.episode
        update = tracker.add_observation(time, observation, frame_result.setup)
        store.add_observation(db, time, observation)
        if observation.markings:
            store.add_rump_descriptor(db, stall, int(time // BIN_S), time, observation.markings)
        store.save_occupancy(db, stall, tracker.occupancy)
        image = StoredImage(time, observation.jpeg) if observation.jpeg else None
        if image:
            add_image(db, stall, image)
        if episode != tracker.occupancy.episode:
            self._close_episode_alert(episode, time)
        if update and update.forecast.rise:
            store.add_size_increase(db, tracker.occupancy.animal, time, update.forecast.rise)
        if update and update.finding:
            self._report_swelling(tracker, update.finding, image)

    def _report_swelling(
        self, tracker: StallTracker, finding: Finding, image: StoredImage | None
    ) -> None:
        """Report `finding`, and attach before and after images once both exist."""
        db, occupancy = self.context.db, tracker.occupancy
        alert = self.context.alerts.report_finding(finding)
        if occupancy.episode and load_alert_images(db, alert.id) is None:
            before = find_latest_image(
                db, tracker.stall, occupancy.since, occupancy.episode.baseline_end
            )
            after = image or find_latest_image(
                db, tracker.stall, occupancy.episode.onset, occupancy.time
            )
            if before and after:
                add_alert_images(db, alert.id, tracker.stall, before, after)

    def _close_episode_alert(self, episode: SwellingEpisode | None, at: float) -> None:
        if episode:
            alerts = self.context.alerts
            alerts.close_alert(
                alerts.compute_alert_id(SOW_SWELLING, episode.animal, episode.flagged), at
            )

    def _is_swollen(self, increase: SizeIncrease) -> bool:
        """Classify `increase` with the KNN.

        References are relabelled whenever the herd records change, so a corrected record corrects
        them.
        """
        herd = self.context.herd
        if self._cached_classifier is None or self._cached_classifier[0] != herd.revision:
            farm_references = [
                (past_increase, stood)
                for animal, time, past_increase in store.load_recent_size_increases(self.context.db)
                if (stood := derive_heat_label(herd.get_events(animal), time)) is not None
            ]
            min_per_class = self.context.config.sows.own_references
            self._cached_classifier = (
                herd.revision,
                SwellingClassifier(load_initial_references(), farm_references, min_per_class),
            )
        return self._cached_classifier[1].is_swollen(increase)
