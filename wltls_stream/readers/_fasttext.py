"""fastText: a line of text, with `__label__name` anywhere in it."""

import re
from typing import Any

from .._recipe import Recipe
from ._format import Format, Parser, Request, show_names
from ._labels import OneLabel, clean_label
from ._lines import Lines

PREFIX = "__label__"
IN_A_WORD = r"[^ \t\v\f\0]"  # fastText knows no other spaces.
LABEL = re.compile(f"(?<!{IN_A_WORD}){PREFIX}({IN_A_WORD}*)")


class FastText(Format):
    has_columns = False

    def __init__(self, lines: Lines, request: Request) -> None:
        self._labels, self._of_list = request.labels, request.labelling.of_list
        self._is_one = isinstance(request.labelling, OneLabel)
        self.records = self._filled(lines, None)

    def cells(self, record: str) -> dict[str, str]:
        return {"text": record}

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        if not recipe.is_one_text:
            raise ValueError(f"the file has lines of text, and the model learned from {show_names(recipe.used)}")
        self._encode = recipe.encode_text
        return self._parse

    def _parse(self, record: str) -> tuple[dict[Any, Any], Any]:
        if self._is_one and (first := LABEL.match(record)) and record.count(PREFIX) == 1:
            return self._encode(record[first.end() :].lstrip()), clean_label(first[1]) if self._labels else None
        parts = LABEL.split(record)
        # Labels joined by commas are several labels, not one with an odd name.
        labels = [label for word in parts[1::2] for label in re.split(f"[,;|]?{PREFIX}", word)]
        return self._encode(" ".join(parts[::2])), self._of_list(labels) if self._labels else None
