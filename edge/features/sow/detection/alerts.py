"""Builds the text and details of a swelling alert."""

from edge.common.types.alerts import SOW_SWELLING, Finding
from edge.common.types.messages import Text, join_messages, make_message
from edge.common.types.times import HOUR, to_datetime
from edge.features.sow.detection.heat_probability import CyclePrior
from edge.features.sow.types import HeatForecast, SizeIncrease, SwellingEpisode

_CHECK_WITHIN_S = 12 * HOUR


def build_swelling_finding(
    episode: SwellingEpisode,
    forecast: HeatForecast,
    increase: SizeIncrease,
    trend: list[tuple[float, SizeIncrease]],
    prior: CyclePrior,
    restless_reason: Text | None,
) -> Finding:
    """Build a finding that asks for a boar check.

    It never advises insemination, because swelling precedes standing heat by about a day. Values
    are rounded, so that small changes do not republish the alert.
    """
    size_reason = make_message(
        "vulva width {width:+d}% and length {length:+d}% on her baseline",
        width=round(increase.width),
        length=round(increase.length),
    )
    reasons = tuple(reason for reason in (size_reason, prior.reason, restless_reason) if reason)
    sow = (
        make_message("the sow in stall {stall}", stall=forecast.stall)
        if episode.animal == forecast.stall
        else make_message(
            "sow {animal} in stall {stall}", animal=episode.animal, stall=forecast.stall
        )
    )
    return Finding(
        kind=SOW_SWELLING,
        subject=episode.animal,
        episode=episode.flagged,
        onset=episode.onset,
        at=forecast.time,
        text=make_message(
            "Check with the boar: {sow}, within 12 hours and then daily. Why: {reasons}.",
            sow=sow,
            reasons=join_messages(reasons, "; "),
        ),
        reasons=reasons,
        due=episode.flagged + _CHECK_WITHIN_S,
        signs=("swelling", "restlessness") if restless_reason else ("swelling",),
        details={
            "stall": forecast.stall,
            "score": round(forecast.probability, 1),
            "trend": [
                {
                    "time": to_datetime(time),
                    "width": round(block_increase.width, 1),
                    "length": round(block_increase.length, 1),
                }
                for time, block_increase in trend
            ],
        },
    )
