"""Addresses and credentials of the MQTT broker and the graph database."""

import os
from ipaddress import IPv4Address
from typing import Annotated

from pydantic import Field, IPvAnyAddress, SecretStr, model_validator

from edge.common.config.base import ConfigPath, ConfigSection, Port
from edge.common.types.addresses import LOOPBACK
from edge.common.types.errors import UserError


class Credentials(ConfigSection):
    """A username, with a password that is inline, in a file or in an environment variable."""

    username: str | None = None
    password: SecretStr | None = None
    password_file: ConfigPath | None = None
    password_env: str | None = None

    @model_validator(mode="after")
    def _validate_password_source(self) -> "Credentials":
        sources = (self.password, self.password_file, self.password_env)
        source_count = sum(source is not None for source in sources)
        if source_count > 1:
            raise ValueError("give only one of password, password_file and password_env")
        if source_count and self.username is None:
            raise ValueError("a password needs a username")
        return self

    def get_password(self) -> str | None:
        password = self._read_password()
        if password == "":
            raise UserError(f"the password of {self.username} is empty")
        return password

    def _read_password(self) -> str | None:
        if self.password_file:
            try:
                return self.password_file.read_text(encoding="utf-8").strip()
            except OSError as error:
                raise UserError(f"password_file {self.password_file}: {error.strerror}") from None
        if self.password_env:
            if self.password_env not in os.environ:
                raise UserError(f"password_env: set {self.password_env} in the environment")
            return os.environ[self.password_env]
        return self.password.get_secret_value() if self.password else None


class TlsSettings(ConfigSection):
    """The server's certificate is always verified: against `ca_file`, or the system's roots."""

    ca_file: ConfigPath | None = None
    cert_file: ConfigPath | None = None
    key_file: ConfigPath | None = None


class Broker(Credentials):
    """An MQTT broker to connect to."""

    host: Annotated[str, Field(min_length=1)]
    port: Port = 1883
    tls: TlsSettings | None = None
    # MQTT 5 is tried first, since only it can request a large in-flight window. If false, only
    # 3.1.1 is used.
    mqtt5: bool = True

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class EmbeddedBrokerSettings(Credentials):
    """The broker that the daemon starts when none is configured."""

    host: IPvAnyAddress = IPv4Address(LOOPBACK)
    port: Port = 1883

    @model_validator(mode="after")
    def _require_password_if_exposed(self) -> "EmbeddedBrokerSettings":
        has_password = self.password or self.password_file or self.password_env
        if not (self.host.is_loopback or has_password):
            raise ValueError("other machines can reach this host: add a username and password_file")
        return self

    def to_client_settings(self) -> Broker:
        """Return the settings with which a local client connects to this broker."""
        local_host = (
            {4: LOOPBACK, 6: "::1"}[self.host.version] if self.host.is_unspecified else self.host
        )
        return Broker(**{**dict(self), "host": str(local_host), "mqtt5": False})


class GraphServer(Credentials):
    """A graph database that is reached over Bolt."""

    uri: Annotated[str, Field(pattern=r"^(bolt|neo4j)(\+s|\+ssc)?://[^@/]+/?$")]
    database: str | None = None
