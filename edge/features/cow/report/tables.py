"""The terminal and JSON output of `penside heats`."""

from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from edge.adapters.html_report.page import ReportTable
from edge.common.types.alerts import COW_CALVING, COW_ILLNESS
from edge.features.cow.evaluation import DetectionScore
from edge.features.cow.file_detection import FileDetectionRun

_DROP_REASON_LABELS = {
    "repeat": "Duplicate readings for the same cow and minute, counted once",
    "impossible": "Readings with no value in the valid range, dropped",
}


def build_heat_table(run: FileDetectionRun, zone: tzinfo) -> ReportTable:
    rows = [
        (
            heat["animal"],
            f"{heat['onset'].astimezone(zone):%Y-%m-%d %H:%M}",
            heat["score"],
            heat["action"],
            " to ".join(
                f"{heat[end].astimezone(zone):%a %H:%M}"
                for end in ("inseminate_from", "inseminate_to")
                if end in heat
            ),
            heat["text"] if "advice" in heat else "; ".join(heat["reasons"]),
        )
        for heat in run.describe_heats()
    ]
    return ReportTable(("Cow", "Onset", "Score", "Advice", "Window", "Why"), rows)


def build_health_table(run: FileDetectionRun, zone: tzinfo) -> ReportTable:
    episodes = [episode for episodes in _list_episodes(run).values() for episode in episodes]
    rows = [
        (f"{episode['onset'].astimezone(zone):%Y-%m-%d %H:%M}", episode["score"], episode["text"])
        for episode in sorted(episodes, key=lambda episode: episode["onset"])
    ]
    return ReportTable(("Onset", "Score", "Illness or calving"), rows)


def _list_episodes(run: FileDetectionRun) -> dict[str, list[dict[str, Any]]]:
    return {
        "illnesses": list(run.describe_episodes(COW_ILLNESS)),
        "group_illnesses": list(run.describe_episodes(COW_ILLNESS, is_group=True)),
        "calvings": list(run.describe_episodes(COW_CALVING)),
    }


def format_summary(run: FileDetectionRun, score: DetectionScore | None) -> Iterator[str]:
    states = Counter(run.get_sensor_states().values())
    cows = ", ".join(f"{count} {state}" for state, count in states.most_common())
    yield f"Heats: {len(run.list_heats())}. Cows at the end: {cows or 'none'}."
    if "learning" in states:
        yield "A cow is judged from her fifth day of readings."
    yield from (str(finding.text) for finding in run.build_inactivity_findings())
    if score:
        f1 = "" if score.f1 is None else f": F1 {score.f1:.2f}"
        yield f"Found {score.found} of {score.heats} known heats with {score.alerts} alerts{f1}."


def format_warnings(run: FileDetectionRun, measures: set[str]) -> Iterator[str]:
    """Yield warnings about the input, which contained `measures`."""
    for reason, count in run.dropped.items():
        yield f"{_DROP_REASON_LABELS[reason]}: {count:,}."
    if measures and not run.detector.classifier.can_alert(measures):
        yield (
            f"No heat can be found in {', '.join(sorted(measures))} alone. Add a measure of "
            "activity or lying, or a rule under `knowledge` in a config."
        )


def to_json(run: FileDetectionRun, score: DetectionScore | None) -> dict[str, object]:
    return {
        "heats": list(run.describe_heats()),
        **_list_episodes(run),
        "animals": run.get_sensor_states(),
        "notes": [
            {"kind": finding.kind, "text": str(finding.text)}
            for finding in run.build_inactivity_findings()
        ],
        "dropped": run.dropped,
        **({"scored": score} if score else {}),
    }
