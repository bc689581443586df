"""Small inputs for tests that run real processes."""

from tests.support.box import EngineHarness
from tests.support.findings import make_finding, raise_alerts

POSITION_TOPIC = "penside/oakfield/in/position"


def make_fix_payload(second, tag="101"):
    return {"tag": tag, "time": 1_600_000_000 + second, "x": 1.0, "y": 2.0}


def make_weaning_command(animal):
    event = {"kind": "weaning", "animal": animal, "time": "2020-09-13T12:00:00Z"}
    return {"type": "record", "events": [event]}


def store_alerts(daemon, count):
    """Store `count` alerts in a box that is not started yet, and return their ids."""
    box = EngineHarness(
        daemon.directory / "data", farm=daemon.settings["farm"], device=daemon.settings["device"]
    )
    alerts = raise_alerts(box, *(make_finding(str(n), kind="lame_cow") for n in range(count)))
    box.db.close()
    return [alert.id for alert in alerts]
