"""Report a GPU failure inside the service, whose sandbox `penside check` does not share."""

from collections.abc import Iterator

from edge.common.config.camera_list import load_cameras
from edge.common.config.schema import Config
from edge.common.types.checks import CheckResult
from edge.engine.store.database import open_snapshot
from edge.features.sow.store import load_camera_state
from edge.vision.inference.models import PROVIDER_FAILURE_TEXT


def check_service_provider(config: Config) -> Iterator[CheckResult]:
    """Yield a warning if the daemon's newest frame was processed on a fallback provider."""
    with open_snapshot(config.data_dir) as db:
        states = [load_camera_state(db, name) for name in load_cameras(config)]
    newest_state = max(states, key=lambda state: state.time or 0, default=None)
    if newest_state and PROVIDER_FAILURE_TEXT in (newest_state.provider or ""):
        yield CheckResult(
            "GPU",
            "warning",
            f"the service last ran the model on {newest_state.provider}. `journalctl -u penside` "
            "has the error. If the GPU works in this check, the unit's sandbox blocks it: "
            "run scripts/install again.",
        )
