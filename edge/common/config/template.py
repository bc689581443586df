"""The starter config that `penside init` writes."""

from pathlib import Path
from string import Template

import yaml

from edge.common.config.load import load_config
from edge.common.config.schema import Config
from edge.common.system.resources import get_bundled_directory
from edge.common.types.errors import UserError


def write_starter_config(path: Path, **settings: str) -> Config:
    """Write and load a starter config. Never overwrites; deletes the file if it is invalid."""
    template = Template(
        (get_bundled_directory("config") / "starter.yaml").read_text(encoding="utf-8")
    )
    text = template.substitute(
        {name: _format_yaml_scalar(value) for name, value in settings.items()}
    )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UserError(
            f"{path}: already exists. Edit it, or name another with --config."
        ) from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    try:
        return load_config(path)
    except UserError:
        path.unlink()
        raise


def _format_yaml_scalar(text: str) -> str:
    return yaml.safe_dump([text], default_flow_style=True, allow_unicode=True, width=10**6)[1:-2]
