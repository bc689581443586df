"""`penside companions` and `penside trace`: the contacts of one cow."""

from typing import Annotated

import typer

from edge.cli.contact_options import ContactSources
from edge.cli.option_groups import with_option_groups
from edge.cli.options import AsJson
from edge.cli.output import print_json, print_lines, print_stderr, print_table
from edge.common.types.ids import normalize_id

app = typer.Typer()

Animal = Annotated[
    str,
    typer.Argument(callback=normalize_id, help="The cow's number, or its tag if it has no record."),
]


@app.command("companions")
@with_option_groups
def list_companions(animal: Animal, sources: ContactSources, as_json: AsJson = False) -> None:
    """List a cow's steady companions: away from the beds, and above chance."""
    from edge.features.proximity.analysis.load_contacts import select_days_with_animal
    from edge.features.proximity.companions import MIN_DAYS, find_companions
    from edge.features.proximity.report.companions import build_companions_table

    animal_days = select_days_with_animal(animal, sources.load_contacts(), sources.herd)
    companions = find_companions(animal, animal_days)
    if len(animal_days) < MIN_DAYS:
        print_stderr(
            f"It takes {MIN_DAYS} days to tell, and {animal} was seen on {len(animal_days)}."
        )
    if as_json:
        print_json(
            {"animal": animal, "dates": [day.date for day in animal_days], "companions": companions}
        )
    elif companions:
        print_table(*build_companions_table(animal, animal_days, companions))
    else:
        print_lines(f"No cow is with {animal} more steadily than chance explains.")


@app.command("trace")
@with_option_groups
def list_exposures(animal: Animal, sources: ContactSources, as_json: AsJson = False) -> None:
    """List every animal that was near a sick cow, however briefly, and for how long."""
    from edge.features.proximity.analysis.load_contacts import (
        reject_if_excluded_as_static,
        select_days_with_animal,
    )
    from edge.features.proximity.contact_tracing import find_exposures
    from edge.features.proximity.report.companions import build_exposures_table

    days = sources.load_contacts(with_static=True)
    reject_if_excluded_as_static(animal, days)
    animal_days = select_days_with_animal(animal, days, sources.herd)
    exposures = find_exposures(animal, animal_days)
    if as_json:
        print_json(
            {
                "animal": animal,
                "dates": [day.date for day in animal_days],
                "contacts": exposures,
            }
        )
    else:
        print_table(*build_exposures_table(animal, animal_days, exposures))
