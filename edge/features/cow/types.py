"""The heat detector's stored types. Times are epoch seconds."""

from typing import NamedTuple

from msgspec import Struct, field


class Bin(NamedTuple):
    """The aggregate of one cow's readings of one measure in one hour."""

    # Hours since the epoch.
    hour: int
    animal: str
    measure: str
    total: float
    # Bit m is set if a reading started in minute m. Used to detect duplicates.
    minutes: int


class AnimalWatermark(NamedTuple):
    """A cow's event-time progress: its `first` and `last` confirmed reading times."""

    first: float
    last: float
    # The herd time when a reading last arrived, so a sensor that sends a backlog is not silent.
    last_received: float
    # The start of the run of readings that ends at `last`. None if no time is confirmed yet, in
    # which case `first` and `last` are the time of the latest reading to arrive.
    run_start: float | None = None
    # Reading times that may confirm others. See `time_confirmation`.
    candidates: tuple[float, ...] = ()
    # The start and end of the run that the cow was in before, and resumes if a clock was wrong.
    previous_run: tuple[float, float] | None = None


class CounterState(NamedTuple):
    """What `counters` knows of one cow's `steps`."""

    last_time: float
    last_value: float
    # The running total, if the values are those of a wrapping counter.
    total: float
    # The evidence that they are.
    score: float
    wrap_count: float


class MeasureChange(Struct, frozen=True):
    """The deviation of one measure from the cow's baseline over the trailing window."""

    measure: str
    # 0.5 means 50% above the baseline. None for an index that has no true zero.
    relative_change: float | None = field(name="share")
    # In the measure's unit: the window's sum, or its mean for a level such as temperature.
    amount: float


class Heat(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One heat episode of one cow. An update stores a new version with the same onset."""

    animal: str
    # `onset` and `detected` are the same in every version.
    onset: float
    detected: float
    updated: float
    # The end of the last hour with supporting evidence.
    last_evidence_time: float = field(name="lasted")
    # The highest score so far, with the changes and sensed signs that produced it.
    score: float = 0.0
    changes: tuple[MeasureChange, ...] = ()
    sensed: tuple[str, ...] = ()
    # The group had not reported those hours, so the score has no group correction.
    ahead_of_group: bool = False
    # All evidence is ahead of the group, so the alert is deferred until the group reports.
    held: bool = False
    # The cow had just been moved, so the score is capped below "inseminate".
    unsettled: bool = False
    # The hours between the sensor's readings, if more than one. It limits the onset's accuracy.
    interval_hours: int = 1
    # Signs that a person observed.
    seen: tuple[str, ...] = ()
    # Days since an earlier heat, if that matches the length of an oestrous cycle.
    cycle_days: int | None = None
    # The input of the anomaly check.
    features: dict[str, float] = {}
    # The result of the anomaly check: a description, "" if normal, or None if not run yet.
    anomaly: str | None = field(default=None, name="oddity")
    closed: bool = False
    # Its observed sign was withdrawn, or the group correction removed its evidence.
    withdrawn: bool = False


class HealthEpisode(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One suspected illness or calving. An update stores a new version with the same onset."""

    # The alert kind.
    kind: str
    # A cow, or a group's name if `is_group`.
    subject: str
    is_group: bool = False
    onset: float
    detected: float
    updated: float
    last_evidence_time: float
    # The highest score so far, with the changes that produced it.
    score: float
    changes: tuple[MeasureChange, ...]
    # The 24-hour mean temperature, if it is a fever whatever the cow's baseline.
    fever_c: float | None = None
    is_fresh: bool = False
    closed: bool = False
