"""End-to-end tests of the panel in Chromium."""

import time
from datetime import timedelta

import pytest

from edge.adapters.mqtt.payloads.native import encode_readings
from edge.common.config.load import load_config
from edge.common.types.times import DAY, HOUR, to_datetime
from edge.features.herd.events import Calving, Details, Insemination, Weaning
from edge.panel.server import serve_panel
from edge.simulator.cows import SimulatedHeat, simulate_cows
from tests.support.browser import PHONE_VIEWPORT, WALL_VIEWPORT, submit_with_button
from tests.support.herd import make_cow_heat_finding, make_event_days_ago
from tests.support.waiting import wait_until

expect = pytest.importorskip("playwright.sync_api").expect

SPECIAL_NAMES = ["<b>Zoë</b>", "=1+1", "a/b#", "O'Neil", "007", ".."]


def test_pages_update_live_from_import_through_heat_to_return_check(farm, open_page):
    daemon = farm().start().wait_until_online()
    config, now = load_config(daemon.config_path), time.time() // HOUR * HOUR
    calving_date = (to_datetime(now) - timedelta(days=70)).date()
    rows = "".join(
        f"{cow};{name};tag{cow};{calving_date}\n" for cow, name in (("007", "Zoë"), ("8", ""))
    )
    (daemon.directory / "herd.csv").write_text(f"Animal;Name;Tag;Calving\n{rows}", encoding="utf-8")

    phone = open_page(f"{config.panel.url}records")
    phone.set_input_files("[name=list]", daemon.directory / "herd.csv")
    submit_with_button(phone, "Preview")
    submit_with_button(phone, "Import 6 records")
    expect(phone.get_by_role("heading", name="2 animals")).to_be_visible()

    phone.get_by_role("link", name="Today").click()
    wall = open_page(config.panel.url, WALL_VIEWPORT)
    for page in (phone, wall):
        expect(page.get_by_text("Nothing to do just now.")).to_be_visible()
        page.evaluate("window.neverReloaded = true")
    heat = SimulatedHeat("007", now - 10 * HOUR, multiple=4.5)
    recording = simulate_cows(["007", "8"], now - 10 * DAY, 10, heats=[heat])
    daemon.mqtt.publish("penside/oakfield/in/activity", encode_readings(recording.to_readings()))
    for page in (phone, wall):
        expect(page.locator("#inseminate .work-item")).to_contain_text("Zoë")

    submit_with_button(phone, "Served")
    expect(wall.locator(".recent")).to_contain_text("007 · Served")
    expect(wall.locator(".work-item")).to_have_count(0)
    assert [page.evaluate("window.neverReloaded") for page in (phone, wall)] == [True, True]
    cypher = (
        "MATCH (h:Alert)-[:ABOUT]->(a:Animal)<-[:HAPPENED_TO]-(:HerdEvent {kind: 'insemination'}) "
        "WHERE h.answer = 'served' RETURN a.name AS name"
    )
    daemon.wait_until_flushed(synced=True)
    assert wait_until(lambda: daemon.query_graph(cypher)) == [{"name": "007"}]

    assert daemon.stop() == 0
    expect(wall.get_by_text("No contact with the box.")).to_be_visible()
    with serve_panel(config, None, dict, get_time=lambda: time.time() + 21 * DAY):
        expect(wall.locator("#returns .work-item")).to_contain_text("Zoë")
        expect(wall.get_by_text("No contact with the box.")).to_be_hidden()


def test_special_names_are_escaped_and_link_to_animal_pages(panel, open_page):
    panel.record_events(
        *(make_event_days_ago(9, Details, name, name=name) for name in SPECIAL_NAMES)
    )
    panel.raise_alerts(*map(make_cow_heat_finding, SPECIAL_NAMES))
    page = open_page(panel.url)
    assert sorted(page.locator(".work-item .tag").all_inner_texts()) == sorted(SPECIAL_NAMES)
    for url in page.locator(".work-item .tag").evaluate_all("tags => tags.map(tag => tag.href)"):
        page.goto(url)
        assert page.locator("h1 .tag").inner_text() == page.locator(".work-item .tag").inner_text()


def test_worklist_fits_phone_with_large_buttons_and_keyboard_access(panel, open_page):
    panel.record_events(
        make_event_days_ago(4, Weaning, "1" * 60), make_event_days_ago(4, Weaning, "2")
    )
    page = open_page(panel.url)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_VIEWPORT["width"]
    sizes = [button.bounding_box() for button in page.locator(".work-item button").all()]
    assert min(min(size["width"], size["height"]) for size in sizes) >= 56

    page.locator(".work-item .tag").first.focus()
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".work-item")).to_have_count(1)
    expect(page.locator(".work-item")).to_be_focused()
    assert panel.get_events("1" * 60)[-1].standing is False
    submit_with_button(page, "Undo")
    expect(page.locator(".work-item")).to_have_count(2)

    panel.stop()
    submit_with_button(page, "Served")
    expect(page.get_by_text("this may not be saved")).to_be_visible()


def test_undo_toast_appears_only_in_submitting_tab(panel, open_page):
    panel.record_events(make_event_days_ago(4, Weaning, "1"), make_event_days_ago(4, Weaning, "2"))
    phone, wall = open_page(panel.url), open_page(panel.url, WALL_VIEWPORT)
    expect(phone.locator("#undo")).to_be_empty()
    submit_with_button(phone, "Not yet")
    expect(phone.locator("#undo")).to_contain_text("1 · Boar check: not yet")
    expect(wall.locator(".work-item")).to_have_count(1)
    expect(wall.locator("#undo")).to_be_empty()

    phone.locator("#undo p").click()
    expect(phone.locator("#undo")).to_be_empty()

    phone.goto(f"{panel.url}event?kind=weaning&animal=3")
    submit_with_button(phone, "Save")
    expect(phone.locator("#undo")).to_contain_text("3 · Weaning")
    phone.reload()
    expect(phone.locator("#undo")).to_be_empty()


@pytest.mark.parametrize("sow_count", [1, 4, 30])
def test_items_stay_under_section_heading_on_wide_screen(panel, open_page, sow_count):
    panel.record_events(*(make_event_days_ago(4, Weaning, f"s{n}") for n in range(sow_count)))
    panel.record_events(
        *(make_event_days_ago(days, Insemination, f"c{days}") for days in (19, 20, 21, 22, 40))
    )
    page = open_page(panel.url, WALL_VIEWPORT)
    for section in page.locator(".sections > *").all():
        heading_box = section.locator("h2").bounding_box()
        for item in (locator.bounding_box() for locator in section.locator(".work-item").all()):
            assert heading_box["x"] <= item["x"] < heading_box["x"] + heading_box["width"]
            assert heading_box["y"] < item["y"]
    assert len({item.bounding_box()["x"] for item in page.locator(".work-item").all()}) >= 3


def record_weanings(panel, count):
    panel.record_events(*(make_event_days_ago(4, Weaning, str(n)) for n in range(1, count + 1)))


def get_answer_button(page, sow, label):
    return page.locator(f'[id="boar:{sow}"]').get_by_role("button", name=label)


def test_undo_names_own_entry_when_another_phone_answers_during_the_response(panel, open_page):
    record_weanings(panel, 2)
    phone = open_page(panel.url)

    def answer_before_redirect(route):
        url = route.fetch(max_redirects=0).headers["location"]
        panel.http.post("/answer", data={"animal": "2", "answer": "standing"})
        route.fulfill(status=303, headers={"location": url})

    phone.route("**/answer", answer_before_redirect)
    get_answer_button(phone, 1, "Not yet").click()

    expect(phone.locator(".recent li").first).to_contain_text("2 · Boar check: standing")
    expect(phone.locator("#undo")).to_contain_text("1 · Boar check: not yet")


def test_tap_after_list_update_is_saved_unless_its_line_moved(panel, open_page):
    record_weanings(panel, 3)
    page = open_page(panel.url)
    # The clock is frozen, so every tap is within the guard time of the update.
    page.evaluate("performance.now = () => 1000")
    panel.http.post("/answer", data={"animal": "2", "answer": "not_yet"})
    expect(page.locator(".work-item")).to_have_count(2)

    get_answer_button(page, 3, "Not yet").click()
    expect(page.get_by_role("alert").filter(has_text="the list moved")).to_be_visible()
    get_answer_button(page, 1, "Not yet").click()

    expect(page.locator(".work-item")).to_have_count(1)
    assert [len(panel.get_events(sow)) for sow in "123"] == [2, 2, 1]


def test_print_shows_every_line_and_narrow_phone_does_not_overflow(make_panel, open_page):
    panel = make_panel(cameras=[{"name": "row", "source": "usb"}]).start()
    panel.record_events(*(make_event_days_ago(40, Insemination, f"c{n}") for n in range(36)))
    page = open_page(panel.url, {"width": 360, "height": 700}, locale="de")
    page.evaluate("document.body.style.fontFamily = 'monospace'")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#pregnancy .tag:visible")).to_have_count(4)

    page.emulate_media(media="print")

    expect(page.locator("#pregnancy .tag:visible")).to_have_count(36)
    expect(page.locator(".section-links")).to_be_hidden()


def test_vet_visit_is_answered_and_undone_at_once(panel, open_page):
    cows = [f"c{number}" for number in range(6)]
    panel.record_events(*(make_event_days_ago(40, Insemination, cow) for cow in cows))
    page = open_page(panel.url)
    page.get_by_role("link", name="Answer several at once").click()

    page.get_by_role("group", name="c4").get_by_text("Not pregnant").click()
    page.get_by_role("button", name="All the rest: Pregnant").click()
    page.get_by_role("button", name="Save the answers").click()

    expect(page.locator("#undo")).to_contain_text("c0 and 5 more")
    assert [panel.get_events(cow)[-1].pregnant for cow in cows] == [cow != "c4" for cow in cows]
    submit_with_button(page.locator("#undo"), "Undo")
    expect(page.locator("#pregnancy h2")).to_contain_text("6")


def test_mistyped_number_opens_question_that_offers_the_real_cow(panel, open_page):
    panel.record_events(make_event_days_ago(60, Calving, "111"))
    page = open_page(f"{panel.url}event?kind=do_not_breed&animal=0111")

    page.get_by_role("button", name="Save").click()
    page.get_by_role("dialog").get_by_role("button", name="Yes, save it for 111").click()

    expect(page.locator("#undo")).to_contain_text("111 · Do not breed")
    assert (panel.get_events("0111"), panel.get_events("111")[-1].kind) == ([], "do_not_breed")


def test_preview_maps_unknown_heading_and_status_and_remembers_them(panel, open_page, tmp_path):
    path = tmp_path / "list.csv"
    path.write_text("Beast;Status;Calving\n7;Keeper;2026-01-05\n", encoding="utf-8")
    page = open_page(f"{panel.url}records")

    def upload_list():
        page.goto(f"{panel.url}records")
        page.set_input_files("[name=list]", path)
        page.get_by_role("button", name="Preview").click()

    upload_list()
    for word, meaning in (("Beast", "Animal number"), ("Keeper", "Pregnant")):
        page.get_by_label(word).select_option(label=meaning)
        page.get_by_role("button", name="Preview again").click()
    page.get_by_role("button", name="Import").click()

    expect(page.locator(".animal")).to_contain_text("Pregnant")
    upload_list()
    expect(page.get_by_text("Nothing in it is new.")).to_be_visible()
