"""Group an animal's inseminations by heat, and find the outcome of each heat."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from edge.common.types.times import DAY
from edge.features.herd.cycle import HEAT_SPAN_S, is_heat_event
from edge.features.herd.events import (
    Abortion,
    Calving,
    Event,
    Farrowing,
    Insemination,
    Left,
    ListedStatus,
    PregnancyCheck,
    Weaning,
)

# The days after a service in which each of these events can result from it.
_RESULT_DAYS: dict[type[Event], tuple[int, int]] = {
    Calving: (240, 315),
    Farrowing: (100, 130),
    Weaning: (110, 175),
}


@dataclass(slots=True)
class Service:
    """The inseminations of one heat."""

    at: float
    last_at: float
    # Whether the animal's other services around this time are recorded too.
    is_complete: bool = False
    stated_outcome: str | None = None
    # The last calving, farrowing or weaning, if this is the same animal's.
    cycle_start: Event | None = None
    is_first_of_cycle: bool = False
    # The events until the next service, birth or departure, inclusive.
    later_events: list[Event] = field(default_factory=list)

    def has_conceived(self) -> bool | None:
        """Return whether a pregnancy began, even if it was lost. None if that is not known."""
        if self.stated_outcome:
            return self.stated_outcome == "pregnant"
        outcome: bool | None = None
        for event in self.later_events:
            if isinstance(event, PregnancyCheck):
                return event.pregnant
            if isinstance(event, ListedStatus) and event.status != "unconfirmed":
                return event.status != "open"
            if isinstance(event, Abortion) or self._is_result(event):
                return True
            if is_heat_event(event) and event.at - self.last_at > HEAT_SPAN_S:
                outcome = False
        return outcome

    def has_farrowed(self) -> bool | None:
        if any(map(self._is_result, self.later_events)):
            return True
        has_failed = self.has_conceived() is False or any(
            isinstance(event, (Insemination, Abortion, Left))
            or (isinstance(event, PregnancyCheck) and not event.pregnant)
            for event in self.later_events
        )
        return False if has_failed else None

    def _is_result(self, event: Event) -> bool:
        days = _RESULT_DAYS.get(type(event))
        return days is not None and days[0] <= (event.at - self.at) / DAY <= days[1]


def list_services(events: Sequence[Event], incomplete_events: Container[Event]) -> list[Service]:
    """`events` are one animal's, in ascending time order."""
    services: list[Service] = []
    current: Service | None = None
    cycle_start: Event | None = None
    for event in events:
        is_same_heat = current is not None and event.at - current.last_at <= HEAT_SPAN_S
        if current and not (is_same_heat and isinstance(event, Insemination)):
            current.later_events.append(event)
        if isinstance(event, Insemination):
            if current is None or not is_same_heat:
                current = Service(
                    event.at, event.at, cycle_start=cycle_start, is_first_of_cycle=current is None
                )
                services.append(current)
            current.last_at = event.at
            current.is_complete |= event not in incomplete_events
            if current.stated_outcome != "pregnant":
                current.stated_outcome = event.outcome
        elif isinstance(event, (Calving, Farrowing, Weaning, Left)):
            current, cycle_start = None, None if isinstance(event, Left) else event
    return services
