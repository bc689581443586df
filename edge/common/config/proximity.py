"""The `proximity` config section."""

from typing import Annotated

from pydantic import Field

from edge.common.config.base import ConfigSection
from edge.common.types.times import DAY, HOUR, MINUTE

Seconds = Annotated[float, Field(ge=0, le=DAY)]


class ProximitySettings(ConfigSection):
    """Thresholds for counting contacts between animals."""

    interval_s: Annotated[int, Field(ge=1, le=HOUR)] = 10
    max_age_s: Seconds = 300
    distance_m: Annotated[float, Field(ge=0.01, le=100)] = 1.5
    static_span_m: Annotated[float, Field(ge=0)] = 5
    edge_above_s: Seconds = 30 * MINUTE

    # How far a live fix may be behind the confirmed time.
    late_s: Annotated[float, Field(ge=0, le=7 * DAY)] = 2 * DAY
    close_after_s: Seconds = 10 * MINUTE
    keep_days: Annotated[int, Field(ge=1, le=3660)] = 60

    # Longer than a healthy cow stays in one cubicle.
    still_hours: Annotated[float, Field(ge=0.5, le=72)] = 6
    # A cow is withdrawn when its contact time falls below this fraction of both its own baseline
    # and the herd's.
    withdrawn_share: Annotated[float, Field(ge=0, lt=1)] = 0.5
