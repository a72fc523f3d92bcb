"""A model and its recipe, held apart because the readers have applied the recipe already."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .._estimator import doors
from .._recipe import Recipe
from .._storage.claim import claimed
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from ._output import note
from ._streams import size_of

Model = WLTLSClassifier | WLTLSTagger


@dataclass
class ModelFile:
    model: Model
    recipe: Recipe | None  # None for a model that was trained in Python.

    @classmethod
    def load(cls, path: str) -> Self:
        if size_of(path) is None:
            raise ValueError(f"{path}: a model must be a regular file")
        model = doors.load_either(path, WLTLSClassifier, WLTLSTagger)
        return cls(doors.with_recipe(model, None), doors.recipe_of(model))

    @property
    def has_tags(self) -> bool:
        return isinstance(self.model, WLTLSTagger)

    def save(self, path: str) -> None:
        doors.with_recipe(self.model, self.recipe).save(path)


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
    with claimed(path):
        if os.path.isdir(os.path.realpath(path) + ".log"):
            from .._server.opening import bring_up_to_date

            bring_up_to_date(Path(path), note)
        yield
