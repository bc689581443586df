import csv
from datetime import timezone
from zoneinfo import ZoneInfo

import pytest

from edge.common.types.times import DAY, HOUR, to_datetime, to_local_date
from edge.features.herd.animal_state import classify_state
from edge.features.herd.events import BreedAgain, DoNotBreed, Insemination, PenMove, PregnancyCheck
from edge.features.herd.rates.metrics import RateWindow
from edge.features.herd.rates.report import compute_figures
from tests.support.herd import NOON, make_event_days_ago, record_events

EXPORT = "animal,group,tag,calving,pregnant,do_not_breed\n7,A,t1,2026-01-14,yes,no\n"


def test_import_is_idempotent(device, import_list):
    import_list(EXPORT)
    before = device.get_records("herd_event")
    import_list(EXPORT)
    assert device.get_records("herd_event") == before != []


def test_stale_export_preserves_manual_changes(device, import_list):
    (calving,) = [event for event in import_list(EXPORT).get_events("7") if event.kind == "calving"]
    record_events(device, make_event_days_ago(0, PenMove, group="B"), withdraw=[calving])
    cycle = import_list(EXPORT).get_cycle("7", NOON + 9)
    assert (cycle.group, cycle.gave_birth) == ("B", None)


def test_changed_undated_values_apply_from_import_time(import_list):
    import_list(EXPORT)
    herd = import_list("animal,group,tag\n7,B,t2\n8,A,t1\n")
    assert [herd.find_group("7", at) for at in (NOON, NOON + 9)] == ["A", "B"]
    assert [herd.resolve_tag("t1", at) for at in (NOON, NOON + 9)] == ["7", "8"]
    assert herd.list_tags("7", NOON + 9) == ["t2"]


def test_date_only_row_does_not_duplicate_manual_event(device, import_list):
    record_events(device, make_event_days_ago(1, Insemination))
    herd = import_list("animal,event,date\n7,served,2026-06-09\n")
    assert list(herd.get_events("7")) == [make_event_days_ago(1, Insemination)]


@pytest.fixture
def import_row(device, import_list):
    """Import one row of calving, insemination and status a day later, and return the cycle."""

    def import_row(row):
        device.now += DAY
        herd = import_list(f"animal,calving,insemination,status\n7,{row}\n")
        return herd.get_cycle("7", device.now)

    return import_row


def record_now(device, kind, **fields):
    device.now += HOUR
    record_events(device, kind(animal="7", time=to_datetime(device.now), **fields))


DATES = "2026-01-14,2026-04-02"


@pytest.mark.parametrize(
    ("rows", "expected_states"),
    [
        (
            [f"{DATES},{status}" for status in ("bred", "pregnant", "open", "pregnant", "dry")],
            "served pregnant open pregnant dry",
        ),
        (
            [f"{DATES},pregnant", f"{DATES},bred", "2026-01-14,2026-06-11,bred"],
            "pregnant open served",
        ),
        ([f"{DATES},pregnant", "2026-01-14,2026-06-10,bred"], "pregnant served"),
        (["2025-06-01,2025-09-01,dry", "2026-06-11,,fresh"], "dry open"),
        (
            [
                "2025-06-01,2025-09-01,bred",
                "2025-06-01,2025-09-01,pregnant",
                "2026-06-01,2025-09-01,pregnant",
            ],
            "served pregnant open",
        ),
        ([f"{DATES},bred", f"{DATES},open", "2026-01-14,2026-06-09,open"], "served open served"),
        (["2026-01-14,2026-06-08,open"], "served"),
        ([f"{DATES},pregnant", "2026-01-14,2026-04-04,pregnant"], "pregnant pregnant"),
        (
            [f"{DATES},pregnant", f"{DATES},sold", f"{DATES},sold", f"{DATES},pregnant"],
            "pregnant left left pregnant",
        ),
    ],
)
def test_series_of_lists_gives_expected_states(device, import_row, rows, expected_states):
    assert " ".join(classify_state(import_row(row)) for row in rows) == expected_states
    records = device.get_records("herd_event")
    import_row(rows[-1])
    assert device.get_records("herd_event") == records


def test_changed_status_overrides_only_events_before_previous_list(device, import_row):
    record_events(device, make_event_days_ago(20, PregnancyCheck, pregnant=True))
    assert import_row(f"{DATES},pregnant").pregnant
    assert not import_row(f"{DATES},open").pregnant
    record_now(device, Insemination)
    assert classify_state(import_row(f"{DATES},pregnant")) == "served"


def test_unchanged_status_yields_to_backdated_check(device, import_row):
    import_row(f"{DATES},pregnant")
    record_events(device, make_event_days_ago(20, PregnancyCheck, pregnant=False))
    assert not import_row(f"{DATES},pregnant").pregnant


def test_list_lifts_only_its_own_do_not_breed(device, import_row):
    statuses = ("DNB", "open", "DNB", "open")
    assert [import_row(f",,{status}").do_not_breed for status in statuses] == [
        True,
        False,
        True,
        False,
    ]
    record_now(device, DoNotBreed)
    assert all(import_row(f",,{status}").do_not_breed for status in statuses)
    import_row(",,DNB")
    record_now(device, BreedAgain)
    assert not import_row(",,DNB").do_not_breed


@pytest.mark.parametrize(
    ("row", "expected_dates"),
    [
        ("2026-01-04,2026-03-02", ["2026-01-04", "2026-03-02"]),
        ("2026-01-24,2026-04-03", ["2026-01-24", "2026-04-03"]),
        ("2026-01-14,2026-04-23", ["2026-01-14", "2026-04-02", "2026-04-23"]),
    ],
)
def test_newer_list_corrects_dates_and_keeps_earlier_services(
    device, import_row, row, expected_dates
):
    import_row(f"{DATES},")
    import_row(f"{row},")
    events = [event for event in device.herd.get_events("7") if event.kind != "details"]
    assert [str(event.time.date()) for event in events] == expected_dates


@pytest.mark.parametrize("zone_name", ["Europe/Berlin", "America/Chicago", "Pacific/Auckland"])
def test_dates_survive_time_zone_change(device, import_list, zone_name):
    log = "animal,event,date\n8,served,2026-04-02\n8,served,2026-04-03\n8,heat,2026-04-01 14:30\n"
    import_list(f"animal,calving,insemination,status\n7,{DATES},pregnant\n")
    import_list(log)
    zone = ZoneInfo(zone_name)
    device.config = device.config.model_copy(update={"timezone": zone})
    device.restart()
    records = device.get_records("herd_event")

    import_list(f"animal,calving,insemination,status\n7,{DATES},pregnant\n")
    cycle = import_list(log).get_cycle("7", device.now)

    assert device.get_records("herd_event") == records
    assert (str(to_local_date(cycle.gave_birth, zone)), cycle.pregnant) == ("2026-01-14", True)
    assert len(device.herd.get_events("8")) == 3


def compute_conception_rate(device):
    window = RateWindow.from_dates(None, None, device.now, timezone.utc, device.config.herd)
    return compute_figures(device.herd, window)[0].rate.mean


def test_conception_rate_needs_log_or_series_of_lists(device, import_row, import_list):
    import_row(f"{DATES},open")
    assert compute_conception_rate(device) is None
    import_row("2026-01-14,2026-06-11,bred")
    device.now += 40 * DAY
    import_row("2026-01-14,2026-06-11,pregnant")
    assert compute_conception_rate(device) == 1
    import_list("animal,event,date\n7,served,2026-03-12\n7,served,2026-04-02\n")
    assert compute_conception_rate(device) == pytest.approx(1 / 3)


def test_later_log_adds_outcome_to_service(import_list):
    import_list("animal,event,date,outcome\n7,served,2026-04-02,\n")
    herd = import_list("animal,event,date,outcome\n7,served,2026-04-02,pregnant\n")
    assert [event.outcome for event in herd.get_events("7")] == ["pregnant"]


def test_smartbow_log_imports_idempotently_with_its_conception_rate(
    device, import_list, shared_data
):
    text = (shared_data / "smartbow-days" / "events.csv").read_text()
    outcomes = [row["outcome"] for row in csv.DictReader(text.splitlines()) if row["outcome"]]
    revision = import_list(text).revision
    assert import_list(text).revision == revision
    expected_rate = outcomes.count("pregnant") / len(outcomes)
    assert compute_conception_rate(device) == pytest.approx(expected_rate, abs=0.02)


def build_service_list(date, status="bred"):
    return f"animal,insemination,status\n7,{date},{status}\n8,{date},{status}\n"


def test_older_list_does_not_correct_newer_one(device, read_list, import_list):
    import_list(build_service_list("2026-03-10"))
    import_list(build_service_list("2026-04-02", "pregnant"))
    records = device.get_records("herd_event")
    import_list(build_service_list("2026-03-10"))
    response = device.engine.apply_command(read_list(build_service_list("2026-02-18")).command)
    assert "older than one that was imported: 2 animals" in response.error
    assert device.get_records("herd_event") == records


def test_logged_parturition_of_known_sow_is_farrowing(import_list):
    import_list("animal,species\n7,sow\n")
    herd = import_list("animal,event,date\n7,parto,2026-04-02\n8,parto,2026-04-02\n")
    assert [herd.get_events(animal)[0].kind for animal in "78"] == ["farrowing", "calving"]
