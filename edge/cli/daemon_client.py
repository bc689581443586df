"""Applies commands to a box's store, whether or not its daemon is running."""

from typing import TYPE_CHECKING

from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.common.config.schema import Config
    from edge.common.types.commands import Command


def execute_command(config: "Config", command: "Command") -> None:
    """Submit `command`, and raise UserError if it is rejected."""
    from edge.daemon.command_client import submit_command

    response = submit_command(config, command)
    if not response.ok:
        raise UserError(response.error)
