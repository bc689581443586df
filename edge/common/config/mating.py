"""The `mating` config section."""

from pydantic import Field

from edge.common.config.base import ConfigPath, ConfigSection


class MatingSettings(ConfigSection):
    # The file of sires and their proofs (breeding values).
    proofs: ConfigPath | None = None
    # The column of `proofs` to rank by when the model does not beat the herd mean.
    index: str | None = None
    # The calf's inbreeding coefficient at which a sire is excluded. First cousins give 0.0625.
    inbreeding_limit: float = Field(default=0.0625, gt=0, le=1)
    heritability: float = Field(default=0.3, gt=0, lt=1)
    repeatability: float = Field(default=0.5, gt=0, lt=1)
    most_rules: int = Field(default=12, ge=2, le=64)
