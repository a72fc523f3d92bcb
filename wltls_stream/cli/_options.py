"""The options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from .._recipe import FORMATS, KINDS

PARAMETERS = ("width", "rerank", "max_size", "forgetting", "seed")


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _kinds_by_column(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    kinds = {}
    for value in values:
        name, _, kind = value.rpartition("=")
        if not name or kind not in KINDS:
            raise click.BadParameter(f"{value!r} is not NAME=KIND, where the kinds are {', '.join(KINDS)}")
        kinds[name] = kind
    return kinds


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


model = click.option(
    "--model", "-m", "model_path", required=True, type=click.Path(), metavar="MODEL", help="The model's file."
)
json = click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
label = click.option("--label", metavar="COLUMN", help="The label's column.  [default: the model's, or label]")
tag_separator = click.option(
    "--tag-separator", metavar="TEXT", help="What stands between the tags in a cell, as in '|'.  [default: the model's]"
)
columns = click.option(
    "--column",
    "columns",
    metavar="NAME=KIND",
    multiple=True,
    callback=_kinds_by_column,
    help=f"Override a column's guessed kind: {', '.join(KINDS)}. Can be repeated.",
)
reading = _together(
    click.option("--format", type=click.Choice(["tsv", *FORMATS]), help="Override the guessed format."),
    click.option("--encoding", metavar="NAME", help="Override the guessed encoding, as in cp1250."),
    click.option("--delimiter", metavar="CHARACTER", help=r"Override the guessed delimiter; \t is a tab."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, for numbers such as 1,234."),
)
parameters = _together(
    click.option("--rerank", type=int, metavar="N", help="Classes that the reranker orders; 0 is off.  [default: 32]"),
    click.option("--max-size", type=float, metavar="MIB", help="The model's memory budget.  [default: none]"),
    click.option(
        "--forgetting", type=float, metavar="RATE", help="0.0001 is a memory of about 10,000 rows.  [default: 0]"
    ),
    click.option("--seed", type=int, metavar="N", help="The seed of the random choices.  [default: 0]"),
)
