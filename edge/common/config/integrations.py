"""The `home_assistant`, `notify` and `metrics` config sections."""

from datetime import time
from ipaddress import IPv4Address
from typing import Annotated

from pydantic import Field, IPvAnyAddress

from edge.common.config.base import ConfigPath, ConfigSection, Port
from edge.common.types.addresses import LOOPBACK
from edge.common.types.alerts import Urgency


class HomeAssistantSettings(ConfigSection):
    enabled: bool = True
    prefix: Annotated[str, Field(pattern=r"^[\w-]+(/[\w-]+)*$")] = "homeassistant"


class QuietHours(ConfigSection):
    """A daily interval in local time, which may span midnight."""

    start: time
    end: time

    def contains_time(self, local_time: time) -> bool:
        if self.start <= self.end:
            return self.start <= local_time < self.end
        return local_time >= self.start or local_time < self.end


class NotifySettings(ConfigSection):
    # Apprise URLs, one per line. They contain tokens, so they are kept out of the config.
    urls_file: ConfigPath
    least_urgency: Urgency = "medium"
    quiet_hours: QuietHours | None = None


class MetricsSettings(ConfigSection):
    host: IPvAnyAddress = IPv4Address(LOOPBACK)
    port: Port
