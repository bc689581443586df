"""Maps each input topic to its broker and payload parser."""

from collections.abc import Callable
from dataclasses import dataclass

from edge.adapters.mqtt.payloads.field_map import FieldMapParser
from edge.adapters.mqtt.payloads.native import NativeParser
from edge.common.config.inputs import VALUE_NAMES, FieldMap
from edge.common.config.schema import Config
from edge.common.config.services import Broker
from edge.common.types.readings import Batch


@dataclass(frozen=True)
class Route:
    # None for the main broker.
    broker: Broker | None
    topic: str
    kind: str
    # Called with (topic, payload, received_at, batch). Appends the message's readings and faults to
    # the batch, and never raises.
    parse_message: Callable[[str, bytes, float, Batch], None]
    # Names the values whose unit is assumed, if there are any.
    unit_warning: str | None = None


def build_input_routes(config: Config) -> list[Route]:
    topics, zone = config.topics, config.timezone
    scopes = (
        [topics.build_device_topic, topics.build_farm_topic]
        if config.inputs.farm_wide
        else [topics.build_device_topic]
    )
    native_routes = [
        Route(None, topic("in", kind), kind, NativeParser(kind, zone).parse_message)
        for kind in VALUE_NAMES
        for topic in scopes
    ]
    mapped_routes = [
        Route(
            sensor.broker,
            sensor.topic,
            sensor.kind,
            FieldMapParser(sensor, zone).parse_message,
            _format_unit_warning(sensor),
        )
        for sensor in config.inputs.sensors
    ]
    return native_routes + mapped_routes


def _format_unit_warning(sensor: FieldMap) -> str | None:
    assumed_units = sensor.list_assumed_units()
    if not assumed_units:
        return None
    assumptions = ", ".join(f"{name} in {unit}" for name, unit in assumed_units.items())
    return (
        f"{sensor.topic}: no unit is stated, so it is read as {assumptions}. "
        "Give each under `values` as {path: …, unit: …}."
    )
