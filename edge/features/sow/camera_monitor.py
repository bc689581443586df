"""Each camera's state and frame counts, and the alerts for camera faults and overload."""

import logging
import math
from collections.abc import Iterable

from edge.common.types.alerts import Finding
from edge.common.types.camera import (
    CameraCondition,
    CameraState,
    CaptureFailure,
    FrameResult,
    MissedFrames,
    StallObservation,
)
from edge.common.types.messages import make_message
from edge.common.types.times import DAY, HOUR, MINUTE, to_datetime
from edge.engine.processor import ProcessorContext
from edge.features.sow.store import load_camera_state, save_camera_state
from edge.features.sow.types import ForecastState

log = logging.getLogger(__name__)

# How long a fault must last to raise an alert: people pass the camera, and nights are dark.
_ALERT_DELAY_S = {
    "silent": 5 * MINUTE,
    "frozen": 0,
    "moved": 10 * MINUTE,
    "dirty": HOUR,
    "dark": DAY,
    "uncalibrated": HOUR,
    "no_model": 0,
    "recheck": 0,
}
# These faults cannot be detected in the dark, so darkness does not close their alerts.
_PERSISTENT_FAULTS = ("moved", "dirty", "uncalibrated", "no_model", "recheck")
# In any other condition, the stored state of the camera's stalls is out of date.
_NORMAL_CONDITIONS = ("starting", "measuring", "dark", "ended")

_OVERLOAD_ALERT = "camera_overload"
_OVERLOAD_WINDOW_S = 5 * MINUTE
# Fractions of a window's frames that were skipped. The gap between them is hysteresis.
_OVERLOAD_OPEN_FRACTION = 0.1
_OVERLOAD_CLOSE_FRACTION = 0.02


class CameraMonitor:
    def __init__(self, context: ProcessorContext, camera_names: Iterable[str]) -> None:
        self._context = context
        self._overload_monitor = _OverloadMonitor(context)
        self._states = {name: load_camera_state(context.db, name) for name in camera_names}
        # No reading will ever close the alert of a camera that was removed.
        for condition in _ALERT_DELAY_S:
            for alert in context.alerts.list_open_alerts(f"camera_{condition}"):
                if alert.subject not in self._states:
                    context.alerts.close_alert(alert.id, context.now())
        if not self._states:
            self._overload_monitor.close_alerts()

    def record_frame(self, result: FrameResult, observations: Iterable[StallObservation]) -> None:
        state = self._states[result.camera]
        state.frames += 1
        state.time, state.file, state.provider = result.time, result.file, result.provider
        state.backlog = result.backlog
        for observation in observations:
            state.outcomes[observation.outcome] = state.outcomes.get(observation.outcome, 0) + 1
            if sizes := observation.sizes or result.unvalidated_sizes.get(observation.stall):
                state.last_sizes[observation.stall] = result.time, sizes.width_cm, sizes.length_cm
        self._set_condition(result.camera, result.problem or "measuring", result.note, result.time)
        self._overload_monitor.add_frames(captured_count=1)

    def record_failure(self, failure: CaptureFailure) -> None:
        self._set_condition(failure.camera, failure.reason, failure.note, failure.time)

    def record_missed_frames(self, missed: MissedFrames) -> None:
        state = self._states[missed.camera]
        state.missed_frames += missed.count
        if missed.is_overload:
            state.skipped_frames += missed.count
            self._overload_monitor.add_frames(skipped_count=missed.count)
        save_camera_state(self._context.db, missed.camera, state)

    def get_stall_state(self, camera_name: str, stored_state: ForecastState) -> ForecastState:
        """Return `stored_state`, or "not_seen" while the camera measures nothing."""
        is_current = self._states[camera_name].state in _NORMAL_CONDITIONS
        return stored_state if is_current or stored_state == "swollen" else "not_seen"

    def get_backlog_time(self, camera_name: str) -> float | None:
        """Return the last frame's time if that frame will be read again, and otherwise None."""
        state = self._states[camera_name]
        return state.time if state.backlog else None

    def get_status(self) -> dict[str, dict[str, object]]:
        return {
            name: {
                "state": state.state,
                "note": state.note,
                "frames": state.frames,
                "frames_due": state.frames + state.missed_frames,
                "frames_skipped": state.skipped_frames,
                "time": state.time and to_datetime(state.time),
                "provider": state.provider,
                "outcomes": dict(state.outcomes),
            }
            for name, state in self._states.items()
        }

    def _set_condition(self, name: str, condition: CameraCondition, note: str, time: float) -> None:
        state = self._states[name]
        if condition == "ended" and state.state in (*_PERSISTENT_FAULTS, "collecting", "ended"):
            # Keep the reason why the recording was not measured.
            note, time = state.note, state.since
        if condition != state.state:
            if note and note != state.note:
                log.info("camera %s: %s", name, note)
            state.state, state.since = condition, time
        state.note = note
        self._close_resolved_alert(state, time)
        if not state.alerted and time - state.since >= _ALERT_DELAY_S.get(condition, math.inf):
            self._open_alert(name, state, time)
        save_camera_state(self._context.db, name, state)

    def _close_resolved_alert(self, state: CameraState, time: float) -> None:
        if state.alerted is None:
            return
        condition, alert_id = state.alerted
        is_masked = state.state in ("dark", "ended") and condition in _PERSISTENT_FAULTS
        if state.state != condition and not is_masked:
            self._context.alerts.close_alert(alert_id, time)
            state.alerted = None

    def _open_alert(self, name: str, state: CameraState, time: float) -> None:
        finding = Finding(
            kind=f"camera_{state.state}",
            subject=name,
            about_animal=False,
            episode=state.since,
            onset=state.since,
            at=time,
            text=make_message("Camera {name} is not measuring: {note}", name=name, note=state.note),
        )
        state.alerted = state.state, self._context.alerts.report_finding(finding).id


class _OverloadMonitor:
    """Compares all cameras' skipped and captured frames over consecutive windows."""

    def __init__(self, context: ProcessorContext) -> None:
        self._context = context
        self._start_window()

    def add_frames(self, *, captured_count: int = 0, skipped_count: int = 0) -> None:
        self._total_count += captured_count + skipped_count
        self._skipped_count += skipped_count
        # The absolute value also ends the window when the clock is set back.
        if abs(self._context.now() - self._window_start) < _OVERLOAD_WINDOW_S:
            return
        skipped_fraction = self._skipped_count / self._total_count
        if skipped_fraction < _OVERLOAD_CLOSE_FRACTION:
            self.close_alerts()
        elif skipped_fraction > _OVERLOAD_OPEN_FRACTION:
            self._open_alert(skipped_fraction)
        self._start_window()

    def close_alerts(self) -> None:
        for alert in self._context.alerts.list_open_alerts(_OVERLOAD_ALERT):
            self._context.alerts.close_alert(alert.id, self._context.now())

    def _start_window(self) -> None:
        self._window_start = self._context.now()
        self._total_count = self._skipped_count = 0

    def _open_alert(self, skipped_fraction: float) -> None:
        if self._context.alerts.list_open_alerts(_OVERLOAD_ALERT):
            return
        finding = Finding(
            kind=_OVERLOAD_ALERT,
            subject=self._context.config.device,
            about_animal=False,
            episode=self._window_start,
            onset=self._window_start,
            at=self._context.now(),
            text=make_message(
                "The box cannot keep up with its cameras, and skipped {percent}% of their "
                "pictures. Raise every_s, or move some cameras to another box.",
                percent=round(100 * skipped_fraction),
            ),
        )
        self._context.alerts.report_finding(finding)
