"""The options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from .._estimator.settings import checked_threads
from .._recipe import DATE_ORDERS, KINDS, clean_label
from ..readers._open import FORMAT_NAMES

PARAMETERS = ("width", "rerank", "max_size", "forgetting", "seed", "precision", "embedder")


def _combine(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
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


def _split_names(context: click.Context, option: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.split(",")


def _count_threads(context: click.Context, option: click.Parameter, threads: int) -> int:
    try:
        return checked_threads(threads)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _clean_label(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    if text is not None and clean_label(text) is None:
        raise click.BadParameter("it must be a label; a row with an empty one counts as not labelled yet")
    return text and clean_label(text)


def precision(help: str) -> Callable[[Any], Any]:
    return click.option("--precision", type=float, metavar="SHARE", help=help)


def pop_parameters(options: dict[str, Any]) -> dict[str, Any]:
    """Remove the model's parameters from the options, and return those that the user set."""
    given = {name: value for name in PARAMETERS if (value := options.pop(name, None)) is not None}
    return given | {"precision": None} if given.get("precision") == 0 else given


model = click.option(
    "--model", "-m", "model_path", required=True, type=click.Path(), metavar="MODEL", help="The model's file."
)
json = click.option("--json", "wants_json", is_flag=True, help="Print JSON.")
json_lines = click.option(
    "--json", "wants_json", is_flag=True, help="Write JSON Lines, where labels are exact, instead of CSV."
)
keep = click.option("--keep", multiple=True, metavar="COLUMN", help="Start each line with this cell. Can be repeated.")
threads = click.option(
    "--threads",
    default=1,
    metavar="N",
    callback=_count_threads,
    help="Threads that predict; -1 is one for each core.  [default: 1]",
)
label = click.option("--label", metavar="COLUMN", help="The label's column.  [default: the model's, or label]")
none = click.option(
    "--none", "none_label", metavar="LABEL", callback=_clean_label, help='The label that means "none of these".'
)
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
reading = _combine(
    click.option("--format", type=click.Choice(sorted(FORMAT_NAMES)), help="Override the guessed format."),
    click.option(
        "--names", metavar="A,B,...", callback=_split_names, help="The columns of a table that has no header."
    ),
    click.option("--encoding", metavar="NAME", help="Override the guessed encoding, as in cp1250."),
    click.option("--delimiter", metavar="CHARACTER", help=r"Override the guessed delimiter; \t is a tab."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, for numbers such as 1,234."),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="For dates such as 01/03/2026."),
    click.option(
        "--bad-rows", type=click.Choice(["error", "skip"]), default="error", help="Stop at one, or report it and go on."
    ),
)
shift_indices = click.option(
    "--shift-indices/--no-shift-indices",
    default=None,
    help="Whether LIBSVM's index 1 is the column 0 of the matrix that the model learned in Python.",
)
width = click.option("--width", type=int, metavar="N", help="Wider is more accurate, larger and slower.  [default: 16]")
embedder = click.option(
    "--embedder", metavar="NAME", help="A sentence model in ONNX, on the hub or in a folder: Xenova/all-MiniLM-L6-v2."
)
parameters = _combine(
    click.option("--rerank", type=int, metavar="N", help="Classes that the reranker orders; 0 is off.  [default: 32]"),
    click.option("--max-size", type=float, metavar="MIB", help="The model's memory budget.  [default: none]"),
    click.option(
        "--forgetting", type=float, metavar="RATE", help="0.0001 is a memory of about 10,000 rows.  [default: 0]"
    ),
    click.option("--seed", type=int, metavar="N", help="The seed of the random choices.  [default: 0]"),
)
