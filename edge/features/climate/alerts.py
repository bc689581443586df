"""Alerts for pens that match a necrosis rule or stop reporting."""

from collections.abc import Sequence
from datetime import tzinfo

from edge.common.types.alerts import Finding
from edge.common.types.messages import make_message
from edge.common.types.times import to_datetime
from edge.features.climate.conditions import match_pen_conditions
from edge.features.climate.types import PenRule
from edge.features.climate.weekly_features import FeatureSeries

PEN_CLIMATE = "pen_climate"
CLIMATE_SILENT = "climate_silent"


def build_rule_finding(
    pen: str, features: Sequence[FeatureSeries], rules: Sequence[PenRule], episode: float, at: float
) -> Finding | None:
    """Return one finding for `pen` with the text of the first matching rule, if any."""
    matches = [
        (rule, measured) for rule in rules if (measured := match_pen_conditions(rule, features))
    ]
    if not matches:
        return None
    rule, measured = matches[0]
    values = " and ".join(f"{value:.3g}" for value in measured.values())
    return Finding(
        kind=PEN_CLIMATE,
        subject=pen,
        about_animal=False,
        episode=episode,
        onset=episode,
        at=at,
        text=make_message(
            "Check pen {pen} and its pigs' tails and ears today: {rule} (measured: {values}). "
            "In past batches {confidence:.0%} of such pigs had necrosis, {lift:.1f} times the "
            "usual. This is a suggestion, not a proven cause.",
            pen=pen,
            rule=rule.text,
            values=values,
            confidence=rule.test.confidence or 0,
            lift=rule.test.lift or 0,
        ),
        details={"rules": [rule.id for rule, _ in matches], "measured": measured},
    )


def build_silence_finding(pen: str, last_reading_time: float, zone: tzinfo) -> Finding:
    return Finding(
        kind=CLIMATE_SILENT,
        subject=pen,
        about_animal=False,
        episode=last_reading_time,
        onset=last_reading_time,
        at=last_reading_time,
        urgency="low",
        text=make_message(
            "Check the sensors of pen {pen}: no readings since about {since}.",
            pen=pen,
            since=to_datetime(last_reading_time, zone),
        ),
    )
