"""The supported activity measures, and how each one changes in heat."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    # The field name in `Activity`.
    name: str
    label: str
    # The id of the corresponding sign in the knowledge graph.
    sign: str
    # +1 if it rises in heat, -1 if it falls.
    direction: int
    # The change in a clear heat, as a fraction of the baseline. A low-variance cow can have a high
    # z-score on a normal day, so smaller changes are weighted down.
    typical_heat_change: float
    # Restlessness in heat lasts about this long, unlike that from feeding or hoof trimming.
    window_hours: int = 12
    # A level is averaged over the window, not summed.
    is_level: bool = False
    # Readings outside this range are sensor faults.
    min_value: float = 0
    max_value: float = 1e12


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("steps", "steps", "activity", +1, 0.75),
        Measure("activity", "activity", "activity", +1, 0.75, is_level=True, min_value=-1e12),
        Measure("distance_m", "distance walked", "activity", +1, 0.75),
        Measure("alley_s", "time in the alleys", "activity", +1, 0.75),
        Measure("lying_s", "lying", "lying", -1, 0.6),
        Measure("cubicle_s", "time in the cubicles", "lying", -1, 0.6),
        Measure("feeding_s", "feeding", "feeding", -1, 0.25),
        Measure("trough_s", "time at the feed", "feeding", -1, 0.25),
        Measure("rumination_s", "rumination", "rumination", -1, 0.2),
        # A rumen bolus reads far below body temperature after the cow drinks.
        Measure(
            "temperature_c",
            "temperature",
            "temperature",
            +1,
            0.01,
            is_level=True,
            min_value=35,
            max_value=44,
        ),
        Measure("milk_kg", "milk", "milk", -1, 0.1, window_hours=24),
    )
}

# In the order in which an alert lists them.
SIGNS = tuple(dict.fromkeys(measure.sign for measure in MEASURES.values()))
# These also occur in illness, so they only add to a restlessness score and never replace it.
SUPPORTING_SIGNS = tuple(sign for sign in SIGNS if sign not in ("activity", "lying"))
