"""The Home Assistant discovery message and its state topic."""

import re

import jinja2

from edge.common.types.commands import Acknowledge
from edge.engine.store.message_queue import MessageQueue
from edge.integrations.home_assistant import get_discovery_topic, publish_discovery
from tests.support.findings import ONSET, make_finding, raise_alerts

OPEN_ALERTS_TOPIC = "penside/oakfield/barn1/open"


def run_discovery(harness):
    with harness.engine.open_transaction() as context:
        publish_discovery(context)
    return harness


def render_entity_states(harness):
    """Render each entity's `value_template` as Home Assistant would."""
    messages = harness.get_queued_messages()
    discovery = messages[get_discovery_topic(harness.config)]
    payload = messages[discovery["state_topic"]]
    return {
        entity["name"]: jinja2.Template(entity["value_template"]).render(value_json=payload)
        for entity in discovery["components"].values()
        if entity["state_topic"] == discovery["state_topic"]
    }


def test_open_topic_tracks_count_and_highest_urgency(box):
    harness = box()
    assert harness.get_queued_messages()[OPEN_ALERTS_TOPIC] == {
        "count": 0,
        "urgency": "none",
        "first": "",
        "kinds": {},
    }

    medium_alert, high_alert = raise_alerts(
        harness, make_finding("1"), make_finding("2", urgency="high")
    )
    harness.engine.apply_command(Acknowledge(alert=medium_alert.id))
    assert (
        harness.get_queued_messages()[OPEN_ALERTS_TOPIC]["count"],
        harness.get_queued_messages()[OPEN_ALERTS_TOPIC]["urgency"],
    ) == (2, "high")

    with harness.engine.open_transaction() as context:
        context.alerts.close_alert(high_alert.id, ONSET + 1)
    assert (
        harness.get_queued_messages()[OPEN_ALERTS_TOPIC]["count"],
        harness.get_queued_messages()[OPEN_ALERTS_TOPIC]["urgency"],
    ) == (1, "medium")


def test_entities_render_state_from_open_topic(box):
    harness = run_discovery(box())
    assert render_entity_states(harness)["Needs attention"] == "OFF"

    raise_alerts(
        harness, make_finding("{{ 1 + 1 }}", urgency="high"), make_finding("8", kind="sow_swelling")
    )

    assert render_entity_states(harness) == {
        "Open alerts": "2",
        "Highest urgency": "high",
        "Most urgent alert": "{{ 1 + 1 }}: In heat",
        "Cows in heat": "1",
        "Sows to check": "1",
        "Needs attention": "ON",
    }


def test_device_ids_are_ascii_and_unique_for_similar_names(box):
    names = [("a_b", "c"), ("a", "b_c"), ("a.b", "c"), ("Süd", "c")]
    topics = {get_discovery_topic(box(farm=farm, device=device).config) for farm, device in names}

    assert len(topics) == len(names)
    assert all(re.fullmatch(r"homeassistant/device/[\w-]+/config", t, re.ASCII) for t in topics)


def test_disabling_discovery_clears_retained_topic(box):
    topic = get_discovery_topic(run_discovery(box()).config)

    harness = run_discovery(box(home_assistant={"enabled": False}))

    (message,) = (n for n in MessageQueue(harness.db).read_after(0, 100) if n.topic == topic)
    assert (message.retention, message.payload) == ("last", b"")
