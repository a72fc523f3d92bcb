"""Settle a file's decimal mark, from its first rows or from the first later number that shows it."""

from collections.abc import Iterable, Iterator
from typing import Any

from .._recipe import may_group_by_dots, number_candidates, quote
from ._errors import ReadError
from ._read_ahead import ReadAhead


def _candidates(value: Any) -> dict[str, float]:
    """Return a number's value under each decimal mark that it allows. One with no mark gives nothing."""
    return number_candidates(value) if isinstance(value, str) and ("." in value or "," in value) else {}


class DecimalMark:
    """1,5 shows the mark, and 1,234 needs it. `mark` is None while that would be an error."""

    def __init__(self, columns: list[str], delimiter: str | None, fallback: str | None, ahead: ReadAhead) -> None:
        """`fallback` is the mark of the model's own files."""
        self._columns, self._delimiter, self._ahead = columns, delimiter, ahead
        # A model's decimal comma is not assumed for a comma-delimited file, which is probably from another locale.
        self.mark = fallback if fallback == "." or delimiter not in (",", None) else None
        self.is_settled = not columns
        self._assumed_for: str | None = None  # This number was read without evidence.

    def see_sample(self, sample: list[tuple[int, dict[Any, Any]]]) -> None:
        evident, ambiguous = set[str](), None
        for line, text in self._cells_of(sample):
            if "." in evident and ambiguous and "," not in str(text):
                continue
            if len(candidates := _candidates(text)) == 1:
                evident.update(candidates)
            elif candidates:
                ambiguous = ambiguous or (line, text)
        if len(evident) > 1 and ambiguous:
            raise self._ambiguity(*ambiguous)
        if len(evident) == 1:
            self.mark, self.is_settled = evident.pop(), True
        elif evident:  # Each number is read by its own mark, and the next one that needs a mark is an error.
            self.mark, self.is_settled = None, True
        elif ambiguous:
            self._see_ambiguous(*ambiguous)

    def see(self, line: int, cells: dict[Any, Any]) -> None:
        """Look at a later row before it is parsed."""
        found = [(cells[name], marks) for name in self._columns if (marks := _candidates(cells.get(name)))]
        for text, (mark, *others) in found:
            if not others:
                if self._assumed_for and mark != (self.mark or "."):
                    cause = f"{quote(text)} shows that the earlier {quote(self._assumed_for)} was misread"
                    raise ReadError(self._ahead.name, line, f"{cause}; set the decimal mark")
                self.mark, self.is_settled = mark, True
                return
        if found and not self._assumed_for:
            self._see_ambiguous(line, found[0][0])

    def _see_ambiguous(self, line: int, text: str) -> None:
        if evident := self._ahead.first_evidence(self._columns, _candidates):
            self.mark, self.is_settled = evident, True
        elif not self.mark and (self._delimiter == ";" or may_group_by_dots(text)):
            raise self._ambiguity(line, text)
        else:
            self._assumed_for = text
            self.is_settled = self._ahead.is_possible and self.mark is not None

    def _cells_of(self, rows: Iterable[tuple[int, dict[Any, Any]]]) -> Iterator[tuple[int, Any]]:
        return ((line, cells.get(name)) for line, cells in rows for name in self._columns)

    def _ambiguity(self, line: int, text: str) -> ReadError:
        values = number_candidates(text)
        cause = f"{quote(text)} can be {values['.']:g} or {values[',']:g}; set the decimal mark"
        return ReadError(self._ahead.name, line, cause)
