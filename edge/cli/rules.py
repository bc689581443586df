"""`penside rules`: association rule mining on a file of transactions."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from edge.cli.options import AsJson, MinConfidence, MinSupport
from edge.cli.output import print_lines, print_stderr, print_table
from edge.cli.table_options import Encoding
from edge.common.types.errors import UserError

if TYPE_CHECKING:
    from edge.features.mining.rules import AssociationRule, AssociationRules

app = typer.Typer()

_DEFAULT_PRINTED_RULES = 40


@app.command("rules")
def mine_association_rules(
    file: Annotated[Path, typer.Argument(help="A row is a transaction.")],
    min_support: MinSupport = 0.03,
    min_confidence: MinConfidence = 0.7,
    consequent: Annotated[
        str | None, typer.Option("--then", help="Only rules that lead to this item.")
    ] = None,
    max_length: Annotated[
        int | None, typer.Option("--max-length", help="Maximum items in a rule.")
    ] = None,
    algorithm: Annotated[
        Literal["fp-growth", "apriori"],
        typer.Option("--algorithm", help="Both give the same rules."),
    ] = "fp-growth",
    file_format: Annotated[
        Literal["baskets", "table", "long"] | None,
        typer.Option(
            "--format", help="Lists of items, a column each, or id and item. [default: detected]"
        ),
    ] = None,
    checkpoint_file: Annotated[
        Path | None,
        typer.Option("--add-to", help="Add FILE to the search saved here, and mine the whole."),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            "--top",
            min=1,
            help=f"Rules to print. [default: {_DEFAULT_PRINTED_RULES}; with --json, all]",
        ),
    ] = None,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Mine association rules from a basket file or a table of 1s and 0s."""
    from edge.features.mining.basket_files import read_transactions
    from edge.features.mining.baskets import Baskets
    from edge.features.mining.rules import mine_rules
    from edge.features.mining.search import SearchOptions

    search = SearchOptions(
        min_support=min_support,
        min_confidence=min_confidence,
        max_length=max_length,
        consequent=consequent,
        algorithm=algorithm,
    )
    transactions = read_transactions(file, file_format, encoding)
    print_stderr(*transactions.warnings)
    baskets = Baskets.from_transactions(transactions.baskets)
    if checkpoint_file:
        from edge.features.mining.checkpoint import add_and_mine

        result, is_new = add_and_mine(checkpoint_file, baskets, search)
        if not is_new:
            print_stderr(
                f"{checkpoint_file} holds these transactions already, so they were not added again."
            )
    elif consequent is not None and consequent not in baskets.names:
        raise UserError(
            f"{file}: no transaction holds {consequent!r}. Spell --then as the file does."
        )
    else:
        result = mine_rules(baskets, search)

    if as_json:
        _print_json(result, [list(islice(result, top))] if top else result.iter_chunks())
    else:
        _print_rules(result, top or _DEFAULT_PRINTED_RULES)


def _print_rules(result: "AssociationRules", max_rules: int) -> None:
    rows = [
        (", ".join(r.given), r.then, f"{r.support:.4f}", f"{r.confidence:.3f}", f"{r.lift:.2f}")
        for r in islice(result, max_rules)
    ]
    if rows:
        print_table(["if", "then", "support", "confidence", "lift"], rows)
    hint = " --top or --json gives more." if len(result) > max_rules else ""
    print_lines(
        f"{result.transaction_count:,} transactions, {result.itemset_count:,} frequent itemsets, "
        f"{len(result):,} rules.{hint}"
    )


def _print_json(result: "AssociationRules", chunks: Iterable[list["AssociationRule"]]) -> None:
    """Stream the JSON in chunks, since millions of rule objects would not fit in memory."""
    from msgspec import json

    write = typer.get_binary_stream("stdout").write
    write(
        b'{"transactions":%d,"itemsets":%d,"rules":['
        % (result.transaction_count, result.itemset_count)
    )
    for index, chunk in enumerate(chunks):
        write(b"," if index else b"")
        write(memoryview(json.encode(chunk))[1:-1])
    write(b"]}\n")
