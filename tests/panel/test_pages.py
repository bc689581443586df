"""The panel's pages and forms, over HTTP."""

import logging
import re
import socket
from datetime import date

import pytest

from edge.common.types.camera import FrameResult, StallObservation, VulvaDimensions
from edge.common.types.readings import Activity
from edge.common.types.times import DAY, HOUR, MINUTE, to_datetime
from edge.engine.alerts.transitions import open_alert
from edge.engine.store.peers import save_peer_alerts
from edge.features.herd.commands import ImportHerd
from edge.features.herd.events import (
    KINDS,
    Calving,
    Details,
    Insemination,
    Left,
    PenMove,
    SeenHeat,
    Weaning,
)
from edge.features.mating.types import PlanMatings, SireChoice, SireChoices
from edge.panel.app import PAGES
from edge.simulator.cows import SimulatedHeat, simulate_cows
from edge.simulator.herd import simulate_records
from edge.simulator.positions import simulate_fixes
from tests.support.findings import make_finding
from tests.support.herd import NOON, make_cow_heat_finding, make_event_days_ago
from tests.support.panel import extract_page_text
from tests.support.waiting import wait_until

SIRES = (
    SireChoice(sire="Atlas", expected_kg=8120, low_kg=7000, high_kg=9300, inbreeding=0.031),
    SireChoice(sire="<b>Bolt</b>", index=810, inbreeding=0),
)


def test_best_sires_are_shown_only_for_advised_cow(panel):
    choices = SireChoices(cow="7", sires=SIRES, basis="By yield.", records_until=date(2024, 1, 1))
    assert panel.run_on_engine_thread(
        panel.box.engine.apply_command, PlanMatings(cows=(choices,))
    ).ok
    panel.raise_alerts(make_cow_heat_finding("7"), make_cow_heat_finding("8"))

    atlas, bolt = "Atlas (about 8120 kg, inbreeding 3.1%)", "<b>Bolt</b> (inbreeding 0.0%)"
    assert f"Sires: {atlas}, {bolt}." in panel.get_page_text()
    assert panel.get_page_text().count("Sires:") == 1
    assert f"Best sires {atlas} {bolt} By yield." in panel.get_page_text("/animal", name="7")
    assert "Best sires" not in panel.get_page_text("/animal", name="8")


def submit_undo_form(panel):
    form = dict(re.findall(r'name="(ids|restore)" value="(.*?)"', panel.http.get("/").text))
    assert panel.http.post("/withdraw", data=form).status_code == 303


def test_pages_render_with_empty_store_and_no_external_urls(panel):
    # "/camera" needs a camera.
    for path in PAGES.keys() - {"/camera"}:
        response = panel.http.get(path, params={"name": "7", "kind": "calving", "section": "boar"})
        assert response.status_code == 200, path
        assert not re.search(r'(src|href|action)="(?![/#])|="//', response.text)
    assert "Nothing to do just now. No herd records yet." in panel.get_page_text()
    assert panel.http.get("/?all=nothing").status_code == 404


def test_work_item_shows_action_deadline_and_reasons(panel):
    panel.record_events(
        make_event_days_ago(400, Details, name="Bella"), make_event_days_ago(21, Insemination)
    )
    panel.raise_alerts(make_cow_heat_finding())
    assert (
        "7 Bella Inseminate now by 02:00 tonight A return, 21 days after service. "
        "Steps 3.1 times her usual. Served Seen in heat False alarm"
    ) in panel.get_page_text()


def test_observed_heat_stays_listed_until_insemination(panel):
    heat = SimulatedHeat("7", NOON - 12 * HOUR)
    panel.run_on_engine_thread(
        panel.box.process_readings,
        simulate_cows(["7"], NOON - 9 * DAY, 9, heats=[heat]).to_readings(),
    )
    (alert,) = panel.run_on_engine_thread(panel.box.get_alerts)
    panel.http.post("/answer", data={"alert": alert["id"], "answer": "seen"})
    assert [alert["answer"] for alert in panel.run_on_engine_thread(panel.box.get_alerts)] == [
        "seen"
    ]
    assert re.search(r"Inseminate now by \S+ \w+ Seen in heat\.", panel.get_page_text())
    panel.http.post("/answer", data={"alert": alert["id"], "answer": "served"})
    assert "Nothing to do just now" in panel.get_page_text()
    assert "Cow alerts that were right 100% 1 of 1" in panel.get_page_text()


def test_manual_heat_is_listed_and_excluded_from_alert_precision(panel):
    panel.record_events(make_event_days_ago(0.1, SeenHeat))
    assert "Inseminate 1 7" in panel.get_page_text()
    assert "Cow alerts that were right" not in panel.get_page_text()


def test_cow_with_unanswered_heat_is_not_listed_as_no_heat(panel):
    panel.record_events(make_event_days_ago(100, Calving), make_event_days_ago(100, Calving, "8"))
    for alert in panel.raise_alerts(make_cow_heat_finding(onset=NOON - 9 * DAY)):
        panel.run_on_engine_thread(
            panel.box.engine.context.alerts.close_alert, alert.id, NOON - 7 * DAY
        )
    assert "No heat seen 1 8 Have her examined" in panel.get_page_text()


def test_duplicate_answer_is_idempotent(panel):
    for _ in range(2):
        panel.box.now += 1
        panel.http.post("/answer", data={"animal": "7", "answer": "served", "revision": "0"})
    assert len(panel.get_events("7")) == 1


def test_duplicate_event_form_is_idempotent(panel):
    page = panel.http.get("/event?kind=insemination").text
    form = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page))
    for _ in range(2):
        panel.box.now += 1
        assert panel.http.post("/record", data={**form, "animal": "7"}).status_code == 303
    assert len(panel.get_events("7")) == 1


@pytest.mark.parametrize("entered_id", ["7", "bella"])
def test_id_similar_to_known_animal_is_saved_only_after_confirmation(panel, entered_id):
    panel.record_events(make_event_days_ago(9, Details, "007", name="Bella"))
    insemination_form = {"kind": "insemination", "animal": entered_id}
    for path, form in (("/record", insemination_form), ("/wean", {"animals": f"8, {entered_id}"})):
        assert "Did you mean 007?" in extract_page_text(panel.http.post(path, data=form))
    assert panel.get_events(entered_id) == []
    panel.http.post("/record", data={**insemination_form, "confirmed": "yes"})
    assert len(panel.get_events(entered_id)) == 1


def test_service_of_cow_that_has_left_needs_confirmation(panel):
    panel.record_events(make_event_days_ago(9, Left))
    response = panel.http.post("/record", data={"kind": "insemination", "animal": "7"})
    assert "7 is recorded as having left" in extract_page_text(response)
    assert len(panel.get_events("7")) == 1


def test_weaning_expands_range_and_offers_undo_for_all(panel):
    response = panel.http.post("/wean", data={"animals": "101-112"}, follow_redirects=True)
    assert "12 animals" in extract_page_text(response)
    assert "101 and 11 more" in extract_page_text(response)


def test_group_is_synchronised_by_its_name(panel):
    groups = {"1": "High", "2": "High", "3": "Low"}
    panel.record_events(*(make_event_days_ago(9, PenMove, a, group=g) for a, g in groups.items()))
    panel.http.post("/record", data={"kind": "synchronised", "animals": "high"})
    assert [len(panel.get_events(animal)) for animal in groups] == [2, 2, 1]


def test_adding_sire_keeps_time_of_service(panel):
    panel.box.now += 42
    page = panel.http.post(
        "/answer", data={"animal": "7", "answer": "served"}, follow_redirects=True
    )
    (service,) = panel.get_events("7")
    assert f'replaces={service.id}">Add sire' in page.text

    form = {"kind": "insemination", "animal": "7", "date": "2026-06-10", "clock": "12:00"}
    panel.http.post("/record", data={**form, "sire": "Atlas", "replaces": service.id})

    assert [(e.time, e.sire) for e in panel.get_events("7")] == [(service.time, "Atlas")]
    assert '<option value="Atlas">' in panel.http.get("/").text


def test_batch_saves_valid_answers_on_given_date_and_reports_the_rest(panel):
    panel.record_events(make_event_days_ago(9, Left, "2"))
    lines = {"line:animal=1": "served", "line:animal=2": "served", "line:animal=3": ""}
    response = panel.http.post("/answers", data={**lines, "date": "2026-06-09", "sire": "Atlas"})

    assert "1 could not be: 2 is recorded as having left" in extract_page_text(response)
    assert [(e.time.day, e.sire) for e in panel.get_events("1")] == [(9, "Atlas")]
    assert panel.get_events("3") == []


def test_animals_has_pages_and_search_ignores_accents(panel):
    panel.record_events(
        *(make_event_days_ago(9, Details, str(n), name="Søs Zoë") for n in range(130))
    )
    last_page = panel.get_page_text("/animals", q="sos ZOE", page=2)
    assert "130 animals 120 Søs Zoë" in last_page
    assert "Previous Page 2 of 2" in last_page
    assert "130 animals" in panel.get_page_text("/animals", q="zoé")


def test_rates_of_large_herd_appear_without_blocking_pages(panel):
    cows = [str(number) for number in range(250)]
    panel.record_events(
        *(make_event_days_ago(60, Insemination, cow, outcome="open") for cow in cows)
    )
    assert wait_until(lambda: "0 of 250" in panel.get_page_text())


def test_box_page_has_no_tick_for_input_that_stopped(panel):
    def get_position_class():
        return re.search(r'<tr class="(\w+)">\s*<th>Position', panel.http.get("/box").text)[1]

    counts = {"received": 5, "newest": to_datetime(NOON - 17 * MINUTE)}
    panel.status = {"readings": {"position": counts}, "brokers": {"b:1883": "connected"}}
    assert get_position_class() == "good"
    panel.status["brokers"] = {"b:1883": "Connection refused"}
    assert get_position_class() == "bad"
    panel.status["brokers"] = {"b:1883": "connected"}
    panel.raise_alerts(make_finding("barn1", kind="box_no_position", about_animal=False))
    assert get_position_class() == "bad"


def test_cow_whose_tag_stopped_is_hardly_seen_and_not_least_social(panel):
    start = NOON - 3 * HOUR
    for fixes in simulate_fixes(list("1234"), start, NOON, interval_s=MINUTE):
        readings = [f for f in fixes.to_readings() if f.tag != "4" or f.time < start + 20 * MINUTE]
        panel.run_on_engine_thread(panel.box.process_readings, readings)
    panel.run_on_engine_thread(panel.box.engine.flush)

    least_social, hardly_seen = (
        panel.http.get("/network").text.split("Least company")[1].split("Hardly seen")
    )
    assert sorted(re.findall(r"name=(\d)", least_social)) == list("123")
    assert re.findall(r"name=(\d)", hardly_seen) == ["4"]


def test_long_sections_are_truncated_except_boar_checks(panel):
    panel.record_events(*(make_event_days_ago(21, Insemination, f"c{n}") for n in range(30)))
    panel.record_events(*(make_event_days_ago(4, Weaning, f"s{n}") for n in range(30)))
    assert panel.http.get("/").text.count('class="overflow-item"') == 26
    assert panel.get_page_text().count("Day 4 after weaning") == 30
    assert panel.get_page_text(all="returns").count("Watch for a return") == 30


def test_old_alert_is_listed_and_marked_stale(panel):
    onset = 1_462_147_200
    panel.raise_alerts(make_cow_heat_finding(onset=onset))
    panel.status = {"readings": {"activity": {"received": 5, "newest": to_datetime(onset)}}}
    assert (
        "Stale data: the newest activity reading is from 2 May 2016, 00:00."
        in panel.get_page_text()
    )
    assert "7 Stale Her window has passed" in panel.get_page_text()


def test_today_page_warns_of_old_herd_records(panel):
    panel.record_events(make_event_days_ago(1, Calving))
    assert "Herd records were updated today." in panel.get_page_text()
    panel.box.now += 9 * DAY
    assert "Herd records are 9 days old" in panel.get_page_text()


def test_import_age_is_shown_despite_recent_answers(panel):
    panel.run_on_engine_thread(
        panel.box.engine.apply_command, ImportHerd(events=(make_event_days_ago(1, Calving),))
    )
    panel.box.now += 20 * DAY
    panel.http.post("/answer", data={"animal": "8", "answer": "served"})
    assert "updated today. The last list was imported 20 days ago." in panel.get_page_text()


def test_unused_answer_suppresses_stale_warning_until_readings_resume(panel):
    stale_counts = {"received": 5, "newest": to_datetime(NOON - DAY)}
    panel.status = {"readings": dict.fromkeys(("position", "camera", "range"), stale_counts)}
    no_readings_finding = make_finding(
        "barn1", kind="box_no_position", about_animal=False, onset=NOON
    )
    (alert,) = panel.raise_alerts(no_readings_finding)
    assert re.findall(r"newest (\w+)", panel.get_page_text()) == ["position"]
    assert "no longer use" not in panel.get_page_text()

    panel.box.now += 3 * DAY
    assert "We no longer use them" in panel.get_page_text()
    panel.http.post("/answer", data={"alert": alert.id, "answer": "unused"})
    assert "Stale data" not in panel.get_page_text()
    assert "Nothing to do" in panel.get_page_text()

    # New readings close the alert, so the warning returns when they stop again.
    panel.run_on_engine_thread(panel.box.engine.context.alerts.close_alert, alert.id, panel.box.now)
    assert "Stale data" in panel.get_page_text()


def test_layout_warns_of_disconnected_broker(panel):
    panel.status = {"brokers": {"barn.test:1883": "refused"}}
    assert "cannot reach the broker barn.test:1883" in panel.get_page_text("/animals")


def test_peer_alert_is_listed_and_answer_is_saved_locally(panel):
    alert = open_alert("barn2", make_cow_heat_finding("55"))
    initial_revision = panel.http.get("/revision").text
    panel.run_on_engine_thread(save_peer_alerts, panel.box.db, {("barn2", alert.id): alert})
    panel.status = {"neighbours": [{"device": "barn2", "state": "lost", "alerts": [alert]}]}
    assert panel.http.get("/revision").text != initial_revision
    assert "No contact with barn2" in panel.get_page_text()
    assert "55 On barn2 Inseminate now" in panel.get_page_text()
    assert "barn2 no contact, 1 open alert" in panel.get_page_text("/box")

    form = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', panel.http.get("/").text))
    panel.http.post("/answer", data={**form, "answer": "served"})
    assert [(event.kind, event.at) for event in panel.get_events("55")] == [
        ("insemination", panel.box.now)
    ]
    assert "Inseminate now" not in panel.get_page_text()


def test_equipment_alert_stays_listed_after_acknowledgement(panel):
    (alert,) = panel.raise_alerts(
        make_finding("row", kind="x", about_animal=False, text="Clean it.")
    )
    panel.http.post("/answer", data={"alert": alert.id, "answer": "acknowledge"})
    assert "Equipment 1 row Noted Clean it." in panel.get_page_text()


def test_every_event_kind_has_a_form(panel):
    for kind in KINDS:
        assert "Save" in panel.get_page_text("/event", kind=kind)
    assert "clear mucus" in panel.get_page_text("/event", kind="seen_sign")


def test_event_uses_farm_timezone_and_correction_can_be_undone(make_panel):
    panel = make_panel(timezone="America/Chicago").start()
    form = {"kind": "insemination", "animal": "7", "sire": "Atlas", "date": "2026-06-01"}
    assert panel.http.post("/record", data=form).headers["location"].startswith("/animal?name=7&")
    (original_event,) = panel.get_events("7")
    assert original_event.time.isoformat() == "2026-06-01T05:00:00+00:00"
    assert "place of: Served: sire Atlas" in panel.get_page_text(
        "/event", **form, replaces=original_event.id
    )

    panel.box.now += 5
    panel.http.post("/record", data={**form, "sire": "Baron", "replaces": original_event.id})
    assert [event.sire for event in panel.get_events("7")] == ["Baron"]
    assert "withdrawn Served: sire Atlas" in panel.get_page_text("/animal", name="7")
    submit_undo_form(panel)
    assert panel.get_events("7") == [original_event]


@pytest.mark.parametrize(
    ("path", "form", "expected_message"),
    [
        ("/record", {"kind": "calving", "animal": " "}, "number is missing"),
        ("/record", {"kind": "calving", "animal": "7", "date": "soon"}, "Write the date as"),
        ("/record", {"kind": "calving", "animal": "7", "date": "0026-01-01"}, "supported years"),
        ("/wean", {"animals": "1 2 3", "stalls": "1-2"}, "3 sows do not fit"),
        ("/wean", {"animals": "7" * 500}, "200"),
        ("/answer", {"animal": "7" * 500, "answer": "served"}, "200"),
        ("/import", {"id": "gone"}, "Choose the file again"),
    ],
)
def test_invalid_form_returns_400_with_reason(panel, path, form, expected_message):
    response = panel.http.post(path, data=form)
    assert response.status_code == 400
    assert expected_message in extract_page_text(response)
    assert "No animals found" in panel.get_page_text("/animals")


def test_undo_withdraws_whole_weaning_batch(panel):
    panel.http.post("/wean", data={"animals": "007 8\nBig Sue", "stalls": "4-6"})
    assert "Big Sue Stall 6" in panel.get_page_text("/animals", q="sue")
    assert "007 and 2 more" in panel.get_page_text()
    submit_undo_form(panel)
    assert "No animals found" in panel.get_page_text("/animals")


def test_pages_show_cow_chart_companions_and_network(panel):
    cows = [str(number) for number in range(1, 9)]
    panel.run_on_engine_thread(
        panel.box.engine.apply_command, simulate_records(NOON, cows, other_sow_count=5)
    )
    panel.run_on_engine_thread(
        panel.box.process_readings, simulate_cows(cows, NOON - 6 * DAY, 6, heats=[]).to_readings()
    )
    for fixes in simulate_fixes(cows, NOON - 6 * HOUR, NOON, interval_s=5 * MINUTE):
        panel.run_on_engine_thread(panel.box.process_readings, fixes.to_readings())
    panel.run_on_engine_thread(panel.box.engine.flush)

    page = panel.http.get("/animal?name=1")
    assert re.search(r'<path class="series1" d="([^"]*)', page.text)[1].count("L") > 100
    assert "Companions 2 " in extract_page_text(page)
    assert panel.http.get("/network").text.count("<circle") == len(cows)
    assert "Weaning to service" in panel.get_page_text()


def test_sensor_kind_selects_event_buttons_without_records(panel):
    panel.run_on_engine_thread(
        panel.box.process_readings, simulate_cows(["7"], NOON - DAY, 1, heats=[]).to_readings()
    )
    assert "Pregnancy check Dried off Calving" in panel.get_page_text("/animal", name="7")


def test_sow_page_shows_sizes_and_image(make_panel):
    panel = make_panel(cameras=[{"name": "row", "source": "usb"}]).start()
    observations = (
        StallObservation("row", "standing", None, VulvaDimensions(3.8, 5.7, 15, 0.8), b"a jpeg"),
    )
    panel.run_on_engine_thread(
        panel.box.process_readings,
        [FrameResult(NOON - hours * HOUR, "row", observations) for hours in (3, 2, 1)],
    )
    page = panel.http.get("/animal?name=row")
    assert "vulva width, cm" in extract_page_text(page)
    assert "still learning" in extract_page_text(page)
    image_url = re.search(r'<img src="(/vulva[^"]*)', page.text)[1].replace("&amp;", "&")
    assert panel.http.get(image_url).content == b"a jpeg"


def test_revision_changes_only_after_new_record(panel):
    initial_revision = panel.http.get("/revision").text
    assert panel.http.get("/revision").text == initial_revision
    panel.record_events(make_event_days_ago(0, SeenHeat))
    assert panel.http.get("/revision").text != initial_revision


def test_port_in_use_logs_warning(make_panel, caplog):
    panel = make_panel()
    with socket.create_server(("127.0.0.1", panel.config.panel.port)):
        panel.start()
    assert [r.levelno for r in caplog.records if "panel.port" in r.message] == [logging.WARNING]


def test_cow_page_charts_every_measure_in_its_unit(panel):
    readings = [
        Activity(NOON - hours * HOUR, animal="7", steps=100, rumination_s=1200, temperature_c=39)
        for hours in range(48, 0, -1)
    ]
    panel.run_on_engine_thread(panel.box.process_readings, readings)

    text = panel.get_page_text("/animal", name="7")

    assert re.findall(r"her usual (\D+) (\d+)", text) == [
        ("Steps per hour", "100"),
        ("Rumination, minutes per hour", "20"),
        ("Temperature, °C", "39"),
    ]


def test_illness_and_calving_alerts_are_listed(panel):
    panel.raise_alerts(
        make_finding("7", kind="cow_illness", text="7 may be unwell."),
        make_finding("8", kind="cow_calving", text="8 may be calving."),
    )
    assert re.search(
        "Have a look 1 7 .*be unwell.*Due to calve 1 8 .*be calving", panel.get_page_text()
    )


def test_preview_names_list_that_is_older_than_imported_one(panel):
    services = tuple(make_event_days_ago(1, Insemination, animal) for animal in "78")
    panel.run_on_engine_thread(
        panel.box.engine.apply_command, ImportHerd(events=services, source="list")
    )
    older_list = b"animal,insemination\n7,2026-02-18\n8,2026-02-18\n"
    response = panel.http.post("/preview", files={"list": ("herd.csv", older_list)})
    assert "older than one that was imported" in response.text
