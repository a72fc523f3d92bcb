"""A model and its recipe, held apart because the readers have applied the recipe already."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from .._estimator import internal_api
from .._recipe import Recipe
from .._storage import files
from .._storage.file_lock import locked
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from ._output import note
from ._streams import size_of

Model = WLTLSClassifier | WLTLSTagger


class Bookmark(NamedTuple):
    """How far `wltls learn` has come in its latest files. It counts the rows that have a label and are not bad."""

    rows: int
    checksum: int
    shuffled: int = 0  # The last so many of them are being learned in a random order,
    left: int = 0  # and so many of those are still to come.


@dataclass
class ModelFile:
    model: Model
    recipe: Recipe | None  # None for a model that was trained in Python.
    bookmark: Bookmark | None = None
    was_served: Any = None  # What its last server wrote of its log, by which that knows which ids the model holds.

    @classmethod
    def load(cls, path: str) -> Self:
        if size_of(path) is None:
            raise ValueError(f"{path}: a model must be a regular file")
        model = internal_api.load_any_estimator(path, WLTLSClassifier, WLTLSTagger)
        header = files.header_of(path)
        was_served = header.get("log") or header.get("was_served")
        return cls(
            internal_api.with_recipe(model, None), internal_api.recipe_of(model), _bookmark_in(header), was_served
        )

    @property
    def has_tags(self) -> bool:
        return isinstance(self.model, WLTLSTagger)

    def save(self, path: str) -> None:
        notes = {name: value for name in ("bookmark", "was_served") if (value := getattr(self, name))}
        internal_api.deferred_save(internal_api.with_recipe(self.model, self.recipe), notes)(Path(path))


def _bookmark_in(header: dict[str, Any]) -> Bookmark | None:
    match header.get("bookmark"):
        case [int(rows), int(checksum), int(shuffled), int(left)] if 0 <= left <= shuffled <= rows < 2**63:
            return Bookmark(rows, checksum, shuffled, left)
    return None


def check_replaceable(path: str) -> None:
    if os.path.exists(path) and size_of(path):
        try:
            files.header_of(path)
        except ValueError:
            raise ValueError(f"{path} exists and is not a model, so it will not be replaced") from None


def check_writable(path: str) -> None:
    """Refuse now what would otherwise fail after all the work."""
    if path in ("", "-"):
        raise ValueError(f"{path!r} cannot be the name of a file to write")
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(os.path.realpath(path)) or path.endswith(("/", os.sep)):
        raise ValueError(f"{path}: it is a folder, not a file")
    if not os.path.isdir(folder):
        raise ValueError(f"{path}: its folder does not exist")
    if not os.access(folder, os.W_OK):
        raise ValueError(f"{path}: its folder cannot be written to")


@contextlib.contextmanager
def changing(path: str) -> Iterator[None]:
    """Keep servers and other commands off a model's file, which then holds all that a server has acknowledged."""
    check_writable(path)
    with locked(path):
        if os.path.isdir(os.path.realpath(path) + ".log"):
            from .._server.opening import bring_up_to_date

            bring_up_to_date(Path(path), note)
        yield
