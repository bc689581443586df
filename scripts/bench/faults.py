"""Many faults in one run, after which the graph must equal that of an undisturbed run.

    python scripts/bench/faults.py [--faults N] [--seed N]

Needs Mosquitto. The test suite runs a short form, without the camera.
"""

import argparse
import secrets
import sys
import tempfile
from pathlib import Path

from edge.common.types.times import DAY
from edge.simulator.sows import write_sow_camera
from tests.support.fault_inputs import START
from tests.support.fault_run import run_with_and_without_faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faults", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments = parser.parse_args()
    directory = Path(tempfile.mkdtemp(prefix="penside-faults-"))
    print(f"Seed {arguments.seed}; stores and logs are in {directory}")
    days = 12 + arguments.faults // 10
    cameras = write_sow_camera(directory / "camera", START + days * DAY)
    expected_graph, actual_graph, fault_counts = run_with_and_without_faults(
        directory, arguments.faults, days, arguments.seed, cameras
    )
    print(", ".join(f"{count} {kind.replace('_', ' ')}" for kind, count in fault_counts.items()))
    for name, rows in expected_graph.items():
        print(f"{name}: {len(rows):,} undisturbed, {len(actual_graph[name]):,} after the faults")
        for row in sorted(set(rows) ^ set(actual_graph[name]))[:10]:
            print("  lost" if row in rows else "  extra", row)
    sys.exit(0 if expected_graph == actual_graph else "The graphs differ.")


if __name__ == "__main__":
    main()
