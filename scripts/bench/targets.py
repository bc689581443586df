"""Report a measurement and its target, as a row of the table that `speed.py` prints."""

import os
from pathlib import Path
from typing import NamedTuple

COLUMNS = ("Work", "Penside", "Beside", "Result", "Target", "Met", "Check of the answers")
NOT_CHECKED = "none"


class Row(NamedTuple):
    """The descriptive cells of a row. `penside` and `peer` include what each one cost."""

    work: str
    penside: str = ""
    peer: str = ""
    check: str = NOT_CHECKED


def format_number(value):
    """Return `value` with two significant digits, or more if it is 100 or above."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def format_duration(seconds):
    return f"{format_number(seconds)} s" if seconds >= 0.1 else f"{format_number(1e3 * seconds)} ms"


def format_row(cells):
    return f"| {' | '.join(cells)} |"


def report_speedup(work, penside_s, peer, peer_s, min_ratio, check):
    """Report `peer_s / penside_s`. A `min_ratio` of None is a row without a target."""
    row = Row(work, format_duration(penside_s), f"{peer}: {format_duration(peer_s)}", check)
    ratio = peer_s / penside_s
    if min_ratio is None:
        report_row(row, f"{format_number(ratio)}× the speed")
    else:
        report_row(row, f"{format_number(ratio)}× the speed", f"≥ {min_ratio}×", ratio >= min_ratio)


def report_maximum(row, value, max_value, unit):
    """Report `value`. `unit` follows it, and its first word also follows `max_value`."""
    target = f"≤ {max_value:g}{unit[0]}{unit[1:].partition(' ')[0]}"
    report_row(row, format_number(value) + unit, target, value <= max_value)


def report_row(row, result, target="", is_met=True):
    verdict = ("yes" if is_met else "NO") if target else ""
    line = format_row((row.work, row.penside, row.peer, result, target, verdict, row.check))
    print(line, flush=True)
    if table_path := os.environ.get("PENSIDE_BENCH_TABLE"):
        with Path(table_path).open("a", encoding="utf-8") as table:
            print(line, file=table)
