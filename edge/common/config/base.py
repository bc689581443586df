"""The base class and field types of the config sections."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


class ConfigSection(BaseModel):
    """An immutable, strictly validated part of a YAML file."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        # A rejected value may be a password.
        hide_input_in_errors=True,
        # Build validators lazily, so that a command pays only for the sections that it uses.
        defer_build=True,
    )


def _resolve_config_path(path: Path, info: ValidationInfo) -> Path:
    config_directory: Path = info.context["directory"] if info.context else Path.cwd()
    return config_directory / path.expanduser()


# Resolved against the config file's directory, so that it does not depend on the working directory.
ConfigPath = Annotated[Path, AfterValidator(_resolve_config_path)]
Port = Annotated[int, Field(ge=1, le=65535)]
