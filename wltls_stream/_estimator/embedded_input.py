"""Adds the vector of an example's text to the example, as one more column, before the core sees it."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from .._core.bindings.engine import engine as core
from .._core.bindings.engine.engine import Engine

if TYPE_CHECKING:
    from .._embedding.embedder import Embedder
    from .._recipe import Recipe

VECTOR_COLUMN = "(embedding)"
TEXT_KINDS = ("auto", "text", "words")
_MARKUP = re.compile(r"</[a-z]\w{0,9}>|<br\b", re.IGNORECASE)
_LETTER, _DIGIT, _SPACE = re.compile("[A-Za-z]"), re.compile(r"\d"), re.compile(r"\s")


class Embedded(dict[Any, Any]):
    """A record that has been through the recipe and the embedder, and passes through both unchanged."""

    __slots__ = ()

    @property
    def is_plain_string(self) -> bool:
        """Whether the example was a plain string, whose column the core finds as it does without an embedder."""
        return isinstance(self.get(None), str) and self.keys() <= {None, VECTOR_COLUMN}


@dataclasses.dataclass(frozen=True)
class EmbeddedInput:
    """Converts examples with the recipe, if there is one, and embeds them. It embeds under no lock of the model."""

    engine: Engine
    embedder: Embedder
    recipe: Recipe | None

    def __post_init__(self) -> None:
        if self.engine.settings["columns"] in (None, "category"):
            raise ValueError('an embedder is for text, so it needs columns="auto", "text", "words" or a dict of kinds')

    def __call__(self, x: Any) -> Embedded:
        record, text = self.split(x)
        return joined(record, self.embedder.vectors([text])[0] if text else None)

    def many(self, rows: Iterable[Any]) -> list[Embedded]:
        from .frames import map_rows

        pairs = list(map_rows(self.split, rows))
        vectors = iter(self.embedder.vectors([text for _, text in pairs if text]))
        return [joined(record, next(vectors) if text else None) for record, text in pairs]

    def split(self, x: Any) -> tuple[dict[Any, Any], str]:
        """Return an example as a record, and the text to embed, which is empty if there is none."""
        if type(x) is Embedded:
            return x, ""
        x = x if self.recipe is None else self.recipe(x)
        if isinstance(x, str):
            return {None: x}, self._visible(x)
        if not hasattr(x, "items"):
            raise TypeError(f"x must be a string or a dict of columns for the embedder, not a {type(x).__name__}")
        record = dict(x.items())
        if VECTOR_COLUMN in record:
            raise ValueError(f"column {VECTOR_COLUMN!r} is the embedder's own")
        return record, self.text_of(record)

    def text_of(self, record: dict[Any, Any]) -> str:
        """Join the text columns, the shortest first, so that the length limit cuts a body and not its subject."""
        columns = self.engine.settings["columns"]
        kinds = columns if isinstance(columns, dict) else {}
        strings = {
            name: v for name, v in record.items() if isinstance(v, str) and kinds.get(name, "auto") in TEXT_KINDS
        }
        texts = [self._visible(v) for name, v in strings.items() if name in kinds or len(record) == 1 or _has_words(v)]
        return "\n".join(sorted(filter(None, texts), key=lambda text: (len(text), text)))

    def _visible(self, text: str) -> str:
        if _MARKUP.search(text):
            return " ".join("".join(core.split_into_words(self.engine, text)).split())
        return text.strip()


def joined(record: dict[Any, Any], vector: Any) -> Embedded:
    return Embedded(record if vector is None else record | {VECTOR_COLUMN: vector})


def _has_words(value: str) -> bool:
    """Return False for an id, a number or a date, which would only blur the vector of the text beside it."""
    return not value.isascii() or bool(_LETTER.search(value) and (_SPACE.search(value) or not _DIGIT.search(value)))
