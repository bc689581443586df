"""Describe a measure's change in a farmer's words."""

from edge.common.types.messages import Message, make_message
from edge.features.cow.measures import MEASURES
from edge.features.cow.types import MeasureChange

_LABELS = {
    "steps": make_message("Steps"),
    "activity": make_message("Activity"),
    "distance_m": make_message("Distance walked"),
    "alley_s": make_message("Time in the alleys"),
    "lying_s": make_message("Lying"),
    "cubicle_s": make_message("Time in the cubicles"),
    "feeding_s": make_message("Feeding"),
    "trough_s": make_message("Time at the feed"),
    "rumination_s": make_message("Rumination"),
    "temperature_c": make_message("Temperature"),
    "milk_kg": make_message("Milk"),
}


def describe_change(change: MeasureChange) -> Message:
    """Describe one cow's change against her baseline."""
    label, fraction = _LABELS[change.measure], change.relative_change
    if MEASURES[change.measure].sign == "temperature":
        return make_message(
            "{label} {rise:.1f} °C above her usual", label=label, rise=change.amount
        )
    if fraction is None:
        if change.amount > 0:
            return make_message("{label} well above her usual", label=label)
        return make_message("{label} well below her usual", label=label)
    if fraction >= 1:
        return make_message(
            "{label} {multiple:.1f} times her usual", label=label, multiple=1 + fraction
        )
    if fraction > 0:
        return make_message("{label} {share:.0%} above her usual", label=label, share=fraction)
    return make_message("{label} {share:.0%} below her usual", label=label, share=abs(fraction))


def describe_group_change(change: MeasureChange) -> Message:
    """Describe a group's median change: a rise in temperature, or a fall in another measure."""
    label, fraction = _LABELS[change.measure], change.relative_change
    if MEASURES[change.measure].sign == "temperature":
        return make_message(
            "{label} {rise:.1f} °C above their usual", label=label, rise=change.amount
        )
    if fraction is None:
        return make_message("{label} well below their usual", label=label)
    return make_message("{label} {share:.0%} below their usual", label=label, share=abs(fraction))
