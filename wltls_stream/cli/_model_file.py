"""A model and its recipe, held apart because the readers have applied the recipe already."""

import os
from dataclasses import dataclass
from typing import Any, Self

from .._recipe import Recipe
from .._state import State
from ..classifier import WLTLSClassifier


@dataclass
class ModelFile:
    model: WLTLSClassifier
    recipe: Recipe | None  # None for a model that was trained in Python.

    @classmethod
    def load(cls, path: str) -> Self:
        model = WLTLSClassifier.load(path)
        recipe, model._recipe = model._recipe, None
        return cls(model, recipe)

    def save(self, path: str) -> None:
        self.model._recipe = self.recipe
        try:
            self.model.save(path)
        finally:
            self.model._recipe = None

    def examples_by_class(self) -> dict[Any, float]:
        state = State.of(self.model._engine)
        examples = state.array("class_totals").reshape(len(state.labels), -1)[:, 0]
        return dict(zip(state.labels, examples.tolist(), strict=True))


def check_writable(path: str) -> None:
    """Refuse now what would otherwise fail after all the work."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(os.path.realpath(path)) or path.endswith(("/", os.sep)):
        raise ValueError(f"{path}: it is a folder, not a file")
    if not os.path.isdir(folder):
        raise ValueError(f"{path}: its folder does not exist")
    if not os.access(folder, os.W_OK):
        raise ValueError(f"{path}: its folder cannot be written to")
