"""What the reader needs from each format."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .._recipe import Recipe, column_name, quote
from ._labels import SingleLabelParser, TagParser

# The server's export has these columns beside an example. They are never features, and any file may lack them.
ID_COLUMN, SUBJECT_COLUMN, WEIGHT_COLUMN = RESERVED_COLUMNS = "wltls_id", "wltls_subject", "wltls_weight"

Parser = Callable[[Any], tuple[dict[Any, Any], Any]]


@dataclass(frozen=True)
class ReadOptions:
    """The options of `Reader` that the formats and the recipe need. `note` takes a sentence for the user."""

    label: str
    labels: bool
    raw: bool
    recipe: Recipe | None
    delimiter: str | None
    note: Callable[[str], None]
    label_parser: SingleLabelParser | TagParser
    names: list[str] | None  # The column names of a file that has no header.
    weight: str | None
    keep: tuple[str, ...]
    keeps_all: bool
    skips_bad_rows: bool
    kinds: dict[str, str]
    decimal: str | None
    date_order: str | None
    is_class: Callable[[str], bool]  # Whether the model that the file is read for has that label.

    @property
    def required(self) -> set[str]:
        """The columns that the file must have."""
        named = {*self.keep, *filter(None, [self.weight, self.label if self.labels else None])}
        return named.difference(RESERVED_COLUMNS).union(self.recipe.used if self.recipe else ())

    def note_unknown_columns(self, names: Iterable[str]) -> None:
        known = {"", self.label, *RESERVED_COLUMNS, *self.required, *(self.recipe.columns if self.recipe else ())}
        if self.recipe and (new := [name for name in names if name not in known]):
            self.note(f"columns that the model did not learn from were left out: {quote_names(new)}")


class Format(ABC):
    """Finds rows in one step and parses them in another, so that skipping costs only the first.

    Errors in a single row are `ValueError`s, to which the reader adds the file and the line.
    """

    rows: Iterator[tuple[int, Any]]  # The number of each row's first line, and the unparsed row.
    header: list[str] | None = None  # A table's column names, as they were typed.
    delimiter: str | None = None
    n_rows: int | None = None  # Only binary formats know this before their rows are read.
    n_blank_lines = 0
    has_columns = True
    weight_column: str | None = None  # The file's own column of weights, which need not be named.
    is_sheet = False  # A sheet leaves out the empty cells at the end of a row, and has no delimiter of its own.

    @abstractmethod
    def cells(self, row: Any) -> dict[Any, Any]:
        """Return a row's values by column, from which a recipe is inferred."""

    def verbatim_cells(self, row: Any) -> dict[Any, Any]:
        """Return the cells for `weight` and `keep`, with numbers as the file spells them."""
        return self.cells(row)

    def all_cells(self, line: int, row: Any) -> list[Any]:
        """Return a cell for each name of `header`."""
        cells = self.verbatim_cells(row)
        return [verbatim(cells.get(column_name(name))) for name in self.header or ()]

    def add_closing_notes(self) -> None:  # noqa: B027
        """Tell the user what is known only once every row has been read."""

    def _data_lines(self, lines: Iterable[tuple[int, str]], comment: str | None) -> Iterator[tuple[int, str]]:
        """Yield the lines that are neither blank nor comments, and count the blank ones."""
        for number, line in lines:
            if not (text := line.strip()):
                self.n_blank_lines += 1
            elif comment is None or not text.startswith(comment):
                yield number, text

    @abstractmethod
    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        """Return the function that turns an unparsed row into `(x, y)`."""


def verbatim(cell: Any) -> str:
    """Return a cell as text that spells its value."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return "" if cell is None else json.dumps(cell, default=str) if isinstance(cell, bool | list | dict) else str(cell)


def quote_names(names: Any) -> str:
    names = list(names)
    return ", ".join(map(quote, names[:12])) + ", ..." * (len(names) > 12)
