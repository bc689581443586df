"""`penside today`: the panel's worklist in the terminal."""

import time
from typing import Annotated

import typer

from edge.cli.options import DEFAULT_CONFIG, AsJson, ConfigFile, resolve_config
from edge.cli.output import print_json, print_lines, print_table
from edge.common.types.errors import UserError

app = typer.Typer()


@app.command("today")
def print_worklist(
    config_file: ConfigFile = DEFAULT_CONFIG,
    language: Annotated[str, typer.Option("--language", help="en, de, es or nl.")] = "en",
    as_json: AsJson = False,
) -> None:
    """Print today's list from the box's store, whether or not the daemon runs."""
    from edge.panel.catalogs import LANGUAGE_NAMES, load_catalog
    from edge.panel.context import open_page_context
    from edge.panel.herd_cache import HerdCache
    from edge.panel.translations import Translator
    from edge.panel.worklist import export_worklist

    if language not in LANGUAGE_NAMES:
        raise UserError(f"--language: {language!r} is not one of {', '.join(LANGUAGE_NAMES)}")
    config = resolve_config(config_file)
    translator = Translator(load_catalog(language), config.timezone, time.time())
    with open_page_context(config, HerdCache(), translator, status={}) as context:
        worklist = export_worklist(context)
    if as_json:
        print_json(worklist)
    elif worklist.items:
        rows = [
            (translator(f"section.{line.section}"), line.animal, ", ".join(line.tags), line.text)
            for line in worklist.items
        ]
        print_table(("section", "animal", "tags", "text"), rows)
    else:
        print_lines(translator("today.empty"))
