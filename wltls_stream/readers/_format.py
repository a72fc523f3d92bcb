"""What the reader needs from each format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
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


class Format(ABC):
    """Finds rows in one step and parses them in another, so that skipping costs only the first.

    Faults in a single row are `ValueError`s, to which the reader adds the file and the line.
    """

    records: Iterator[tuple[int, Any]]  # each row's first line, and the row unparsed
    delimiter: str | None = None
    n_rows: int | None = None  # if it is known before they are read

    @abstractmethod
    def cells(self, record: Any) -> dict[Any, Any]:
        """Return a record's values by column, from which a recipe is inferred."""

    @abstractmethod
    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        """Return the function from a record to its features, or its raw row, and its label."""


def show_names(names: Any) -> str:
    names = list(names)
    return ", ".join(map(show, names[:12])) + ", ..." * (len(names) > 12)
