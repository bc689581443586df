"""The `sows` config section."""

from typing import Annotated

from pydantic import Field

from edge.common.config.base import ConfigSection


class SowSettings(ConfigSection):
    """Swelling detector settings."""

    vulva_height_m: Annotated[float, Field(ge=0.3, le=1.2)] = 0.68
    learning_hours: Annotated[float, Field(ge=1, le=72)] = 6
    # The minimum size increase in standard errors, when there is no other sign of heat.
    clearness: Annotated[float, Field(ge=1, le=10)] = 3.25
    step_percent: Annotated[float, Field(ge=2, le=50)] = 4
    empty_minutes: Annotated[float, Field(ge=1, le=1440)] = 5
    heat_after_weaning_days: Annotated[float, Field(ge=2, le=14)] = 4.4
    cycle_days: Annotated[float, Field(ge=16, le=26)] = 21
    # The number of the farm's own KNN samples per class at which they replace the paper's.
    own_references: Annotated[int, Field(ge=3)] = 20
    pictures_to_collect: Annotated[int, Field(ge=0, le=5000)] = 300
    keep_days: Annotated[int, Field(ge=14, le=3650)] = 120
