"""`penside causes`."""

import numpy as np

from edge.common.types.times import HOUR
from tests.support.cli import run_penside, run_penside_expecting_error, run_penside_json
from tests.support.pens import SENSORS, RearingBarn
from tests.support.waiting import wait_until

BARN = RearingBarn(0, batches=12, weeks=1, pigs=12, step_s=2 * HOUR, cold_effect=3)


def test_causes_requires_both_files_or_config():
    assert "both READINGS and ASSESSMENTS" in run_penside_expecting_error("causes", "readings.csv")
    assert "--config" in run_penside_expecting_error("causes")


def test_unconfirmed_rules_are_not_suggested(tmp_path):
    barn = RearingBarn(0, batches=12, weeks=1, pigs=12, step_s=2 * HOUR, cold_effect=0)
    output = run_penside("causes", *barn.write_files(tmp_path)).stdout
    assert output.startswith("These records give no reason to change anything")
    assert "lift" not in output


def test_store_gives_same_rules_as_files_and_daemon_alerts_on_them(farm, tmp_path):
    report = tmp_path / "report.html"
    file_rules = run_penside_json("causes", *BARN.write_files(tmp_path), "--report", report)[
        "rules"
    ]
    best_rule = file_rules[0]
    assert (best_rule["confirmed"], best_rule["if"][0]["factor"]) == (True, "air_temp")
    assert report.read_text().count("<img") == sum(rule["confirmed"] for rule in file_rules)
    assert f"air_temp at {best_rule['if'][0]['high']:g} or more" in report.read_text()

    daemon = farm().start().wait_until_online()
    for pen, times, values in BARN.generate_readings():
        readings = [
            {"pen": pen, "time": at}
            | {s: v for s, v in zip(SENSORS, row, strict=True) if not np.isnan(v)}
            for at, row in zip(times.tolist(), values.tolist(), strict=True)
        ]
        daemon.mqtt.publish("penside/oakfield/in/climate", readings)
    events = [
        {
            "kind": "assessment",
            "animal": pig,
            "pen": pen,
            "batch": batch,
            "time": f"{day}T09:00:00Z",
        }
        | {"necrosis": bool(necrosis), "sex": sex, "weight_kg": kg}
        for pig, pen, batch, day, necrosis, sex, kg in BARN.generate_assessments()
    ]
    assert daemon.send_command(id="assessed", type="record", events=events)["ok"]
    wait_until(lambda: daemon.get_received_count("climate") == 12 * 4 * 7 * 12)
    assert run_penside_json("causes", "--config", daemon.config_path)["rules"] == file_rules

    cold_week = [{"pen": "new", "time": times[-1] + n * HOUR, "air_temp": 15} for n in range(200)]
    daemon.mqtt.publish("penside/oakfield/in/climate", cold_week)
    alert_topic = f"{daemon.base_topic}/alert/+"
    alert = wait_until(
        lambda: [a for a in daemon.mqtt.get_payloads(alert_topic) if a["subject"] == "new"]
    )[0]
    assert (alert["kind"], alert["details"]["rules"][0]) == ("pen_climate", best_rule["id"])

    marked_rules = run_penside_json(
        "causes", "--config", daemon.config_path, "--plausible", best_rule["id"]
    )["rules"]
    assert [rule["id"] for rule in marked_rules if rule["plausible"]] == [best_rule["id"]]
    cypher = "MATCH (r:PenRule)-[:INVOLVES]->(f:Factor) WHERE r.plausible RETURN f.name AS name"
    assert wait_until(lambda: daemon.query_graph(cypher)) == [{"name": "air_temp"}]
