"""Terminal output: results go to stdout; progress, notices and warnings go to stderr."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer

# Animal names come from files and sensors, and must not inject terminal escape sequences.
_CONTROL_CHARACTER_MAP = dict.fromkeys(
    [*range(10), *range(11, 32), *range(127, 160)], "\N{REPLACEMENT CHARACTER}"
)


def print_json(result: object) -> None:
    """Print `result` as JSON. It may contain structs, dataclasses, datetimes and NumPy values."""
    from msgspec import json

    typer.echo(json.encode(result, enc_hook=lambda numpy_value: numpy_value.tolist()))


def print_lines(*lines: str) -> None:
    for line in lines:
        typer.echo(line.translate(_CONTROL_CHARACTER_MAP))


def print_stderr(*lines: str) -> None:
    for line in lines:
        typer.echo(line.translate(_CONTROL_CHARACTER_MAP), err=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def to_text(value: object) -> Text:
        return Text("" if value is None else str(value).translate(_CONTROL_CHARACTER_MAP))

    table = Table(
        *(Column(to_text(name), overflow="fold") for name in columns),
        title=to_text(title) if title else None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
    )
    for row in rows:
        table.add_row(*map(to_text, row))
    # Do not wrap rows when the output is piped.
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


@contextmanager
def show_progress(label: str) -> Iterator[Callable[[float], None]]:
    """Show a progress bar if stderr is a terminal. Yields a setter for the fraction done."""
    if not sys.stderr.isatty():
        yield lambda _fraction: None
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda fraction: bar.update(task, total=1, completed=fraction)
