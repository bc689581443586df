"""Two real daemons on one Mosquitto, and the panel of the one that did not raise the alert."""

import re
import time
from contextlib import closing

import httpx

from edge.common.types.times import HOUR
from edge.engine.store.alerts import find_alert
from edge.engine.store.database import open_for_reading
from tests.support.box import EngineHarness
from tests.support.cli import run_penside_json
from tests.support.findings import make_finding, raise_alerts
from tests.support.herd import make_cow_heat_finding
from tests.support.panel import extract_page_text
from tests.support.waiting import is_listening, wait_until


def test_answer_is_saved_locally_and_reaches_peer_that_is_online_or_off(farm, mosquitto):
    local, peer = (farm(broker=mosquitto.settings, device=name) for name in ("barn1", "barn2"))
    store = EngineHarness(peer.directory / "data", farm="oakfield", device="barn2")
    store.now = time.time()
    (heat_alert,) = raise_alerts(
        store, make_cow_heat_finding("55", onset=store.now // 1 - 10 * HOUR)
    )
    (lens_alert,) = raise_alerts(
        store, make_finding("row", kind="lens", about_animal=False, text="Clean the lens.")
    )
    store.db.close()
    for daemon in (local.start(), peer.start()):
        daemon.wait_until_online()

    def export_events(daemon):
        events = run_penside_json("export", "events", "--config", daemon.config_path)["events"]
        return [(event["animal"], event["event"]) for event in events]

    url = f"http://127.0.0.1:{local.settings['panel']['port']}"
    with httpx.Client(base_url=url, timeout=120) as panel:

        def wait_for_text(text):
            return wait_until(
                lambda: text in extract_page_text(page := panel.get("/")) and page.text
            )

        wait_for_text("55 On barn2 Inseminate now")
        answer_form = {"alert": heat_alert.id, "animal": "55", "revision": "1", "answer": "served"}
        for _ in range(2):
            assert panel.post("/answer", data=answer_form).status_code == 303
        answered_page = wait_for_text("55 · Served")
        assert "Inseminate" not in answered_page
        wait_until(lambda: export_events(local) == export_events(peer) == [("55", "insemination")])

        undo_form = dict(re.findall(r'name="(ids)" value="(.*?)"', answered_page))
        assert panel.post("/withdraw", data=undo_form).status_code == 303
        wait_for_text("55 On barn2 Inseminate now")
        wait_until(lambda: export_events(peer) == [])

        peer.stop()
        wait_for_text("No contact with barn2")
        local.stop()
        mosquitto.stop()
        mosquitto.start()
        local.reset_recorder()
        local.start().wait_until_online()
        wait_until(lambda: is_listening(local.settings["panel"]["port"]))
        wait_for_text("55 On barn2 Inseminate now")
        wait_for_text("Clean the lens.")
        for form in ({**answer_form, "revision": "2"}, {"alert": lens_alert.id, "answer": "done"}):
            assert panel.post("/answer", data=form).status_code == 303
        wait_until(lambda: "Clean the lens." not in panel.get("/").text)
        assert "Inseminate now" not in panel.get("/").text

    peer.start()
    with closing(open_for_reading(peer.directory / "data")) as db:
        alert_ids = (lens_alert.id, heat_alert.id)
        wait_until(lambda: [find_alert(db, key).answer for key in alert_ids] == ["done", "served"])
