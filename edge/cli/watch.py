"""`penside watch`: a live list of alerts in the terminal."""

from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_lines, print_stderr
from edge.common.types.errors import UnavailableError

if TYPE_CHECKING:
    from datetime import tzinfo

    from edge.common.types.alerts import Alert
    from edge.common.types.status import Status

app = typer.Typer()

_CONNECT_TIMEOUT_S = 5
_RETAINED_TIMEOUT_S = 2
# On a broker without retained messages, a box repeats its status and open alerts every 30 s.
_REPORT_INTERVAL_S = 35


@app.command("watch")
def watch_alerts(
    config_file: ConfigFile = DEFAULT_CONFIG,
    once: Annotated[bool, typer.Option("--once", help="List the open alerts and exit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the alerts of all the farm's boxes as they arrive."""
    from edge.engine.alerts.transitions import sort_by_urgency
    from edge.integrations.alert_monitor import open_alert_monitor

    config = resolve_config(config_file)
    with open_alert_monitor(config) as monitor:
        if monitor.connection.wait_for_session(_CONNECT_TIMEOUT_S) is None:
            raise UnavailableError(
                f"broker {monitor.connection.broker}: {monitor.connection.last_error}"
            )
        duration_s = 0.0
        if not monitor.wait_for_retained_message(_RETAINED_TIMEOUT_S):
            print_stderr("The broker sent no retained status. Waiting for the boxes to report.")
            duration_s = _REPORT_INTERVAL_S
        while True:
            for device, change in monitor.iter_changes(0.5, min_duration_s=duration_s):
                if not as_json:
                    print_lines(format_change(device, change, config.timezone))
            if once or as_json:
                break
            if monitor.connection.session is None:
                print_stderr("The broker is disconnected, so this list may be out of date.")
                while monitor.connection.wait_for_session(_CONNECT_TIMEOUT_S) is None:
                    pass
    if as_json:
        states = {device: status.state for device, status in monitor.statuses.items()}
        ranked_alerts = sort_by_urgency(alert for alert in monitor.alerts.values() if alert.is_open)
        print_json({"boxes": states, "alerts": ranked_alerts})


def format_change(device: str, change: "Alert | Status", zone: "tzinfo") -> str:
    """Format an alert or a status change of `device` as one line."""
    from edge.common.types.alerts import Alert
    from edge.engine.alerts.transitions import format_headline

    if not isinstance(change, Alert):
        return f"{device} is {change.state}"
    timestamp = f"{change.updated.astimezone(zone):%Y-%m-%d %H:%M}"
    if change.state == "open":
        return f"{timestamp}  {device}  [{change.urgency}] {format_headline(change)}"
    return (
        f"{timestamp}  {device}  [{change.answer or change.state}] {change.subject}: {change.kind}"
    )
