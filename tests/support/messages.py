"""Parse MQTT messages through the input routes, without a broker."""

import json
from collections import Counter

from paho.mqtt.client import topic_matches_sub

from edge.adapters.mqtt.payloads.routes import build_input_routes
from edge.common.config.schema import Config
from edge.common.types.readings import Batch

RECEIVED_TIME = 1_700_000_000.0


def build_routes(**settings):
    return build_input_routes(Config(farm="oakfield", device="barn1", **settings))


def parse_message(topic, payload, **settings):
    """Return the readings parsed from a message, and the drop counts by reason."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    batch, drops = Batch(), Counter()
    for route in build_routes(**settings):
        if topic_matches_sub(route.topic, topic):
            route.parse_message(topic, body, RECEIVED_TIME, batch)
    for fault in batch.faults:
        drops[fault.reason] += fault.count
    return [reading for same_type in batch.by_type.values() for reading in same_type], drops
