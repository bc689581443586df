"""`penside init`, `check`, `backup`, `restore` and `rights`: administration of a box."""

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_lines

app = typer.Typer()


@app.command("init")
def init_config(
    config_file: ConfigFile = DEFAULT_CONFIG,
    farm: Annotated[
        str, typer.Option("--farm", help="The farm's name in topics and the graph.")
    ] = "farm",
    device: Annotated[str, typer.Option("--device", help="This box's name.")] = "barn1",
    timezone: Annotated[
        str | None, typer.Option("--timezone", help="[default: this machine's]")
    ] = None,
    data_dir: Annotated[
        str, typer.Option("--data-dir", help="Where the box keeps its data.")
    ] = "./data",
    as_json: AsJson = False,
) -> None:
    """Write a commented starter config, and generate the panel's password."""
    from tzlocal import get_localzone_name

    from edge.common.config.template import write_starter_config
    from edge.panel.password import set_password

    zone = timezone or get_localzone_name() or "UTC"
    config = write_starter_config(
        config_file, farm=farm, device=device, timezone=zone, data_dir=data_dir
    )
    password = set_password(config)
    if as_json:
        print_json({"config": str(config_file), "panel_password": password})
    else:
        print_lines(f"Wrote {config_file}. Edit it, then run `penside check` and `penside run`.")
        print_lines(
            f"From other machines, the panel's password is {password}. It is shown only now."
        )


@app.command("check")
def check_installation(
    config_file: ConfigFile = DEFAULT_CONFIG,
    listen_s: Annotated[
        float, typer.Option("--listen", min=0, help="Seconds to listen for sensors.")
    ] = 3,
    as_json: AsJson = False,
) -> None:
    """Test the config, clock, disk, brokers, sensors, cameras and models."""
    config = resolve_config(config_file)

    from edge.daemon.health.diagnostics import check_box

    checks = []
    for check in check_box(config, listen_s):
        checks.append(check)
        if not as_json:
            print_lines(f"{check.result:8}{check.name}: {check.text}")
    all_passed = all(check.result != "failed" for check in checks)
    if as_json:
        print_json({"ok": all_passed, "checks": checks})
    raise typer.Exit(0 if all_passed else 1)


@app.command("backup")
def create_backup(
    file: Path, config_file: ConfigFile = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """Save the box's data to one zip file. The daemon may be running."""
    from edge.engine.store.backup import write_backup

    file_count = write_backup(resolve_config(config_file).data_dir, file)
    if as_json:
        print_json({"backup": str(file), "files": file_count})
    else:
        print_lines(f"Saved {file_count} files to {file}.")


@app.command("restore")
def restore_data(
    file: Path, config_file: ConfigFile = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """Restore a backup, and keep the data that it replaces. Stop the daemon first."""
    from edge.engine.store.backup import restore_backup

    old_data_directory = restore_backup(file, resolve_config(config_file).data_dir)
    if as_json:
        print_json(
            {"restored": str(file), "replaced": old_data_directory and str(old_data_directory)}
        )
    else:
        print_lines(
            f"Restored {file}."
            + (f" The earlier data are in {old_data_directory}." if old_data_directory else "")
        )


@app.command("rights")
def print_broker_acl(config_file: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print the broker ACL that this box, sync, sensors and viewers need."""
    from edge.daemon.broker_acl import build_acl_file

    print_lines(build_acl_file(resolve_config(config_file)))
