"""MQTT topic names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Topics:
    """The topic names of one box. With `device` "+", filters that match every box of the farm."""

    prefix: str
    farm: str
    device: str

    def with_device(self, device: str) -> "Topics":
        return Topics(self.prefix, self.farm, device)

    @property
    def all_devices(self) -> "Topics":
        return self.with_device("+")

    def build_farm_topic(self, *levels: str) -> str:
        return "/".join((self.prefix, self.farm, *levels))

    def build_device_topic(self, *levels: str) -> str:
        return self.build_farm_topic(self.device, *levels)

    @property
    def status(self) -> str:
        return self.build_device_topic("status")

    @property
    def command(self) -> str:
        return self.build_device_topic("command")

    @property
    def response(self) -> str:
        return self.build_device_topic("response")

    @property
    def records(self) -> str:
        return self.build_device_topic("records")

    @property
    def receipt(self) -> str:
        return self.build_device_topic("receipt")

    @property
    def open_alerts(self) -> str:
        return self.build_device_topic("open")

    @property
    def worklist(self) -> str:
        return self.build_device_topic("worklist")

    def build_alert_topic(self, alert_id: str) -> str:
        return self.build_device_topic("alert", alert_id)

    def build_herd_topic(self, consumer: str) -> str:
        return self.build_device_topic("herd", consumer)

    def build_herd_receipt_topic(self, producer: str) -> str:
        return self.build_device_topic("herd-receipt", producer)

    def split_topic(self, topic: str) -> tuple["Topics", list[str]]:
        """Split `topic` into the `Topics` of its box and the levels after the device name."""
        farm, device, *levels = topic.removeprefix(f"{self.prefix}/").split("/")
        return Topics(self.prefix, farm, device), levels
