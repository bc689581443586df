"""`penside contacts`: daily contact times from recorded positions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.cli.contact_options import PositionOptions
from edge.cli.option_groups import with_option_groups
from edge.cli.options import AsJson
from edge.cli.output import print_json, print_lines, print_stderr, print_table, show_progress

if TYPE_CHECKING:
    from edge.features.proximity.files.pairs import PairsOfDay

app = typer.Typer()

_MAX_PRINTED_PAIRS = 15


@app.command("contacts")
@with_option_groups
def report_contacts(
    files: Annotated[list[Path], typer.Argument(help="Positions: tag, time, x and y.")],
    file_format: Annotated[
        str | None, typer.Option("--format", help="plain or cowview. [default: as the file shows]")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write every pair to this CSV file.")
    ] = None,
    *,
    options: PositionOptions,
    as_json: AsJson = False,
) -> None:
    """Compute from recorded positions how long each pair was together on each day."""
    from edge.features.proximity.analysis.count_contacts import count_contacts, to_pairs_of_day
    from edge.features.proximity.files.pairs import write_pairs

    with show_progress("Reading positions") as set_progress:
        aggregator = count_contacts(
            files, options.config, options.herd, options.read_options, file_format, set_progress
        )
    fix_count, invalid_count = aggregator.fix_count, aggregator.impossible_count
    days = list(map(to_pairs_of_day, aggregator.build_contact_days()))

    if invalid_count:
        print_stderr(
            f"Left out {invalid_count:,} of {fix_count:,} fixes: no coordinates, or off the barn."
        )
    if output:
        write_pairs(output, days)
    if as_json:
        print_json({"fixes": fix_count, "impossible": invalid_count, "days": days})
        return
    for day in days:
        _print_day(day, options.config.proximity.edge_above_s)


def _print_day(day: "PairsOfDay", edge_above_s: float) -> None:
    pairs = sorted(day.pairs, key=lambda pair: -pair.seconds)
    edge_count = sum(pair.seconds > edge_above_s for pair in pairs)
    print_lines(
        f"{day.date}: {len(day.animals):,} animals, {len(pairs):,} pairs, "
        f"{edge_count:,} of them above {edge_above_s:,g} s"
    )
    if day.static_tags:
        print_lines(f"Left out, as they hardly moved: {', '.join(day.static_tags)}")
    if pairs:
        rows = (
            (
                pair.a,
                pair.b,
                pair.seconds,
                ", ".join(f"{zone} {zone_seconds}" for zone, zone_seconds in pair.zones.items()),
            )
            for pair in pairs[:_MAX_PRINTED_PAIRS]
        )
        print_table(("a", "b", "seconds", "by zone"), rows)
    if len(pairs) > _MAX_PRINTED_PAIRS:
        print_lines(
            f"These are the {_MAX_PRINTED_PAIRS} closest. --output and --json give every pair.\n"
        )
