"""Each file command at a usual size and at ten times it: how CPU time and peak memory grow.

    python scripts/bench/growth.py [--seed N] [COMMAND ...]

Commands run as whole processes on simulated files, so a ratio includes the cost of starting. Each
is compared with the job's complexity: 10 where time or memory is linear in the input size, 100
where every two animals are compared, and 1.5 where the input only streams through.
"""

import argparse
import secrets
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from targets import Row, report_row
from whole_process import PENSIDE, run_command

CONSTANT, LINEAR, QUADRATIC = 1.5, 10, 100


class Case(NamedTuple):
    # Names a `prepare_` function in growth_inputs.py, which returns the command line.
    writer: str
    base_sizes: dict[str, int]
    scaled_parameter: str
    cpu: float = LINEAR
    memory: float = LINEAR


CASES = (
    Case("heats", {"cows": 300, "days": 30}, "cows"),
    Case("heats", {"cows": 300, "days": 30}, "days", memory=CONSTANT),
    Case("contacts", {"tags": 100, "days": 1}, "tags"),
    Case("contacts", {"tags": 100, "days": 1}, "days", memory=CONSTANT),
    Case("contacts_sorted_by_tag", {"tags": 50, "days": 1}, "tags"),
    Case("network", {"cows": 210, "days": 7}, "days"),
    Case("network", {"cows": 210, "days": 2}, "cows", QUADRATIC, QUADRATIC),
    Case("companions", {"cows": 210, "days": 14}, "days"),
    Case("trace", {"cows": 210, "days": 14}, "cows"),
    Case("rules_sparse", {"rows": 20_000}, "rows"),
    Case("rules_dense", {"rows": 20_000}, "rows"),
    Case("causes", {"pens": 4, "batches": 7}, "pens"),
    Case("causes", {"pens": 4, "batches": 7}, "batches"),
    Case("mating_fit", {"heifers_a_year": 200}, "heifers_a_year"),
    Case("mating_advise", {"heifers_a_year": 200}, "heifers_a_year"),
    Case("knowledge_import", {"papers": 1000}, "papers"),
    Case("herd_import", {"cows": 500}, "cows"),
)


def write_input(writer, directory, seed, sizes):
    import growth_inputs

    return getattr(growth_inputs, f"prepare_{writer}")(directory, seed, **sizes)


def measure_cost(writer, seed, sizes):
    with tempfile.TemporaryDirectory() as directory:
        # A child's peak memory starts from its parent's, so the parent must stay small.
        with ProcessPoolExecutor(1) as child:
            arguments = child.submit(write_input, writer, Path(directory), seed, sizes).result()
        return run_command(PENSIDE, *arguments, "--json")._replace(output=b"")


def compare_sizes(case, seed):
    """Print both costs, and return whether their growth is within the limits of `case`."""
    base = measure_cost(case.writer, seed, case.base_sizes)
    large = measure_cost(
        case.writer,
        seed,
        case.base_sizes | {case.scaled_parameter: 10 * case.base_sizes[case.scaled_parameter]},
    )
    cpu, memory = large.cpu_s / base.cpu_s, large.peak_mb / base.peak_mb
    sizes = ", ".join(f"{size:,} {name}" for name, size in case.base_sizes.items())
    row = (
        f"| {case.writer} | {sizes} | {case.scaled_parameter} "
        f"| {base.cpu_s:.1f} to {large.cpu_s:.1f} s | {cpu:.1f}× | {case.cpu}× "
        f"| {base.peak_mb:.0f} to {large.peak_mb:.0f} MB | {memory:.1f}× | {case.memory}× |"
    )
    print(row.replace("_", " "), flush=True)
    return cpu <= case.cpu and memory <= case.memory


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commands", nargs="*", help="such as heats or mating; default: all")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}\n")
    print("| Work | Usual size | Grown | CPU time | Ratio | Needs | Peak memory | Ratio | Needs |")
    print("|---" * 9 + "|")
    cases = [case for case in CASES if case.writer.startswith(tuple(arguments.commands) or "")]
    passed_count = sum(compare_sizes(case, arguments.seed) for case in cases)
    print()
    row = Row("CPU time and memory of the file commands at ten times the input")
    result = f"{passed_count} of {len(cases)} grow no faster than their job"
    report_row(row, result, "all", passed_count == len(cases))


if __name__ == "__main__":
    main()
