"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.common.config.schema import Config

DEFAULT_CONFIG = Path("penside.yaml")

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
ConfigFile = Annotated[Path, typer.Option("--config", "-c", help="The box's YAML config.")]
OptionalConfigFile = Annotated[
    Path | None, typer.Option("--config", "-c", help="Read settings from this YAML config.")
]
Timezone = Annotated[
    str | None,
    typer.Option(
        "--timezone", help="The farm's zone, such as Europe/Berlin. [default: the config's, or UTC]"
    ),
]
ReportFile = Annotated[
    Path | None, typer.Option("--report", help="Write an HTML report with charts here.")
]
MinSupport = Annotated[
    float,
    typer.Option("--min-support", help="Minimum fraction of transactions that contain a rule."),
]
MinConfidence = Annotated[
    float, typer.Option("--min-confidence", help="Minimum fraction of cases in which a rule holds.")
]


def resolve_config(path: Path | None, timezone: str | None = None) -> "Config":
    """Load the config at `path`, or the defaults if it is None. `timezone` overrides its zone."""
    from zoneinfo import ZoneInfo

    from edge.common.config.schema import Config

    if path:
        from edge.common.config.load import load_config

        config = load_config(path)
    else:
        # Defaults need no validation, and building the validator takes longer than a small job.
        config = Config.model_construct(farm="farm", device="files", data_dir=Path.cwd() / "data")
    if timezone is None:
        return config
    try:
        return config.model_copy(update={"timezone": ZoneInfo(timezone)})
    except (KeyError, ValueError, OSError):
        raise UserError(
            f"--timezone {timezone}: unknown zone. Use one like Europe/Berlin."
        ) from None
