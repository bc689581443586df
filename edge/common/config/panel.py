"""The `panel` config section."""

from ipaddress import ip_address
from typing import Annotated

from pydantic import AfterValidator, Field

from edge.common.config.base import ConfigPath, ConfigSection, Port
from edge.common.types.addresses import LOOPBACK


def _normalize_host(host: str) -> str:
    try:
        return str(ip_address(LOOPBACK if host.lower() == "localhost" else host))
    except ValueError:
        raise ValueError(
            "give one of this box's IP addresses, or 0.0.0.0 for all interfaces"
        ) from None


HostName = Annotated[str, Field(pattern=r"^[\w.-]+$"), AfterValidator(str.lower)]


class PanelSettings(ConfigSection):
    host: Annotated[str, AfterValidator(_normalize_host)] = LOOPBACK
    port: Port = 8080
    # Allowed Host header values, in addition to the box's IP addresses and host name.
    names: tuple[HostName, ...] = ()
    # A file that translates the panel's texts.
    words: ConfigPath | None = None
    # Pedometers may upload only at milking, so a shorter gap is normal.
    stale_after_hours: Annotated[float, Field(gt=0)] = 14

    @property
    def needs_password(self) -> bool:
        """Whether other machines can connect. `names` on loopback implies a reverse proxy."""
        return bool(self.names) or not ip_address(self.host).is_loopback

    @property
    def url(self) -> str:
        """The panel's URL for a browser on the box itself."""
        host = LOOPBACK if self.host == "0.0.0.0" else "::1" if self.host == "::" else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"
