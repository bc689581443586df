"""The MQTT discovery message that describes a box to Home Assistant."""

from importlib.metadata import version

from edge.common.config.schema import Config
from edge.engine.processor import ProcessorContext
from edge.engine.store.key_value import get_value, set_value

# The platform, name and value expression of each entity. Home Assistant limits a state to 255
# characters.
_ALERT_ENTITIES = {
    "open_alerts": ("sensor", "Open alerts", "value_json['count']"),
    "urgency": ("sensor", "Highest urgency", "value_json.urgency"),
    "first": ("sensor", "Most urgent alert", "value_json['first'][:255]"),
    "cows_in_heat": ("sensor", "Cows in heat", "value_json.kinds.get('cow_heat', 0)"),
    "sows_to_check": ("sensor", "Sows to check", "value_json.kinds.get('sow_swelling', 0)"),
    "attention": ("binary_sensor", "Needs attention", "'ON' if value_json['count'] else 'OFF'"),
}
_WORKLIST_ENTITIES = {
    "worklist": ("sensor", "Lines on today's list", "value_json['count']"),
    "to_inseminate": ("sensor", "To inseminate", "value_json.sections.inseminate"),
    "boar_checks": ("sensor", "To check with the boar", "value_json.sections.boar"),
    "work_due": (
        "binary_sensor",
        "Work is due",
        "'ON' if value_json.urgency in ['medium', 'high'] else 'OFF'",
    ),
}
# Home Assistant's recorder drops attributes above 16 KiB, so only the first lines are attached.
_WORKLIST_ATTRIBUTES = (
    "{{ {'sections': value_json.sections, 'items': value_json['items'][:40]} | tojson }}"
)


def publish_discovery(context: ProcessorContext) -> None:
    """Enqueue the discovery message, retained so that Home Assistant gets it on any start.

    If discovery is disabled or its topic has changed, clear the previous topic, which removes the
    device.
    """
    topic = get_discovery_topic(context.config)
    previous_topic = get_value(context.db, "home assistant topic", str)
    if previous_topic and previous_topic != topic:
        context.message_queue.clear_retained(previous_topic)
    if topic:
        context.message_queue.enqueue_message(
            topic, build_discovery_payload(context.config), "retained"
        )
        set_value(context.db, "home assistant topic", topic)


def build_discovery_payload(config: Config) -> dict[str, object]:
    device_id, topics = _build_device_id(config), config.topics
    components = {
        key: {
            "platform": platform,
            "name": name,
            "unique_id": f"{device_id}_{key}",
            "state_topic": topic,
            "value_template": "{{ " + expression + " }}",
        }
        for topic, entities in (
            (topics.open_alerts, _ALERT_ENTITIES),
            (topics.worklist, _WORKLIST_ENTITIES),
        )
        for key, (platform, name, expression) in entities.items()
    }
    components["worklist"] |= {
        "json_attributes_topic": topics.worklist,
        "json_attributes_template": _WORKLIST_ATTRIBUTES,
    }
    return {
        "device": {
            "identifiers": [device_id],
            "name": f"Penside {config.device}",
            "model": "Penside",
        },
        "origin": {"name": "Penside", "sw_version": version("penside")},
        "state_topic": config.topics.open_alerts,
        "availability": [
            {
                "topic": config.topics.status,
                "value_template": "{{ 'online' if value_json.state == 'online' else 'offline' }}",
            }
        ],
        "qos": 1,
        "components": components,
    }


def _build_device_id(config: Config) -> str:
    """Return an id of ASCII letters, digits, '_' and '-' that is unique per farm and device."""

    def escape_name(name: str) -> str:
        return "".join(c if c.isascii() and c.isalnum() else f"-{ord(c):x}-" for c in name)

    return f"penside_{escape_name(config.farm)}_{escape_name(config.device)}"


def get_discovery_topic(config: Config) -> str | None:
    """Return the discovery topic, or None if `home_assistant.enabled` is false."""
    settings = config.home_assistant
    return (
        f"{settings.prefix}/device/{_build_device_id(config)}/config" if settings.enabled else None
    )
