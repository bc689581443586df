"""How long the panel takes to serve each page, on a large simulated farm.

    python scripts/bench/panel.py [--animals 5000]

Half of the animals are cows and half are sows. All have a year of herd records and of answered
alerts. Some of the cows also have a month of activity and a week of positions, and theirs is the
page that is timed. Requests go over HTTP on loopback. CPU time includes the client's.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

from targets import Row, report_maximum

from edge.common.config.schema import Config
from edge.common.types.alerts import Finding
from edge.common.types.readings import Batch
from edge.common.types.times import DAY, HOUR, MINUTE
from edge.engine.store.database import open_for_writing
from edge.features.herd.commands import Answer
from edge.features.herd.events import Insemination
from edge.features.pipeline import create_engine
from edge.panel.server import serve_panel
from edge.simulator.cows import simulate_cows
from edge.simulator.herd import simulate_records
from edge.simulator.positions import simulate_fixes
from tests.support.waiting import find_free_port, wait_until

TARGET_MS = 100
FIRST_PAGE_TARGET_MS = 500
ROUNDS = 15
PATHS = {
    "a cow's page": "animal?name={}",
    "a sow's page": "animal?name=S{:03}",
    "all animals": "animals?page={}",
    "a search": "animals?q={}",
    "the network": "network",
    "an open page's poll": "revision",
    "all pregnancy checks": "?all=pregnancy",
    "answering several": "batch?section=pregnancy",
    "today's list": "",
}


def fill_store(engine, animals, sensor_count, now):
    cows = [str(number) for number in range(1, animals // 2 + 1)]
    records = simulate_records(now, cows, other_sow_count=animals - len(cows))
    assert engine.apply_command(records).ok
    with engine.open_transaction() as context:
        for event in records.events:
            if isinstance(event, Insemination) and now - event.at < 365 * DAY:
                context.alerts.report_finding(build_heat_before(event))
    engine.process_batches(
        Batch(simulate_cows(cows[:sensor_count], now - 30 * DAY, 30).to_readings(), history=True)
    )
    for fixes in simulate_fixes(cows[:sensor_count], now - 7 * DAY, now, interval_s=5 * MINUTE):
        engine.process_batches(Batch(fixes.to_readings()))
    engine.flush()
    alerts = engine.context.db.execute("SELECT count(*) FROM alerts").fetchone()[0]
    print(f"{animals:,} animals, {len(records.events):,} events, {alerts:,} alerts")


def build_heat_before(service):
    onset = service.at - 14 * HOUR
    kind = "sow_swelling" if service.animal.startswith("S") else "cow_heat"
    return Finding(
        kind=kind, subject=service.animal, episode=onset, onset=onset, at=onset, text="-"
    )


def time_request(url):
    wall, cpu = time.perf_counter(), time.process_time()
    with urlopen(url) as response:
        response.read()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def report_timings(label, runs):
    wall, cpu = (statistics.median(column) for column in zip(*runs, strict=True))
    print(f"{label:<36}{wall:8.0f}{max(runs)[0]:8.0f}{cpu:8.0f}")
    return wall


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--animals", type=int, default=5000)
    parser.add_argument("--sensed", type=int, default=200, help="cows with activity and positions")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as directory,
        closing(open_for_writing(Path(directory))) as db,
    ):
        config = Config(
            farm="bench", device="box", data_dir=directory, panel={"port": find_free_port()}
        )
        engine, url = create_engine(config, db), config.panel.url
        fill_store(engine, arguments.animals, arguments.sensed, time.time() // HOUR * HOUR)

        def time_request_after_answer(number):
            assert engine.apply_command(Answer(animal=str(number), answer="served")).ok
            return time_request(url)

        print(f"{'ms':<36}{'median':>8}{'worst':>8}{'CPU':>8}")
        start_time = time.perf_counter()
        with serve_panel(config, engine.apply_command, dict):
            start_ms = 1000 * (time.perf_counter() - start_time)
            print(f"{'start, until the port opens':<36}{start_ms:8.0f}")
            first_ms = report_timings("first page after that", [time_request(url)])
            # The rates are computed in the background after a start.
            wait_until(lambda: b"Conception rate" in urlopen(url).read())
            rounds = range(1, ROUNDS + 1)
            medians = [
                report_timings(label, [time_request(url + path.format(n)) for n in rounds])
                for label, path in PATHS.items()
            ]
            runs = [time_request_after_answer(n) for n in rounds]
            medians.append(report_timings("today's list, after an answer", runs))
    herd_size = f"{arguments.animals:,} animals"
    report_maximum(Row(f"The panel's slowest page, {herd_size}"), max(medians), TARGET_MS, " ms")
    report_maximum(
        Row(f"The panel's first page, {herd_size}"), first_ms, FIRST_PAGE_TARGET_MS, " ms"
    )


if __name__ == "__main__":
    main()
