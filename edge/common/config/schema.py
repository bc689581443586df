"""The root of the configuration."""

import re
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from edge.common.config.base import ConfigPath, ConfigSection
from edge.common.config.camera import Cameras
from edge.common.config.climate import CausesSettings, ClimateSettings
from edge.common.config.cow import CowSettings
from edge.common.config.herd import HerdSettings
from edge.common.config.inputs import InputSettings
from edge.common.config.integrations import HomeAssistantSettings, MetricsSettings, NotifySettings
from edge.common.config.knowledge import KnowledgeSettings
from edge.common.config.mating import MatingSettings
from edge.common.config.panel import PanelSettings
from edge.common.config.proximity import ProximitySettings
from edge.common.config.services import Broker, Credentials, EmbeddedBrokerSettings, GraphServer
from edge.common.config.sow import SowSettings
from edge.common.config.topics import Topics
from edge.common.config.zones import ZoneSettings


def _validate_topic_level(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("use up to 64 letters, digits, '_', '.' and '-': it is part of topics")
    if name == "in":
        raise ValueError("'in' is reserved for the input topics: choose another name")
    return name


def _validate_topic_prefix(prefix: str) -> str:
    return "/".join(map(_validate_topic_level, prefix.split("/")))


TopicLevel = Annotated[str, AfterValidator(_validate_topic_level)]


class SyncSettings(ConfigSection):
    # Farms that this sync service handles in addition to `farm`.
    other_farms: tuple[TopicLevel, ...] = ()
    # Broker credentials, for a sync service that shares a box's config but has its own ACL.
    login: Credentials | None = None


class Config(ConfigSection):
    """The complete configuration of one box.

    Default sections come from `model_construct`, which builds no validator and so starts faster.
    """

    farm: TopicLevel
    device: TopicLevel
    timezone: ZoneInfo = ZoneInfo("UTC")
    data_dir: ConfigPath = Field(default="data", validate_default=True)
    topic_prefix: Annotated[str, AfterValidator(_validate_topic_prefix)] = "penside"

    broker: Broker | None = None
    embedded_broker: EmbeddedBrokerSettings = Field(
        default_factory=EmbeddedBrokerSettings.model_construct
    )
    graph: GraphServer | None = None
    sync: SyncSettings = Field(default_factory=SyncSettings.model_construct)
    panel: PanelSettings = Field(default_factory=PanelSettings.model_construct)
    home_assistant: HomeAssistantSettings = Field(
        default_factory=HomeAssistantSettings.model_construct
    )
    notify: NotifySettings | None = None
    metrics: MetricsSettings | None = None

    inputs: InputSettings = Field(default_factory=InputSettings.model_construct)
    cameras: Cameras = ()
    zones: ZoneSettings = Field(default_factory=ZoneSettings.model_construct)

    herd: HerdSettings = Field(default_factory=HerdSettings.model_construct)
    cows: CowSettings = Field(default_factory=CowSettings.model_construct)
    sows: SowSettings = Field(default_factory=SowSettings.model_construct)
    proximity: ProximitySettings = Field(default_factory=ProximitySettings.model_construct)
    knowledge: KnowledgeSettings = Field(default_factory=KnowledgeSettings.model_construct)
    climate: ClimateSettings = Field(default_factory=ClimateSettings.model_construct)
    causes: CausesSettings = Field(default_factory=CausesSettings.model_construct)
    mating: MatingSettings = Field(default_factory=MatingSettings.model_construct)

    @property
    def topics(self) -> Topics:
        return Topics(self.topic_prefix, self.farm, self.device)

    def build_client_id(self, role: str) -> str:
        return f"penside:{self.farm}:{self.device}:{role}"

    @property
    def synced_topic_filters(self) -> list[Topics]:
        """The wildcard topic filters of each farm that the sync service handles."""
        farms = dict.fromkeys((self.farm, *self.sync.other_farms))
        return [Topics(self.topic_prefix, farm, "+") for farm in farms]

    @property
    def main_broker(self) -> Broker:
        """The configured broker, or else the embedded one."""
        return self.broker or self.embedded_broker.to_client_settings()
