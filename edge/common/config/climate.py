"""The `climate` and `causes` config sections."""

from fnmatch import fnmatchcase
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from edge.common.config.base import ConfigSection


def _validate_increasing(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(earlier >= later for earlier, later in pairwise(values)):
        raise ValueError(f"the numbers must be strictly increasing, but are {values}")
    return values


class SensorSettings(ConfigSection):
    """How to validate, discretize and aggregate one sensor column."""

    # A reading outside this range is a sensor error.
    limits: Annotated[tuple[float, float], AfterValidator(_validate_increasing)] | None = None
    # Bin edges for rule conditions. Default: round numbers across the sensor's typical range.
    bins: (
        Annotated[tuple[float, ...], Field(max_length=50), AfterValidator(_validate_increasing)]
        | None
    ) = None
    # Each reading is a dispensed quantity, such as litres of water: summed, and never imputed.
    amount: bool | None = None


_DEFAULT_SENSOR_SETTINGS: tuple[tuple[tuple[str, ...], dict[str, Any]], ...] = (
    (("*temp*_f",), {"limits": (-40, 212), "amount": False}),
    (("*air*temp*", "*temp*air*", "air_c"), {"limits": (-30, 60), "amount": False}),
    (("*temp*", "*_c", "*°c*"), {"limits": (-30, 100), "amount": False}),
    (("*humid*", "rh", "rh_*"), {"limits": (0, 100), "amount": False}),
    (("*bright*", "*lux*", "*_lx"), {"limits": (0, 200_000), "amount": False}),
    (("*water*", "*feed*", "*food*", "*material*"), {"limits": (0, 100_000), "amount": True}),
)


class ClimateSettings(ConfigSection):
    """Settings for pen climate readings."""

    # Keyed by column name or by a glob such as "*temp*". For each setting, the first match wins.
    sensors: dict[str, SensorSettings] = Field(default_factory=dict)
    # The heating's flow and return columns. Default: the names that contain "flow" and "return".
    flow: str | None = None
    return_flow: str | None = None
    fill_minutes: int = Field(default=120, ge=0, le=1440)
    keep_days: int = Field(default=730, ge=8)
    silent_hours: float = Field(default=6, gt=0)

    def get_sensor_settings(self, name: str) -> SensorSettings:
        """Return the settings for column `name`: the configured ones over the defaults."""
        name = name.casefold()
        matching_defaults = (
            defaults
            for globs, defaults in _DEFAULT_SENSOR_SETTINGS
            if any(fnmatchcase(name, glob) for glob in globs)
        )
        settings = next(matching_defaults, {})
        for pattern, sensor in reversed(self.sensors.items()):
            if name == pattern.casefold() or fnmatchcase(name, pattern.casefold()):
                settings = settings | sensor.model_dump(exclude_none=True)
        return SensorSettings(**settings)


class CausesSettings(ConfigSection):
    """Settings for the analysis of pen conditions that are linked to necrosis."""

    # The fraction of batches, the latest ones, that form the test set.
    test_share: float = Field(default=0.4, gt=0, lt=1)
    # For each interval: the number of features that the random forest selects, and the thresholds
    # for a mined rule.
    features: int = Field(default=40, ge=1, le=150)
    min_support: float = Field(default=0.05, gt=0, le=1)
    min_confidence: float = Field(default=0.55, ge=0, le=1)
    most_conditions: int = Field(default=2, ge=1, le=3)
    # The maximum number of rules that are evaluated on the test set.
    most_rules: int = Field(default=10, ge=1, le=50)
    # The family-wise error rate: the probability of confirming any rule when no effect exists.
    chance: float = Field(default=0.04, ge=0.001, le=0.2)
