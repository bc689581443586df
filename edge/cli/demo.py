"""`penside demo` and `penside replay`: simulated or recorded input for a daemon."""

from pathlib import Path
from typing import Annotated

import typer

from edge.cli.option_groups import with_option_groups
from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_lines, print_stderr, show_progress
from edge.cli.table_options import TableOptions
from edge.cli.watch import format_change

app = typer.Typer()

_READINGS_PER_CHUNK = 5000


@app.command("demo")
def run_demo(
    once: Annotated[bool, typer.Option("--once", help="Exit after the simulated days.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run a simulated barn of sows and cows through the whole system."""
    from datetime import timezone

    from edge.cli.demo_farm.runner import start_demo
    from edge.common.system.runtime import create_signal_stop_event

    print_message = print_stderr if as_json else print_lines
    print_message("Simulating a barn: 24 cows with pedometers and tags, and 3 sows under a camera.")
    with start_demo(
        lambda device, change: print_message(format_change(device, change, timezone.utc))
    ) as runner:
        runner.replay_history()
        graph_size = runner.query_graph_size()
        if as_json:
            print_json({"alerts": runner.get_alerts(), "graph": graph_size})
        else:
            node_count, edge_count = graph_size.nodes, graph_size.relationships
            print_lines(f"\nThe graph holds {node_count} nodes and {edge_count} relationships.")
            for counts in (graph_size.by_label, graph_size.by_type):
                print_lines("  " + ", ".join(f"{count} {name}" for name, count in counts.items()))
        if not once:
            stop_event = create_signal_stop_event()
            print_message(f"\nThe panel is at {runner.config.panel.url}")
            print_message(
                f"Other commands take --config {runner.scenario.config_file}. Ctrl-C ends the demo."
            )
            runner.stream_live_readings(stop_event)


@app.command("replay")
@with_option_groups
def replay_recording(
    file: Path,
    config_file: ConfigFile = DEFAULT_CONFIG,
    speed: Annotated[
        float | None,
        typer.Option(
            "--speed", min=0.01, help="1 is real time. [default: as fast as the box stores it]"
        ),
    ] = None,
    file_format: Annotated[str | None, typer.Option("--format", help="A vendor's format.")] = None,
    *,
    table_options: TableOptions,
    as_json: AsJson = False,
) -> None:
    """Publish a recording to a running box, in time order."""
    from edge.cli.demo_farm.replay import limit_reading_rate, open_publisher
    from edge.features.recordings import read_recording

    config = resolve_config(config_file)
    read_options = table_options.build_read_options(config.timezone)
    recording = read_recording(file, read_options, file_format)
    chunks = recording.iter_chunks(_READINGS_PER_CHUNK)
    with open_publisher(config) as publisher, show_progress("Replaying") as set_progress:
        if recording.time_range:
            publisher.reject_late_recording(file, recording.time_range[0])
        for readings in limit_reading_rate(chunks, speed) if speed else chunks:
            publisher.send_readings(readings)
            set_progress(publisher.sent_count / recording.reading_count)
        publisher.wait_until_stored()
    if as_json:
        print_json({"kind": recording.kind, "readings": publisher.sent_count})
    else:
        print_lines(
            f"{config.device} has stored all {publisher.sent_count:,} {recording.kind} readings."
        )
