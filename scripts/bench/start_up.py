"""`penside --help` and a small `heats` beside `import pandas`, and `heats` on a real herd.

    python scripts/bench/start_up.py [--seed N] [--data DIRECTORY]

All run as whole processes. The real herd is the Smartbow data set, which docs/cows.md credits. Its
row is omitted if the data directory lacks it.
"""

import argparse
import secrets
import sys
import tempfile
from pathlib import Path

import heats
from cow_datasets import DAILY_DATASET, DEFAULT_DATA_DIRECTORY
from targets import NOT_CHECKED, Row, format_duration, report_maximum, report_row
from whole_process import PENSIDE, run_command

REPEATS = 9
MIN_SENSITIVITY = 0.5


def report_start_up(activity_path, true_heats):
    peer_s = run_command(sys.executable, "-c", "import pandas", repeats=REPEATS).wall_s
    help_run = run_command(PENSIDE, "--help", repeats=REPEATS)
    heats_run = run_command(PENSIDE, "heats", activity_path, "--json", repeats=REPEATS)
    # The first days only build each cow's baseline, so their heats cannot be found.
    if (sensitivity := heats.compute_sensitivity(heats_run, true_heats)) < MIN_SENSITIVITY:
        sys.exit(f"heats: sensitivity {sensitivity:.2f} is below {MIN_SENSITIVITY}")
    for work, run, max_ratio, check in (
        ("`--help`", help_run, 1, NOT_CHECKED),
        ("`heats`, 20 cows for 30 days", heats_run, 1.3, "finds most simulated heats"),
    ):
        peer = f"`import pandas`: {format_duration(peer_s)}"
        row = Row(work, format_duration(run.wall_s), peer, check)
        report_maximum(row, run.wall_s / peer_s, max_ratio, "× the time")


def report_real_herd(directory):
    activity_path = directory / "activity.csv"
    run = run_command(
        PENSIDE, "heats", activity_path, "--events", directory / "events.csv", "--json"
    )
    row_count = activity_path.read_bytes().count(b"\n") - 1
    work = f"`heats --events`, the Smartbow herd's {row_count:,} real daily totals"
    row = Row(work, f"{format_duration(run.wall_s)}, {run.peak_mb:.0f} MB")
    report_row(row, f"{round(row_count / run.wall_s, -3):,.0f} rows a second")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA_DIRECTORY)
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}; minimum of {REPEATS} runs\n")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "activity.csv")
        report_start_up(path, heats.write_activity(path, cows=20, days=30, seed=arguments.seed))
    if (arguments.data / DAILY_DATASET).exists():
        report_real_herd(arguments.data / DAILY_DATASET)


if __name__ == "__main__":
    main()
