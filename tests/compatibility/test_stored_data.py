"""Today's code opens what release 85bcb31 stored, and continues from it."""

import json
import zipfile

import msgspec
import pytest

from edge.engine.store.database import open_snapshot
from edge.features.cow.identity.store import load_animal_bins
from tests.compatibility.harness import (
    RELEASE_DIRECTORY,
    collect_key_paths,
    extract_farm,
    list_quarantined_files,
    query_graph,
    read_tables,
    run_json,
)

# For each table whose rows the new input must leave unchanged, the columns to compare.
IMMUTABLE_COLUMNS = {
    "commands": "id",
    "herd_records": "number id version animal",
    "activity_bins": "hour animal measure",
    "cows": "animal first",
    "cow_heats": "animal onset",
    "alerts": "id kind subject onset",
    "outbox": "kind key",
    "climate_quarters": "pen quarter sensor total count",
    "climate_sensors": "pen sensor",
    "pen_rules": "id",
    "mating_plan": "cow",
    "proximity_days": "date complete",
    "sow_sizes": "stall time width_cm length_cm perimeter_cm distance_m",
    "sow_counts": "stall hour posture outcome pictures",
    "sow_rises": "animal half_day time width length perimeter",
    "sow_pictures": "stall block time jpeg",
    "sow_alert_pictures": "alert stall before_time before after_time after",
}
# The release kept the tag T9 as a cow of its own, although its record puts it on cow 104.
MERGED_ROWS = {"cows": {("T9", 1_772_897_400.0)}}
# For each table of encoded structs: the key columns, the body column and its decoder.
BODY_COLUMNS = {
    "facts": ("name", "value", json.loads),
    "alerts": ("id", "body", json.loads),
    "outbox": ("kind key", "body", json.loads),
    "cow_heats": ("animal onset", "body", json.loads),
    "unadvised_heats": ("animal kind", "body", json.loads),
    "sow_stays": ("stall", "body", json.loads),
    "position_checkpoints": ("source", "body", msgspec.msgpack.decode),
    "proximity_days": ("date", "totals", msgspec.msgpack.decode),
}


def select_columns(rows, columns):
    return [tuple(row[column] for column in columns.split()) for row in rows]


def decode_bodies(tables, table):
    key_columns, body_column, decode = BODY_COLUMNS[table]
    keys = ("/".join(map(str, key)) for key in select_columns(tables[table], key_columns))
    return {key: decode(row[body_column]) for key, row in zip(keys, tables[table], strict=True)}


def decode_before_and_after(upgrade, table):
    return decode_bodies(upgrade.tables_before, table), decode_bodies(upgrade.tables_after, table)


def read_expected(name):
    """Return what the release itself gave for the same farm and input."""
    return json.loads((RELEASE_DIRECTORY / "expected.json").read_text())[name]


def test_fixture_has_rows_in_every_table(upgrade):
    assert all(upgrade.tables_before.values())


def test_no_store_or_graph_is_quarantined(upgrade):
    assert list_quarantined_files(upgrade.directory) == []


@pytest.mark.parametrize(("table", "columns"), IMMUTABLE_COLUMNS.items(), ids=IMMUTABLE_COLUMNS)
def test_rows_survive_the_upgrade(upgrade, table, columns):
    rows_before = set(select_columns(upgrade.tables_before[table], columns))
    missing_rows = rows_before - set(select_columns(upgrade.tables_after[table], columns))
    assert missing_rows == MERGED_ROWS.get(table, set())


def test_every_stored_bin_is_in_the_history_of_a_cow(upgrade):
    """The last hour is left out, because the new input adds to it."""
    rows = upgrade.tables_before["activity_bins"]
    first_hour, last_hour = (select(row["hour"] for row in rows) for select in (min, max))
    expected = {
        (row["hour"], {"T9": "104"}.get(row["animal"], row["animal"]), row["measure"], row["total"])
        for row in rows
        if row["hour"] < last_hour
    }
    with open_snapshot(upgrade.directory / "data") as db:
        actual = {
            stored[:4]
            for row in upgrade.tables_after["cows"]
            for stored in load_animal_bins(db, row["animal"], first_hour, last_hour)
        }
    assert expected - actual == set()


def test_history_of_tag_that_was_recorded_late_belongs_to_its_cow(upgrade):
    with open_snapshot(upgrade.directory / "data") as db:
        bins = load_animal_bins(db, "104", 1_772_895_600 // 3600, 1_773_324_000 // 3600 + 1)
    assert sum(stored.measure == "distance_m" for stored in bins) == 19


@pytest.mark.parametrize("table", BODY_COLUMNS)
def test_rewritten_bodies_keep_their_field_names(upgrade, table):
    """A field that is renamed without pinning its stored name is reset to its default."""
    before, after = decode_before_and_after(upgrade, table)
    # These two are keyed by data, not by field names: the current health issues and quarter hours.
    data_keys = ("ailments.", "live.live.ledger.waiting.")
    missing_paths = collect_key_paths(before) - collect_key_paths(after)
    assert before != after
    assert {path for path in missing_paths if not path.startswith(data_keys)} == set()


def test_counters_continue_and_a_processed_inbox_file_is_not_read_again(upgrade):
    assert upgrade.expected_counts.items() <= upgrade.counts.items()
    assert upgrade.status["readings"]["climate"]["dropped"]["out_of_limits"] == 1


def test_open_alerts_keep_their_id_and_state_and_are_not_raised_again(upgrade):
    before, after = (
        {
            alert_id: (alert["state"], alert["onset"], alert["detected"])
            for alert_id, alert in alerts.items()
            if alert["kind"] in ("cow_heat", "sow_swelling", "pen_climate")
        }
        for alerts in decode_before_and_after(upgrade, "alerts")
    )
    assert sorted(state for state, *_ in before.values()) == [
        "acknowledged",
        "closed",
        "open",
        "open",
    ]
    assert after == before


def test_sow_baselines_are_not_restarted_by_the_next_frame(upgrade):
    before, after = decode_before_and_after(upgrade, "sow_stays")
    assert upgrade.status["cameras"]["row"]["outcomes"]["hidden"] > 2, "the frame was not measured"
    for stall, expected_state in (("7", "swollen"), ("8", "quiet")):
        assert after[stall]["time"] > before[stall]["time"]
        assert after[stall]["outlook"]["state"] == expected_state
        for field in ("animal", "setup", "since", "seen", "episode", "last_flagged"):
            assert after[stall][field] == before[stall][field]
    assert after["9"]["empty_since"] == before["9"]["empty_since"]


def test_open_heat_continues_with_its_history(upgrade):
    before, after = decode_before_and_after(upgrade, "cow_heats")
    (key,) = (key for key in before if key.startswith("101/"))
    assert after.keys() == before.keys()
    assert after[key]["updated"] > before[key]["updated"]
    for field in ("onset", "detected", "seen", "cycle_days"):
        assert after[key][field] == before[key][field]


def test_contact_seconds_continue_from_the_checkpoint_and_journal(upgrade):
    pairs = run_json(upgrade.directory, "export", "pairs")["pairs"]
    seconds = {f"{pair['date']} {pair['a']} {pair['b']}": pair["seconds"] for pair in pairs}
    assert seconds == read_expected("contact_seconds")


def test_herd_events_keep_their_fields_and_ids(upgrade):
    """`herd show` computes each id from the decoded event, so a changed encoding shows here."""
    records = upgrade.tables_before["herd_records"]
    latest_records = {record["id"]: record for record in records}
    expected_events = {
        event_id: json.loads(record["body"])["event"]
        for event_id, record in latest_records.items()
        if record["version"] % 2
    }
    events = {
        event.pop("id"): event
        for animal in {record["animal"] for record in records}
        for event in run_json(upgrade.directory, "herd", "show", animal)["events"]
    }
    assert len({event["kind"] for event in expected_events.values()}) == 18
    assert events == expected_events


def test_climate_rules_keep_every_field(upgrade):
    output = run_json(upgrade.directory, "causes", "--list", "--config", "penside.yaml")
    rules = {rule["id"]: rule for rule in output["rules"]}
    for row in upgrade.tables_before["pen_rules"]:
        assert_contains(rules[row["id"]], json.loads(row["body"])["rule"])


def assert_contains(actual, expected):
    """Assert equality, except that `actual` may have more keys at any depth."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == pytest.approx(expected)


def test_graph_is_readable_before_sync_and_gains_no_duplicates(upgrade):
    assert {node["id"] for node in upgrade.alert_nodes_before} == {
        row["id"] for row in upgrade.tables_before["alerts"]
    }
    for cypher, expected_count in read_expected("graph_counts").items():
        assert query_graph(upgrade.directory, f"{cypher} RETURN count(*) AS n") == [
            {"n": expected_count}
        ], cypher


def test_panel_accepts_only_the_released_password(upgrade):
    assert upgrade.panel_statuses["released-password"] == 200
    assert upgrade.panel_statuses["wrong-password"] != 200


def test_installed_model_keeps_its_id_and_needs_the_current_check(upgrade):
    model = run_json(upgrade.directory, "model", "show")
    assert (model["id"], model["validated"]) == ("1fea838c7291", False)
    assert model["check"]["measured"] > 0


def test_label_files_are_read(upgrade):
    assert run_json(upgrade.directory, "evaluate", "labels")["check"]["labelled"] == 1


def test_added_signs_edges_and_papers_are_read(upgrade):
    knowledge = run_json(upgrade.directory, "knowledge", "show", "gate_rattling")
    assert "own records" in [edge["source"] for edge in knowledge["edges"]]
    assert run_json(upgrade.directory, "knowledge", "import", "tables/papers.ris")["added"] == 0


def test_saved_rule_search_is_extended(tmp_path):
    (extract_farm(tmp_path) / "new.csv").write_text("mucus,bellowing\n")
    assert run_json(tmp_path, "rules", "new.csv", "--add-to", "search.npz")["transactions"] == 5


def test_mating_model_gives_the_stored_plan(tmp_path):
    directory = extract_farm(tmp_path)
    plan = read_tables(directory)["mating_plan"]
    output = run_json(directory, "mating", "advise", "--top", 3, "--config", "penside.yaml")
    advice = {row["cow"]: row for row in output["cows"]}
    for row in plan:
        assert_contains(advice[row["cow"]]["sires"], json.loads(row["body"])["sires"])


def test_backup_restores_every_file_and_row(upgrade, tmp_path):
    (tmp_path / "penside.yaml").write_text("farm: oakfield\ndevice: barn1\n")
    output = run_json(tmp_path, "restore", RELEASE_DIRECTORY / "backup.zip")

    assert {"restored", "replaced"} <= output.keys()
    tables = read_tables(tmp_path)
    for table, rows in upgrade.tables_before.items():
        assert len(tables[table]) >= len(rows), table
    with zipfile.ZipFile(RELEASE_DIRECTORY / "backup.zip") as backup:
        for name in backup.namelist():
            if name != "penside.db" and not name.endswith("/"):
                assert (tmp_path / "data" / name).read_bytes() == backup.read(name)
