import json
import shutil
from types import SimpleNamespace

import httpx
import pytest

from tests.compatibility.harness import (
    STOP_TIME,
    assign_free_ports,
    extract_farm,
    query_graph,
    read_config,
    read_tables,
    run_daemon,
    run_json,
)


def count_readings(status):
    return {kind: counts["received"] for kind, counts in status["readings"].items()}


def collect_panel_statuses(directory):
    """Return the HTTP status of the start page after logging in with each password."""
    statuses = {}
    for password in ("wrong-password", "released-password"):
        base_url = f"http://127.0.0.1:{read_config(directory)['panel']['port']}"
        with httpx.Client(base_url=base_url, timeout=60) as client:
            client.post("/login", data={"password": password})
            statuses[password] = client.get("/").status_code
    return statuses


@pytest.fixture(scope="session")
def upgrade(tmp_path_factory):
    """The released farm after today's daemon has processed the next half hour of its input."""
    directory = extract_farm(tmp_path_factory.mktemp("upgrade"))
    # The released model passed only the first check, so it now measures only on a simulated camera.
    config = read_config(directory)
    config["cameras"][0]["simulated"] = True
    assign_free_ports(directory, config)
    tables_before = read_tables(directory)
    facts = {row["name"]: json.loads(row["value"]) for row in tables_before["facts"]}
    readings = json.loads((directory / "next" / "readings.json").read_text())
    shutil.copy(directory / "next" / "20260312T150500Z.jpg", directory / "frames")
    # Files are read oldest first, so if inbox.json were lost, old.csv would be counted before it.
    (directory / "inbox" / "new.csv").write_text(f"pen,time,air_temp\n5,{STOP_TIME},27\n")
    expected_counts = {
        kind: facts["tally"][kind]["received"] + len(batch) + (kind == "climate")
        for kind, batch in readings.items()
    }
    alert_nodes = query_graph(directory, "MATCH (a:Alert) RETURN a.id AS id")

    def is_finished(status):
        counts, camera = count_readings(status), status["cameras"]["row"]
        return (
            all(counts[kind] >= count for kind, count in expected_counts.items())
            and camera["frames"] > facts["camera/row"]["frames"]
            and status["settled"]
            and not status["unsynced"]
        )

    with run_daemon(directory, start_time=STOP_TIME + 1800) as daemon:
        for kind, batch in readings.items():
            daemon.publish_json(f"in/{kind}", batch)
        panel_statuses = collect_panel_statuses(directory)
        daemon.wait_for_status(is_finished)
        status = daemon.status
        watch_output = run_json(directory, "watch", "--once")
    return SimpleNamespace(
        directory=directory,
        tables_before=tables_before,
        tables_after=read_tables(directory),
        alert_nodes_before=alert_nodes,
        expected_counts=expected_counts,
        counts=count_readings(status),
        status=status,
        watch_output=watch_output,
        panel_statuses=panel_statuses,
    )
