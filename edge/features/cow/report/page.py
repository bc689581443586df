"""The HTML report of `penside heats`, with a chart for each cow that had a heat."""

from collections.abc import Callable, Sequence
from datetime import tzinfo

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from edge.adapters.html_report.figures import COLOURS, GREY, create_chart
from edge.adapters.html_report.page import ReportPage
from edge.common.types.times import DAY, to_datetime
from edge.features.cow.chart_series import ChartSeries
from edge.features.cow.evaluation import Onset
from edge.features.cow.file_detection import FileDetectionRun
from edge.features.cow.inactivity_alerts import is_learning
from edge.features.cow.report.tables import build_health_table, build_heat_table
from edge.features.cow.types import Heat

MAX_CHART_DAYS = 400
_TABLE_EXPLANATION = (
    "The score is higher the further she is from her usual. "
    "The advice is to inseminate "
    "within the window, or else to watch her for other signs first."
)
_CHART_EXPLANATION = (
    "The blue line is each cow's mean over the hours before, and the grey one her usual for "
    "those hours. An orange band is a heat, from its onset. A green line is a known heat."
)


def build_chart_page(
    run: FileDetectionRun,
    known_heats: Sequence[Onset],
    zone: tzinfo,
    progress: Callable[[float], None],
) -> ReportPage:
    page, states = ReportPage("Heats"), run.get_sensor_states()
    heats = run.list_heats()
    in_heat = {heat.animal for heat in heats}
    unjudged = [
        cow
        for cow, watermark in sorted(run.detector.watermarks.to_dict().items())
        if is_learning(watermark) and cow not in in_heat
    ]
    page.add_text(_format_answer(heats, len(states) - len(unjudged), zone))
    if unjudged:
        page.add_text(f"Not judged, as they have too few days of readings: {', '.join(unjudged)}.")
    if unheard := [cow for cow, state in states.items() if state == "silent"]:
        page.add_text(f"Check the sensors of {', '.join(unheard)}: a heat may have been missed.")
    if heats:
        table = build_heat_table(run, zone)
        page.add_table(table.columns, table.rows[::-1])
        page.add_text(_TABLE_EXPLANATION)
    if (table := build_health_table(run, zone)).rows:
        page.add_heading("Cows to check")
        page.add_table(table.columns, table.rows[::-1])
    _add_charts(page, run, known_heats, zone, progress)
    if without_heat := sorted(states.keys() - in_heat - set(unjudged)):
        page.add_heading("No heat found")
        page.add_text(", ".join(without_heat))
    return page


def _add_charts(
    page: ReportPage,
    run: FileDetectionRun,
    known_heats: Sequence[Onset],
    zone: tzinfo,
    progress: Callable[[float], None],
) -> None:
    """Chart each cow with a detected or known heat, the most recent first."""
    heats_by_animal: dict[str, list[Heat]] = {}
    for heat in reversed(run.list_heats()):
        heats_by_animal.setdefault(heat.animal, []).append(heat)
    for animal, _ in known_heats:
        heats_by_animal.setdefault(animal, [])
    if heats_by_animal:
        page.add_heading("Charts")
        page.add_text(_CHART_EXPLANATION)
    for index, (animal, animal_heats) in enumerate(heats_by_animal.items()):
        progress(index / len(heats_by_animal))
        if series := run.build_series(animal, MAX_CHART_DAYS):
            known_times = [time for cow, time in known_heats if cow == animal]
            onsets = ", ".join(_format_onset(heat, zone) for heat in animal_heats)
            page.add_figure(
                _draw_chart(animal, series, animal_heats, known_times, zone),
                f"{animal}: in heat from {onsets}." if onsets else f"{animal}: no heat was found.",
            )


def _format_answer(heats: Sequence[Heat], judged_count: int, zone: tzinfo) -> str:
    if not judged_count:
        return "No cow could be judged yet."
    if not heats:
        return f"No heat was found in the {judged_count:,} cows that could be judged."
    cow_count, latest = len({heat.animal for heat in heats}), heats[-1]
    return (
        f"Heats found: {len(heats):,}, in {cow_count:,} of {judged_count:,} cows. The latest is "
        f"that of {latest.animal}, from {_format_onset(latest, zone)}."
    )


def _format_onset(heat: Heat, zone: tzinfo) -> str:
    return f"{to_datetime(heat.onset, zone):%d %b %Y %H:%M}"


def _draw_chart(
    animal: str,
    series: ChartSeries,
    heats: Sequence[Heat],
    known_times: Sequence[float],
    zone: tzinfo,
) -> Figure:
    """Draw one cow's chart. The x values are Matplotlib dates: days since the epoch."""
    figure, axes = create_chart(9, 2.2)
    days = series.times / DAY
    axes.plot(days, series.baseline, color=GREY, linewidth=1)
    axes.plot(days, series.values, color=COLOURS[0], linewidth=1.2)
    for heat in heats:
        axes.axvspan(
            heat.onset / DAY,
            heat.last_evidence_time / DAY,
            color=COLOURS[1],
            alpha=0.3,
            linewidth=0,
        )
    for time in known_times:
        axes.axvline(time / DAY, color=COLOURS[2], linestyle="--")
    axes.set_xlim(days[0] - 0.25, days[-1] + 0.25)
    axes.set(ylabel=series.label, title=animal)
    locator = AutoDateLocator(tz=zone)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=zone))  # type: ignore[no-untyped-call]
    return figure
