"""A model's file. The model is held without its recipe, because the readers have already applied that to each row."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from .._estimator import internal_api
from .._estimator.label_matching import file_label_matcher, none_label_of
from .._recipe import Recipe, quote
from .._storage import files
from .._storage.file_lock import locked
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from ._output import note
from ._polling_streams import regular_file_size

Model = WLTLSClassifier | WLTLSTagger


class Bookmark(NamedTuple):
    """How far `wltls learn` has come in its latest files. It counts the rows that have a label and are not bad."""

    rows: int
    checksum: int
    shuffled: int = 0  # How many of the last rows are being learned in a random order.
    left: int = 0  # How many of the shuffled rows are still to be learned.


@dataclass
class ModelFile:
    model: Model
    recipe: Recipe | None  # A model that was trained in Python has none.
    bookmark: Bookmark | None = None
    log_state: Any = None  # The last server's record of its log, which tells it what ids the model holds.

    @classmethod
    def load(cls, path: str, embedder: str | None = None) -> Self:
        """`embedder` takes the place of the one that the file names."""
        if regular_file_size(path) is None:
            raise ValueError(f"{path}: a model must be a regular file")
        model = internal_api.load_any_estimator(path, WLTLSClassifier, WLTLSTagger, embedder)
        header = files.header_of(path)
        log_state = header.get("log") or header.get("was_served")
        recipe = internal_api.recipe_of(model)
        return cls(internal_api.with_recipe(model, None), recipe, _read_bookmark(header), log_state)

    @property
    def has_tags(self) -> bool:
        return isinstance(self.model, WLTLSTagger)

    @property
    def none_label(self) -> str | None:
        return none_label_of(self.model, lambda label: file_label_matcher(self.model)(label))

    def set_none_label(self, label: str | None) -> None:
        """Use that label in place of the stored one, unless it is None."""
        if label is not None:
            if self.has_class(label):
                raise ValueError(f"--none: {quote(label)} is a class of the model; learn a new model with --none")
            self.model = internal_api.with_none_label(self.model, label)

    def has_class(self, text: str) -> bool:
        return internal_api.has_class(self.model, file_label_matcher(self.model)(text))

    def save(self, path: str) -> None:
        notes = {"bookmark": self.bookmark, "was_served": self.log_state}
        notes = {name: value for name, value in notes.items() if value}
        internal_api.deferred_save(internal_api.with_recipe(self.model, self.recipe), notes)(Path(path))


def _read_bookmark(header: dict[str, Any]) -> Bookmark | None:
    match header.get("bookmark"):
        case [int(rows), int(checksum), int(shuffled), int(left)] if 0 <= left <= shuffled <= rows < 2**63:
            return Bookmark(rows, checksum, shuffled, left)
    return None


def check_replaceable(path: str) -> None:
    if os.path.exists(path) and regular_file_size(path):
        try:
            files.header_of(path)
        except ValueError:
            raise ValueError(f"{path} exists and is not a model, so it will not be replaced") from None


def check_writable(path: str) -> None:
    """Refuse a path that cannot be written, before the work whose result would go there."""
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
def locked_for_writing(path: str) -> Iterator[None]:
    """Lock a model's file against servers and other commands, and apply any changes left in a server's log."""
    check_writable(path)
    with locked(path):
        if os.path.isdir(os.path.realpath(path) + ".log"):
            from .._server.startup import bring_up_to_date

            bring_up_to_date(Path(path), note)
        yield
