"""`penside run`, `sync` and `query`: the long-running services and graph queries."""

from pathlib import Path

import typer

from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_table

app = typer.Typer()


@app.command("run")
def start_daemon(config_file: ConfigFile = DEFAULT_CONFIG) -> None:
    """Run the daemon. With no broker in the config, also run a broker and sync."""
    from edge.common.system.runtime import block_import

    # scikit-learn imports pandas wherever it is installed, which costs the daemon about 30 MB.
    block_import("pandas")
    _run_service("edge.daemon.run:run_daemon", config_file)


@app.command("sync")
def start_sync(config_file: ConfigFile = DEFAULT_CONFIG) -> None:
    """Replicate the farm's records from the broker to the graph store."""
    _run_service("edge.sync.service:run_sync", config_file)


@app.command("query")
def run_query(
    cypher: str, config_file: ConfigFile = DEFAULT_CONFIG, as_json: AsJson = False
) -> None:
    """Query the graph with Cypher, whether or not sync is running."""
    from edge.sync.queries import query_graph

    rows = query_graph(resolve_config(config_file), cypher)
    if as_json:
        print_json({"rows": rows})
    elif rows:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
    else:
        typer.echo("No rows.")


def _run_service(entry_point: str, config_file: Path) -> None:
    """Run `entry_point` ("module:function") until a signal stops it.

    The signal handlers are installed before the slow import, so that an early signal exits cleanly.
    """
    from pkgutil import resolve_name

    from edge.common.system.runtime import configure_logging, create_signal_stop_event
    from edge.common.system.watchdog import Watchdog

    stop_event = create_signal_stop_event()
    configure_logging()
    config = resolve_config(config_file)
    resolve_name(entry_point)(config, stop_event, Watchdog().notify_systemd)
