"""`penside check`: read-only checks of everything that the box depends on."""

import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from edge.adapters.graph.backend import open_graph
from edge.adapters.graph.schema import Schema
from edge.common.config.schema import Config
from edge.common.types.checks import CheckResult
from edge.common.types.errors import UnavailableError
from edge.common.types.times import to_datetime
from edge.daemon.cameras.check import check_cameras
from edge.daemon.health import monitor
from edge.daemon.health.broker_diagnostics import check_brokers, check_home_assistant
from edge.daemon.health.clock import get_clock_sync_error
from edge.daemon.health.gpu_diagnostics import check_service_provider
from edge.engine.store.database import STORE_FILE_NAME, open_snapshot, verify_integrity
from edge.features.knowledge.loader import FarmKnowledge
from edge.features.proximity.files.layouts import build_layout
from edge.integrations.notify import Notifier
from edge.panel.catalogs import Languages
from edge.panel.password import load_required_password


def check_box(config: Config, listen_s: float) -> Iterator[CheckResult]:
    """Yield each check's result. Raises UserError if the config or a file it names is invalid."""
    FarmKnowledge(config)
    build_layout(config.zones)
    load_required_password(config)
    Languages(config.panel.words)
    if config.notify:
        Notifier(config, config.notify)
    yield CheckResult("config", "ok", f"{config.device} of {config.farm}, in {config.timezone}")
    yield _check_clock(config)
    yield _check_disk(config)
    if (config.data_dir / STORE_FILE_NAME).exists():
        yield (store_check := _run_probe("store", config, _probe_store))
        if store_check.result == "ok":
            yield from check_service_provider(config)
    if config.graph:
        yield _run_probe("graph", config, _probe_graph)
    yield from check_cameras(config)
    if config.broker is None and _is_broker_port_free(config):
        text = f"none runs yet; `penside run` will start one on {config.main_broker}"
        yield CheckResult("broker", "ok", text)
        yield from check_brokers(config, listen_s, exclude=config.main_broker)
    else:
        yield from check_brokers(config, listen_s)
    yield from check_home_assistant(config)


def _check_clock(config: Config) -> CheckResult:
    now = time.time()
    local_time = f"{to_datetime(now, config.timezone):%Y-%m-%d %H:%M %Z}"
    if sync_error := get_clock_sync_error(now):
        text = f"it says {local_time}, but {sync_error}. Let the box reach a time server."
        return CheckResult("clock", "warning", text)
    return CheckResult("clock", "ok", local_time)


def _check_disk(config: Config) -> CheckResult:
    directory = next(path for path in (config.data_dir, *config.data_dir.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        return CheckResult("disk", "failed", f"cannot write in {directory}: {error.strerror}")
    free_mb = monitor.get_disk_free_mb(directory)
    if free_mb < monitor.LOW_DISK_MB:
        return CheckResult(
            "disk", "warning", f"only {free_mb} MB free in {directory}. Free some space."
        )
    return CheckResult("disk", "ok", f"{free_mb / 1000:.1f} GB free for {config.data_dir}")


def _probe_store(config: Config) -> str:
    with open_snapshot(config.data_dir) as db:
        verify_integrity(db)
    return "sound"


def _probe_graph(config: Config) -> str:
    with closing(open_graph(config, Schema((), ()))) as graph:
        graph.execute_read(("RETURN 1 AS one", {}))
    return "the server answers"


def _run_probe(name: str, config: Config, probe: Callable[[Config], str]) -> CheckResult:
    try:
        return CheckResult(name, "ok", probe(config))
    except UnavailableError as error:
        return CheckResult(name, "failed", str(error))


def _is_broker_port_free(config: Config) -> bool:
    try:
        socket.create_connection((config.main_broker.host, config.main_broker.port), 2).close()
    except OSError:
        return True
    return False
