"""The `herd` config section."""

from typing import Annotated

from pydantic import Field, model_validator

from edge.common.config.base import ConfigSection

Days = Annotated[int, Field(ge=0, le=400)]
Age = Annotated[int, Field(ge=0, le=1500)]


class HerdSettings(ConfigSection):
    """How herd records affect the advice. Days are calendar days in the farm's time zone."""

    # The voluntary waiting period: no insemination for this many days after calving.
    waiting_days: Days = 50
    # Days after the waiting period or the last heat until a cow is listed under "no heat seen".
    cow_no_heat_days: Days = 30
    cow_pregnancy_check_day: Days = 32

    # Boar checks of an unserved sow start on this day after weaning.
    boar_from_day: Days = 3
    # From this day the sow is overdue. Boar checks continue.
    sow_no_heat_day: Days = 10
    sow_pregnancy_check_day: Days = 28

    # The minimum age at first service.
    heifer_service_age_days: Age = 395
    gilt_service_age_days: Age = 220

    cow_gestation_days: Days = 280
    sow_gestation_days: Days = 115
    # A cow is listed for dry-off this many days before its due date.
    dry_period_days: Days = 60
    # An animal is listed from this many days before its due date.
    due_notice_days: Days = 7
    # An animal is overdue when more than this many days have passed since its due date.
    cow_overdue_days: Days = 10
    sow_overdue_days: Days = 2
    # A cow counts as fresh for this many days after calving.
    fresh_days: Days = 21
    # An illness with no recorded recovery counts for this many days.
    illness_days: Days = 7

    # The window in which an animal that did not conceive returns to heat, in days after service.
    return_from_day: Days = 18
    return_to_day: Days = 24

    # The records are flagged as stale after this many days without an entry or import.
    old_after_days: Days = 7

    @model_validator(mode="after")
    def _validate_return_window(self) -> "HerdSettings":
        if self.return_from_day > self.return_to_day:
            raise ValueError(
                "return_from_day is after return_to_day "
                f"({self.return_from_day} > {self.return_to_day})"
            )
        return self
