"""Print users' text so that neither a terminal nor a spreadsheet acts on it."""

import io
import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from .._tables import CONTROL, printable, without_formula

_json_of = json.JSONEncoder(ensure_ascii=False).encode


def prepare_stdout() -> None:
    if sys.stdout is None:
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")


def csv_cell(text: str) -> str:
    """Quote a cell for CSV, with an apostrophe before anything that a spreadsheet would run as a formula."""
    text = without_formula(printable(text))
    # Much of Europe opens CSV with the semicolon as its delimiter, which would start a new cell inside this one.
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in ',;"') else text


def as_json(value: Any) -> str:
    return CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", _json_of(value))


def note(sentence: str) -> None:
    """Print to standard error, and carry on if that is closed."""
    try:
        if sys.stderr is not None:
            print(printable(sentence), file=sys.stderr, flush=True)
    except OSError:
        redirect_to_devnull(sys.stderr)


def redirect_to_devnull(stream: Any) -> None:
    """Discard a broken stream's output, or Python would retry the write on exit and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def print_table(rows: Iterable[Sequence[object]], align: str) -> None:
    """`align` has a `<` or a `>` for each column."""
    cells = [[printable(f"{cell:,}" if type(cell) is int else str(cell)) for cell in row] for row in rows]
    sizes = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(f"{cell:{side}{size}}" for cell, side, size in zip(row, align, sizes, strict=True)).rstrip())


def mebibytes(size: int) -> str:
    return f"{size / 2**20:,.2f} MiB"


def percent(share: float | None) -> str:
    return "none" if share is None else f"{share:.2%}"
