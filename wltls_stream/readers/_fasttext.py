"""fastText: a line of text, with `__label__name` anywhere in it."""

import re
from typing import Any

from .._recipe import Recipe
from ._format import Format, Parser, ReadOptions, quote_names
from ._labels import SingleLabelParser, clean_label
from ._lines import Lines

PREFIX = "__label__"
WORD_CHARACTER = r"[^ \t\v\f\0]"  # fastText splits words only at the characters that this excludes.
LABEL = re.compile(f"(?<!{WORD_CHARACTER}){PREFIX}({WORD_CHARACTER}*)")


class FastText(Format):
    has_columns = False

    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self._labels, self._parse_labels = options.labels, options.label_parser.parse_list
        self._is_single_label = isinstance(options.label_parser, SingleLabelParser)
        self.rows = self._data_lines(lines, None)

    def cells(self, row: str) -> dict[str, str]:
        return {"text": row}

    def parser(self, recipe: Recipe, decimal: str | None) -> Parser:
        if not recipe.is_one_text:
            raise ValueError(f"the file has lines of text, and the model learned from {quote_names(recipe.used)}")
        self._encode = recipe.encode_text
        return self._parse

    def _parse(self, row: str) -> tuple[dict[Any, Any], Any]:
        if self._is_single_label and (first := LABEL.match(row)) and row.count(PREFIX) == 1:
            return self._encode(row[first.end() :].lstrip()), clean_label(first[1]) if self._labels else None
        parts = LABEL.split(row)
        # Labels joined by commas are several labels, not one with an odd name.
        labels = [label for word in parts[1::2] for label in re.split(f"[,;|]?{PREFIX}", word)]
        return self._encode(" ".join(parts[::2])), self._parse_labels(labels) if self._labels else None
