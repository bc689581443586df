"""`penside export`."""

import csv
import io
import json
from datetime import date

import pytest
from typer.testing import CliRunner

from edge.adapters.tables.columns import ReadOptions
from edge.cli.main import build_app
from edge.common.types.errors import UserError
from edge.common.types.times import DAY, HOUR, compute_day_start, to_datetime
from edge.engine.store.database import open_transaction
from edge.features.herd.events import (
    UNDATED,
    Assessment,
    Calving,
    Details,
    Insemination,
    PregnancyCheck,
    Tag,
)
from edge.features.herd.importing.reader import read_herd_list
from edge.features.proximity.files.pairs import read_pairs_table
from tests.support.findings import make_finding, raise_alerts
from tests.support.herd import NOON, make_cow_heat_finding, make_event_days_ago, record_events
from tests.support.positions import MIDNIGHT, make_distant_fixes, make_stationary_fixes
from tests.support.special_names import SPECIAL_NAMES


@pytest.fixture
def harness(box, tmp_path):
    settings = "farm: oakfield\ndevice: barn1\ntimezone: America/Chicago\ndata_dir: data\n"
    (tmp_path / "penside.yaml").write_text(settings)
    instance = box(timezone="America/Chicago")
    instance.now = NOON
    return instance


@pytest.fixture
def run_export(harness, tmp_path):
    def call_export(*arguments):
        command_line = ["export", *map(str, arguments), "--config", str(tmp_path / "penside.yaml")]
        result = CliRunner().invoke(build_app(), command_line, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return call_export


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_events_round_trip_through_import(harness, run_export, tmp_path):
    events = [
        *(make_event_days_ago(30, Insemination, name, sire=name) for name in SPECIAL_NAMES),
        *(
            make_event_days_ago(1, PregnancyCheck, name, pregnant=name == "007")
            for name in SPECIAL_NAMES
        ),
        Details(
            animal="007", time=to_datetime(NOON - 90 * DAY), species="cow", name="=A1", parity=2
        ),
        make_event_days_ago(2, Assessment, pen="01", batch="-3", necrosis=False, weight_kg=31.5),
        make_event_days_ago(80, Tag, tag="276000312312345"),
    ]
    withdrawn_event = make_event_days_ago(3, Calving)
    record_events(harness, *events, withdrawn_event, Tag(animal="8", time=UNDATED, tag="undated"))
    record_events(harness, withdraw=[withdrawn_event])
    run_export("events", "-o", tmp_path / "events.csv")
    import_command = read_herd_list(
        tmp_path / "events.csv", ReadOptions(zone=harness.config.timezone)
    ).command
    assert set(import_command.events) == set(events)


def test_special_names_are_escaped_in_csv_and_preserved_in_json(harness, run_export):
    raise_alerts(
        harness,
        *(make_cow_heat_finding(name, NOON - n * HOUR) for n, name in enumerate(SPECIAL_NAMES)),
    )
    cells = [row["animal"] for row in parse_csv(run_export("alerts"))]
    assert cells == ["'007", "O'Neil", "a/b#", "'=1+1", "<b>Zoë</b>"]
    alerts = json.loads(run_export("alerts", "--json"))["alerts"]
    assert [alert["animal"] for alert in alerts] == list(reversed(SPECIAL_NAMES))


def test_alert_row_has_answer_and_local_time(harness, run_export):
    raise_alerts(harness, make_cow_heat_finding())
    record_events(harness, make_event_days_ago(0, Insemination))
    (row,) = parse_csv(run_export("alerts"))
    assert (row["state"], row["answer"], row["advice"]) == ("answered", "served", "")
    assert row["onset"] == "2026-06-09T21:00:00-05:00"


@pytest.mark.parametrize("table", ["alerts", "events"])
def test_date_range_covers_whole_local_days_across_dst_change(harness, run_export, table):
    start = compute_day_start(date(2025, 11, 2), harness.config.timezone)
    end = start + 25 * HOUR
    for name, at in {"before": start - 1, "first": start, "last": end - 1, "after": end}.items():
        raise_alerts(harness, make_finding(name, onset=at))
        record_events(harness, Calving(animal=name, time=to_datetime(at)))

    def export_animals(*range_options):
        return [row["animal"] for row in parse_csv(run_export(table, *range_options))]

    assert export_animals("--from", "2025-11-02", "--to", "2025-11-02") == ["first", "last"]
    assert export_animals("--from", "2025-11-03") == ["after"]
    assert len(export_animals("--from", "0001-01-01", "--to", "9999-12-31")) == 4


def test_pairs_use_animal_ids_and_round_trip(harness, run_export, tmp_path):
    record_events(harness, Tag(animal="007", time=UNDATED, tag="a"))
    positions, noon = {"a": (0, 0), "=1+1": (1, 0)}, MIDNIGHT + 12 * HOUR
    harness.process_readings(
        [
            *make_distant_fixes(positions, noon - 1),
            *make_stationary_fixes(positions, noon, noon + 600),
        ]
    )
    harness.engine.flush()
    (published,) = harness.get_queued_messages()["penside/oakfield/barn1/proximity/2024-05-06"][
        "pairs"
    ]
    run_export("pairs", "-o", tmp_path / "pairs.csv")
    (day,) = read_pairs_table(tmp_path / "pairs.csv", ReadOptions())
    assert (day.date, day.animals) == ("2024-05-06", ["007", "=1+1"])
    assert day.seconds.sum() == published["seconds"] > 0
    assert parse_csv(run_export("pairs", "--from", "2024-05-07")) == []


def test_export_reads_snapshot_during_write_transaction(harness, run_export):
    record_events(harness, make_event_days_ago(1, Calving))
    with open_transaction(harness.db):
        harness.db.execute("DELETE FROM herd_records")
        assert len(parse_csv(run_export("events"))) == 1


def test_icar_uses_given_identifier_schemes(harness, run_export, tmp_path):
    record_events(harness, make_event_days_ago(1, Calving, "NL 6802 5082 9"))
    file = tmp_path / "new" / "ade.json"
    run_export("icar", "--animal-scheme", "eu.bovine", "--location", "nl.ubn:0123", "-o", file)
    (calving,) = json.loads(file.read_bytes())["parturitions"]["member"]
    assert calving["animal"] == {"scheme": "eu.bovine", "id": "NL 6802 5082 9"}
    assert calving["location"] == {"scheme": "nl.ubn", "id": "0123"}


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("alerts", "--from", "2024-05-02", "--to", "2024-05-01"), "is after --to"),
        (("events", "-o", "events.XLSX"), "End the name in .csv"),
        (("events", "-o", "events.csv", "--json"), "Give one of the two"),
        (("pairs", "-o", "."), "cannot be written"),
        (("icar", "--location", "0123"), "its scheme, a colon"),
    ],
)
def test_invalid_export_options_name_the_cause(
    run_export, arguments, expected_message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match=expected_message):
        run_export(*arguments)
