"""The `cows` config section."""

from typing import Annotated

from pydantic import Field, model_validator

from edge.common.config.base import ConfigSection

Score = Annotated[float, Field(ge=2, le=100)]
Hours = Annotated[int, Field(ge=0, le=30)]

# The fitted models are scaled so that their alert threshold is this score.
DEFAULT_WATCH_SCORE = 3.0


class CowSettings(ConfigSection):
    """Heat detector settings."""

    # The minimum score for a "watch" alert. Setting it turns the farm's self-calibration off.
    watch_score: Score = DEFAULT_WATCH_SCORE
    # The minimum score for an "inseminate" alert when no sign has been observed.
    inseminate_score: Score = 5.0

    # The insemination window, in hours after the onset.
    inseminate_from_hour: Hours = 7
    inseminate_to_hour: Hours = 24

    # Sensors that upload in the parlour send nothing between milkings.
    silent_after_hours: Annotated[int, Field(ge=1, le=240)] = 18
    # Retention of hourly activity. The 27 days that detection reads are always retained.
    keep_days: Annotated[int, Field(ge=14, le=3650)] = 60

    @property
    def is_self_calibrating(self) -> bool:
        return "watch_score" not in self.model_fields_set

    @model_validator(mode="after")
    def _validate_threshold_order(self) -> "CowSettings":
        if self.inseminate_score < self.watch_score:
            raise ValueError(
                "inseminate_score is below watch_score "
                f"({self.inseminate_score} < {self.watch_score})"
            )
        if self.inseminate_from_hour >= self.inseminate_to_hour:
            raise ValueError(
                "inseminate_from_hour must be before inseminate_to_hour "
                f"({self.inseminate_from_hour} >= {self.inseminate_to_hour})"
            )
        return self
