import sqlite3
import zipfile
from contextlib import closing, suppress

import pytest
from msgspec import json

from edge.common.types.errors import UnavailableError, UserError
from edge.daemon.command_client import open_writable_store
from edge.engine.store import backup as backup_module
from edge.engine.store.backup import restore_backup, write_backup
from edge.engine.store.database import (
    DamagedStoreError,
    open_for_writing,
    open_transaction,
    verify_integrity,
)
from edge.engine.store.recovery import replace_damaged_store
from edge.features.pipeline import RECOVERABLE_TABLES
from tests.support.farm_inputs import make_weaning_command
from tests.support.findings import make_finding, raise_alerts

PAGE_BYTES = 4096


def add_sows(harness, count):
    command = {
        **make_weaning_command("0"),
        "events": [make_weaning_command(str(n))["events"][0] for n in range(count)],
    }
    assert harness.engine.apply_command(json.encode(command)).ok
    return harness


def count_sows(harness):
    return len(harness.herd.get_animals())


def test_recovery_copies_herd_records_on_both_sides_of_corrupt_page(box):
    harness = add_sows(box(), 1000)
    harness.db.close()
    store = harness.config.data_dir / "penside.db"
    content = bytearray(store.read_bytes())
    # Find a page of `herd_records`: its rows have the animal's name before the body, and the
    # outbox's rows do not.
    page = content.index(b'500{"') // PAGE_BYTES * PAGE_BYTES
    content[page : page + PAGE_BYTES] = b"\xff" * PAGE_BYTES
    store.write_bytes(content)
    with pytest.raises(DamagedStoreError):
        harness.restart()
    harness.db.close()

    replace_damaged_store(harness.config.data_dir, RECOVERABLE_TABLES)

    harness.restart()
    verify_integrity(harness.db)
    assert 950 < count_sows(harness) < 1000


@pytest.mark.parametrize("table", ["herd_records", "alerts"])
def test_recovery_loses_only_the_undecodable_row(box, table):
    harness = add_sows(box(), 3)
    raise_alerts(harness, *(make_finding(name, kind="lame_cow") for name in "abc"))
    harness.db.execute(f"UPDATE {table} SET body = ? WHERE rowid = 2", (b'{"id";"x"}',))
    with pytest.raises(DamagedStoreError):
        harness.restart()
    harness.db.close()

    replace_damaged_store(harness.config.data_dir, RECOVERABLE_TABLES)

    harness.restart()
    published = [topic for topic in harness.get_queued_messages() if "/alert/" in topic]
    assert count_sows(harness) + len(published) == 5


def test_renamed_box_keeps_alert_ids_and_uses_only_new_topics(box):
    (alert,) = raise_alerts(box(), make_finding())

    renamed = box(device="barn2")
    (revised,) = raise_alerts(renamed, make_finding(text="Still in heat"))

    assert revised.id == alert.id
    assert f"penside/oakfield/barn2/alert/{alert.id}" in renamed.get_queued_messages()
    assert not any("barn1" in topic for topic in renamed.get_queued_messages())


def test_open_rejects_newer_schema_version(box):
    harness = box()
    harness.db.execute("PRAGMA user_version = 99")

    with pytest.raises(UserError, match="newer Penside"):
        open_for_writing(harness.config.data_dir)


def test_restore_recovers_store_and_files_and_quarantines_replaced_ones(box, tmp_path):
    harness = add_sows(box(), 3)
    data_directory = harness.config.data_dir
    (data_directory / "pictures").mkdir()
    (data_directory / "pictures" / "one.jpg").write_bytes(b"a picture")
    write_backup(data_directory, tmp_path / "backup.zip")
    add_sows(harness, 5).db.close()
    (data_directory / "pictures" / "one.jpg").unlink()

    replaced = restore_backup(tmp_path / "backup.zip", data_directory)

    harness.restart()
    assert count_sows(harness) == 3
    assert (data_directory / "pictures" / "one.jpg").read_bytes() == b"a picture"
    with closing(sqlite3.connect(replaced / "penside.db")) as old:
        assert old.execute("SELECT count(*) FROM herd_records").fetchone() == (5,)


@pytest.mark.parametrize("fault", ["missing", "cut short", "another zip"])
def test_restore_of_invalid_backup_changes_nothing(box, tmp_path, fault):
    harness, backup = add_sows(box(), 3), tmp_path / "backup.zip"
    if fault == "cut short":
        write_backup(harness.config.data_dir, backup)
        backup.write_bytes(backup.read_bytes()[:-200])
    elif fault == "another zip":
        zipfile.ZipFile(backup, "w").close()

    with pytest.raises(UserError, match=r"backup\.zip"):
        restore_backup(backup, harness.config.data_dir)

    harness.restart()
    assert count_sows(harness) == 3


def test_write_backup_rejects_existing_target(box, tmp_path):
    (tmp_path / "taken.zip").write_text("precious")

    with pytest.raises(UserError, match="already exists"):
        write_backup(box().config.data_dir, tmp_path / "taken.zip")


@pytest.mark.parametrize("completed_move_count", range(7))
def test_interrupted_restore_leaves_old_or_new_data_whole(
    box, tmp_path, monkeypatch, completed_move_count
):
    harness = add_sows(box(), 3)
    password_file = harness.config.data_dir / "password.json"
    password_file.write_text("3")
    password_file.chmod(0o600)
    write_backup(harness.config.data_dir, tmp_path / "backup.zip")
    add_sows(harness, 5).db.close()
    password_file.write_text("5")
    moves, move_durably = iter(range(completed_move_count)), backup_module.move_durably

    def move_or_die(source, target):
        next(moves)
        move_durably(source, target)

    with monkeypatch.context() as patch, suppress(StopIteration):
        patch.setattr(backup_module, "move_durably", move_or_die)
        restore_backup(tmp_path / "backup.zip", harness.config.data_dir)

    with open_writable_store(harness.config):
        harness.restart()
    assert (
        count_sows(harness) == int(password_file.read_text()) == (3 if completed_move_count else 5)
    )
    assert password_file.stat().st_mode & 0o777 == 0o600
    replaced = harness.config.data_dir.glob("replaced-*/*")
    expected_names = ["password.json", "penside.db"] if completed_move_count else []
    assert sorted(path.name for path in replaced) == expected_names


def test_sql_error_is_not_reported_as_disk_failure(box):
    db = box().db
    with pytest.raises(sqlite3.OperationalError), open_transaction(db):
        db.execute("SELECT no_such_column FROM alerts")

    db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UnavailableError, match="full"), open_transaction(db):
        db.execute("INSERT INTO facts VALUES ('large', zeroblob(1000000))")
