"""Run every speed benchmark beside its peer on fresh seeds, and print one Markdown table.

    python scripts/bench/speed.py [NAME ...]

Needs the train and dev extras, Mosquitto, MediaMTX, FFmpeg and a quiet machine. Exits with 1 if a
benchmark fails, as when its answers are wrong, or if a target is missed.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from targets import COLUMNS, format_row

REPOSITORY = Path(__file__).parents[2]
# Each script's name and arguments.
BENCHMARKS = {
    "cameras": ("--codecs", "h264", "--seconds", "30"),
    "frame": (),
    "measure": (),
    "messages": (),
    "contacts": (),
    "start_up": (),
    "rules": (),
    "network": (),
    "sync": (),
    "panel": (),
    "growth": (),
}


def run_benchmark(name, table_path):
    """Return whether the benchmark ran to its end. It appends its rows to `table_path`."""
    print(f"\n## {name}\n", flush=True)
    command = [sys.executable, Path(__file__).with_name(f"{name}.py"), *BENCHMARKS[name]]
    start_time = time.monotonic()
    environment = {**os.environ, "PENSIDE_BENCH_TABLE": table_path}
    exit_code = subprocess.run(command, env=environment, check=False).returncode
    print(f"\n{name} took {time.monotonic() - start_time:.0f} s", flush=True)
    return exit_code == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; default: all")
    names = parser.parse_args().names or BENCHMARKS
    if unknown_names := set(names) - BENCHMARKS.keys():
        parser.error(f"no such benchmark: {', '.join(unknown_names)}")
    # pip compiles a wheel's bytecode, and did so for the peers, but not for an editable install.
    compileall.compile_dir(REPOSITORY / "edge", quiet=1)
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as table:
        failed_names = [name for name in names if not run_benchmark(name, table.name)]
        rows = table.read()
    print("", format_row(COLUMNS), "|---" * len(COLUMNS) + "|", rows, sep="\n")
    if failed_names:
        sys.exit(f"These failed: {', '.join(failed_names)}")
    sys.exit(1 if "| NO |" in rows else 0)


if __name__ == "__main__":
    main()
