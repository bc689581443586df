"""Generate a least-privilege Mosquitto ACL file for the broker's users."""

from collections.abc import Iterator

from edge.common.config.schema import Config
from edge.daemon.subscriptions import group_routes_by_broker
from edge.integrations.home_assistant import get_discovery_topic


def build_acl_file(config: Config) -> str:
    box_user = config.main_broker.username or config.device
    sync_user = (config.sync.login and config.sync.login.username) or "sync"
    users = {
        box_user: _iter_box_rules(config),
        sync_user: _iter_sync_rules(config),
        f"{config.farm}-sensors": (f"write {topic}" for topic in _list_input_topics(config)),
        f"{config.farm}-viewer": _iter_viewer_rules(config),
    }
    return "\n".join(
        f"user {user}\n" + "".join(f"topic {rule}\n" for rule in rules)
        for user, rules in users.items()
    )


def _iter_box_rules(config: Config) -> Iterator[str]:
    all_devices = config.topics.all_devices
    yield f"readwrite {config.topics.build_device_topic('#')}"
    yield from (f"read {topic}" for topic in _list_input_topics(config))
    yield from (
        f"read {t}"
        for t in (all_devices.status, all_devices.build_alert_topic("+"), all_devices.response)
    )
    yield f"read {all_devices.build_herd_topic(config.device)}"
    yield f"read {all_devices.build_herd_receipt_topic(config.device)}"
    yield f"write {all_devices.command}"
    if topic := get_discovery_topic(config):
        yield f"write {topic}"


def _iter_sync_rules(config: Config) -> Iterator[str]:
    for all_devices in config.synced_topic_filters:
        yield f"read {all_devices.records}"
        yield f"write {all_devices.receipt}"


def _iter_viewer_rules(config: Config) -> Iterator[str]:
    yield f"read {config.topics.build_farm_topic('#')}"
    yield f"write {config.topics.all_devices.command}"
    if config.home_assistant.enabled:
        yield f"read {config.home_assistant.prefix}/#"
        # Home Assistant's birth message and last will.
        yield f"write {config.home_assistant.prefix}/status"


def _list_input_topics(config: Config) -> list[str]:
    return [route.topic for route in group_routes_by_broker(config)[config.main_broker]]
