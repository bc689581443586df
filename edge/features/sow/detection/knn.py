"""The paper's swelling classifier: a majority vote of the three nearest reference increases."""

from collections.abc import Iterable, Sequence

from msgspec.structs import astuple

from edge.common.config.calibration import InitialReferences
from edge.common.types.times import DAY, HOUR
from edge.features.herd.cycle import HEAT_SPAN_S, is_heat_event
from edge.features.herd.events import BoarCheck, Event
from edge.features.sow.types import SizeIncrease

NEIGHBOUR_COUNT = 3
LABEL_HORIZON_S = 72 * HOUR

# A size increase, and whether standing heat followed within 72 hours.
Reference = tuple[SizeIncrease, bool]


class SwellingClassifier:
    """A KNN over the farm's references, plus the defaults until each class has `min_per_class`."""

    def __init__(
        self,
        default_references: InitialReferences,
        farm_references: Iterable[Reference],
        min_per_class: int,
    ) -> None:
        # Imported here, so that the daemon loads scikit-learn only once a sow may be swollen.
        from sklearn.neighbors import KNeighborsClassifier

        samples = [(astuple(increase), label) for increase, label in farm_references]
        positive_count = sum(label for _, label in samples)
        if min(positive_count, len(samples) - positive_count) < min_per_class:
            samples += [(increase, False) for increase in default_references.resting]
            samples += [(increase, True) for increase in default_references.swollen]
        increases, labels = zip(*samples, strict=True)
        self._knn = KNeighborsClassifier(NEIGHBOUR_COUNT).fit(increases, labels)

    def is_swollen(self, increase: SizeIncrease) -> bool:
        return bool(self._knn.predict([astuple(increase)])[0])


def derive_heat_label(events: Sequence[Event], time: float) -> bool | None:
    """Return whether standing heat followed within 72 hours of `time`.

    Return None if no boar check decides it, or if the sow was already in heat. A heat lasts at
    least two days, so a negative check on the third day rules one out, and an earlier one does not.
    """
    heat_delays_s = [event.at - time for event in events if is_heat_event(event)]
    if any(-HEAT_SPAN_S <= delay_s <= 0 for delay_s in heat_delays_s):
        return None
    if any(0 < delay_s <= LABEL_HORIZON_S for delay_s in heat_delays_s):
        return True
    negative_check_delays_s = (
        e.at - time for e in events if isinstance(e, BoarCheck) and not e.standing
    )
    return (
        False
        if any(abs(delay_s - LABEL_HORIZON_S) <= DAY for delay_s in negative_check_delays_s)
        else None
    )
