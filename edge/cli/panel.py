"""`penside panel`: administration of the web panel."""

from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, ConfigFile, resolve_config
from edge.cli.output import print_lines

app = typer.Typer()
group = typer.Typer(help="Manage the panel.", no_args_is_help=True)
app.add_typer(group, name="panel")


@group.command("password")
def reset_password(
    should_prompt: Annotated[
        bool, typer.Option("--choose", help="Prompt for the password.")
    ] = False,
    config_file: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Set a new password. Where a login is required, it logs every browser out at once."""
    from edge.panel.password import set_password

    config = resolve_config(config_file)
    if should_prompt:
        set_password(config, typer.prompt("Password", hide_input=True, confirmation_prompt=True))
        print_lines("The password is set.")
    else:
        print_lines(f"The panel's password is {set_password(config)}. It is not shown again.")
    if not config.panel.needs_password:
        print_lines(
            "It does not apply yet: only this box can open the panel, and no login is asked for. "
            "It applies once panel.host is 0.0.0.0, or panel.names has a name."
        )
