"""The worklist outside the panel, and where each animal is."""

import json
import time
from datetime import date

import jinja2
import pytest
from msgspec import structs

from edge.common.config.load import load_config
from edge.common.types.readings import Fix
from edge.common.types.times import DAY, MINUTE, to_datetime
from edge.common.types.worklist import Worklist
from edge.daemon.publishing.worklist import encode_worklist
from edge.features.herd.events import PenMove, Tag
from edge.features.proximity.summary import MAX_MESSAGE_BYTES
from edge.integrations.home_assistant import build_discovery_payload
from edge.panel.context import PanelContext
from edge.panel.worklist import export_worklist
from tests.support.cli import run_penside, run_penside_json
from tests.support.herd import NOON, make_cow_heat_finding, make_event_days_ago
from tests.support.waiting import wait_until

ZONES = {"areas": [{"zone": "feed", "corners": [[0, 0], [40, 0], [40, 5], [0, 5]]}]}


def export_list(panel):
    panel_context = PanelContext(panel.config, None, dict, lambda: panel.box.now)
    with panel_context.open_page_context() as context:
        return export_worklist(context)


@pytest.fixture
def located_panel(make_panel):
    """Cow 7 is in heat, and her newest possible fix is at the feed fence."""
    panel = make_panel(zones=ZONES).start()
    panel.record_events(
        make_event_days_ago(9, Tag, tag="a7"),
        make_event_days_ago(9, PenMove, group="High"),
    )
    panel.raise_alerts(make_cow_heat_finding())
    for fix in (Fix(NOON - 10, "a7", 31.24, 2), Fix(NOON - 60, "a7", 5, 20)):
        panel.run_on_engine_thread(panel.box.process_readings, [fix])
    return panel


def test_line_has_tags_and_newest_position(located_panel):
    (line,) = export_list(located_panel).items

    assert (line.section, line.animal, line.tags) == ("inseminate", "7", ["a7"])
    assert (line.position.x, line.position.y, line.position.zone) == (31.2, 2, "feed")
    assert line.text == (
        "Inseminate now, by 02:00 tonight. Steps 3.1 times her usual. "
        "High · feed fence, at 31 m, 2 m."
    )
    assert "7 High · feed fence, at 31 m, 2 m Inseminate now" in located_panel.get_page_text()
    assert 'class="marker" d="M31.24 2.0h0"' in located_panel.http.get("/animal?name=7").text


def test_old_position_is_not_shown(located_panel):
    located_panel.box.now += 16 * MINUTE

    assert export_list(located_panel).items[0].position is None
    assert "Where she is" not in located_panel.get_page_text("/animal", name="7")


def test_oversized_list_keeps_its_counts_and_first_items(located_panel):
    (line,) = export_list(located_panel).items
    items = [structs.replace(line, animal=str(number)) for number in range(9000)]
    worklist = Worklist(
        date=date(2026, 6, 10), count=9000, urgency="high", sections={}, items=items
    )

    payload = encode_worklist(worklist)

    assert 0.8 * MAX_MESSAGE_BYTES < len(payload) <= MAX_MESSAGE_BYTES
    assert (json.loads(payload)["count"], json.loads(payload)["items"][0]["animal"]) == (9000, "0")


def test_boar_checks_reach_retained_topic_home_assistant_and_command(farm):
    daemon = farm().start().wait_until_online()
    config = load_config(daemon.config_path)
    weaning_time = to_datetime(time.time() - 4 * DAY).isoformat()
    sows = [f"S{number}" for number in range(60)]
    assert daemon.send_command(id="1", type="wean", animals=sows, stalls="1-60", time=weaning_time)[
        "ok"
    ]

    def get_list(recorder):
        payloads = recorder.get_payloads(config.topics.worklist)
        return payloads and payloads[-1]["count"] == 60 and payloads[-1]

    wait_until(lambda: get_list(daemon.mqtt))
    late_subscriber = daemon.create_recorder(config.topics.worklist)
    worklist = wait_until(lambda: get_list(late_subscriber))

    assert {item["animal"] for item in worklist["items"]} == set(sows)
    assert worklist["items"][0]["text"] == (
        "Check with the boar, today. Day 4 after weaning. Stall 1."
    )
    assert run_penside_json("today", "--config", daemon.config_path) == worklist
    assert "S59" in run_penside("today", "--config", daemon.config_path).stdout

    def render(template):
        return jinja2.Template(template).render(value_json=worklist)

    entities = build_discovery_payload(config)["components"]
    assert {
        entity["name"]: render(entity["value_template"])
        for entity in entities.values()
        if entity["state_topic"] == config.topics.worklist
    } == {
        "Lines on today's list": "60",
        "To inseminate": "0",
        "To check with the boar": "60",
        "Work is due": "ON",
    }
    attributes = json.loads(render(entities["worklist"]["json_attributes_template"]))
    assert attributes["items"] == worklist["items"][:40]
