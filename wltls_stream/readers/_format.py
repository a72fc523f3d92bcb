"""What the reader needs from each format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .._recipe import Recipe, show
from ._labels import OneLabel, Tags

Parser = Callable[[Any], tuple[dict[Any, Any], Any]]


@dataclass(frozen=True)
class Request:
    """What the caller asked of a file."""

    label: str
    labels: bool
    raw: bool
    recipe: Recipe | None
    delimiter: str | None
    note: Callable[[str], None]
    labelling: OneLabel | Tags
    names: list[str] | None = None  # Of the columns of a file that has no header.
    weight: str | None = None
    keep: tuple[str, ...] = ()
    goes_on: bool = False  # After a bad row.

    @property
    def wanted(self) -> set[str]:
        """The columns that the file must have."""
        named = {*self.keep, *filter(None, [self.weight, self.label if self.labels else None])}
        return named.union(self.recipe.used if self.recipe else ())

    def check_names(self, names: Iterable[str]) -> None:
        known = {"", self.label, *self.wanted, *(self.recipe.columns if self.recipe else ())}
        if self.recipe and (new := [name for name in names if name not in known]):
            self.note(f"columns that the model did not learn from were left out: {show_names(new)}")


class Format(ABC):
    """Finds rows in one step and parses them in another, so that skipping costs only the first.

    Faults in a single row are `ValueError`s, to which the reader adds the file and the line.
    """

    records: Iterator[tuple[int, Any]]  # each row's first line, and the row unparsed
    delimiter: str | None = None
    n_rows: int | None = None  # if it is known before they are read
    blanks = 0  # the blank lines passed over so far
    has_columns = True

    @abstractmethod
    def cells(self, record: Any) -> dict[Any, Any]:
        """Return a record's values by column, from which a recipe is inferred."""

    def cells_as_typed(self, record: Any) -> dict[Any, Any]:
        return self.cells(record)

    def _filled(self, lines: Iterable[tuple[int, str]], comment: str | None) -> Iterator[tuple[int, str]]:
        for number, line in lines:
            if not (text := line.strip()):
                self.blanks += 1
            elif comment is None or not text.startswith(comment):
                yield number, text

    @abstractmethod
    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        """Return the function from a record to its features, or its raw row, and its label."""


def show_names(names: Any) -> str:
    names = list(names)
    return ", ".join(map(show, names[:12])) + ", ..." * (len(names) > 12)
