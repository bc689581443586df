"""The stored state of each stall: its sow, the heat forecast and the open swelling episode."""

from typing import Literal

from msgspec import Struct, field

ForecastState = Literal["empty", "learning", "not_seen", "quiet", "swollen"]


class SizeIncrease(Struct, frozen=True):
    """The increase of a sow's sizes over the sow's own baseline, in percent."""

    width: float
    length: float
    perimeter: float


class HeatForecast(Struct, frozen=True, kw_only=True):
    """The detector's current assessment of the sow in a stall."""

    stall: str
    animal: str
    time: float
    state: ForecastState
    rise: SizeIncrease | None = None
    # The probability of standing heat within 48 hours. It orders the boar check list.
    probability: float = field(name="chance")


class SwellingEpisode(Struct, frozen=True):
    """One period of swelling."""

    animal: str
    flagged: float
    onset: float
    baseline_end: float


class StallOccupancy(Struct, kw_only=True):
    """One sow's occupancy of a stall: the period in which measured sizes are comparable."""

    animal: str
    setup: str
    since: float
    # The times of the stall's last frame, and of the last frame that showed a sow.
    time: float
    seen: float
    empty_since: float | None = None
    episode: SwellingEpisode | None = None
    last_flagged: float | None = None
    outlook: HeatForecast | None = None
