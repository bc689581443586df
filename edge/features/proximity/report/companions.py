"""Tables of one cow's companions and exposures."""

from collections.abc import Sequence

from edge.adapters.html_report.page import ReportTable
from edge.features.proximity.companions import Companion
from edge.features.proximity.contact_tracing import ContactExposure
from edge.features.proximity.positions.types import BED
from edge.features.proximity.types import Contacts


def build_companions_table(
    animal: str, days: Sequence[Contacts], companions: Sequence[Companion]
) -> ReportTable:
    rows = [
        (
            companion.animal,
            _format_duration(companion.seconds),
            f"{companion.close_days} of {companion.days}",
            companion.times_chance,
        )
        for companion in companions
    ]
    scope = "away from the beds" if BED in days[-1].zones else "in all that was given"
    columns = ("companion", "together", "days among her closest", "times chance")
    return ReportTable(columns, rows, f"{animal}, {days[0].date} to {days[-1].date}, {scope}")


def build_exposures_table(
    animal: str, days: Sequence[Contacts], exposures: Sequence[ContactExposure]
) -> ReportTable:
    rows = [
        (
            exposure.animal + (" (a tag that hardly moved)" if exposure.static else ""),
            _format_duration(exposure.seconds),
            len(exposure.by_date),
            max(exposure.by_date),
            max(exposure.by_zone, key=exposure.by_zone.__getitem__),
        )
        for exposure in exposures
    ]
    title = f"{len(exposures)} near {animal}, {days[0].date} to {days[-1].date}"
    return ReportTable(("animal", "near her", "days", "last", "mostly in"), rows, title)


def _format_duration(seconds: int) -> str:
    hours, minutes = divmod(seconds // 60, 60)
    if hours:
        return f"{hours} h {minutes:02} min"
    return f"{minutes} min" if minutes else f"{seconds} s"
