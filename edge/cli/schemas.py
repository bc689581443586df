"""`penside schemas`: the JSON Schemas of the MQTT payloads."""

import json
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.options import AsJson
from edge.cli.output import print_json, print_lines, print_stderr, print_table
from edge.common.system.files import save_file
from edge.common.types.errors import UserError

app = typer.Typer()


@app.command("schemas")
def export_schemas(
    name: Annotated[str | None, typer.Argument(help="Such as alert. [default: list all]")] = None,
    output_directory: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write NAME.schema.json files into this directory."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print or write the JSON Schemas of the MQTT payloads."""
    from edge.integrations.schemas import PAYLOADS

    if name is not None and name not in PAYLOADS:
        raise UserError(f"no payload is called {name!r}. Use one of: {', '.join(PAYLOADS)}.")
    schemas = {
        schema_name: PAYLOADS[schema_name].build_schema()
        for schema_name in ([name] if name else PAYLOADS)
    }
    if output_directory:
        for schema_name, schema in schemas.items():
            save_file(
                output_directory / f"{schema_name}.schema.json",
                f"{json.dumps(schema, indent=2)}\n".encode(),
            )
        print_stderr(f"Wrote to {output_directory}: {', '.join(schemas)}")
    if as_json:
        print_json(schemas[name] if name else {"schemas": schemas})
    elif name and not output_directory:
        print_lines(json.dumps(schemas[name], indent=2))
    elif not output_directory:
        rows = (
            (payload.name, payload.sender, topic)
            for payload in PAYLOADS.values()
            for topic in payload.topics
        )
        print_table(("schema", "sent by", "topic"), rows)
