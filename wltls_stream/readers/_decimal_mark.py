"""Settle a file's decimal mark, from its first rows or from later ones."""

from collections.abc import Iterator

from .._recipe import may_group_by_dots, number_candidates, quote
from ._errors import ReadError
from ._infer import Sample
from ._read_ahead import ReadAhead


def _candidates(text: str) -> dict[str, float]:
    """Return a number's value under each decimal mark that it allows. One with no mark gives nothing."""
    return number_candidates(text) if "." in text or "," in text else {}


class DecimalMark:
    """A number such as 1,5 is evidence of the mark, and one such as 1,234 is ambiguous. `mark` is None if unknown."""

    def __init__(self, columns: list[str], delimiter: str | None, fallback: str | None, ahead: ReadAhead) -> None:
        """`fallback` is the mark of the model's own files."""
        self._columns, self._delimiter, self._ahead = set(columns), delimiter, ahead
        # A model's decimal comma is not assumed for a comma-delimited file, which is probably from another locale.
        self.mark = fallback if fallback == "." or delimiter not in (",", None) else None
        self.is_settled = not columns
        self._evident: set[str] = set()
        self._has_read_ahead = False
        self._assumed_for: str | None = None  # This ambiguous number was read without evidence.

    def see(self, rows: Sample) -> None:
        """Look at rows before they are parsed. Raise ReadError for a number that cannot be read with confidence."""
        ambiguous = []
        for line, text in self.texts_of(rows):
            if len(candidates := _candidates(text)) == 1:
                self._add_evidence(line, text, *candidates)
            elif candidates:
                ambiguous.append((line, text))
        if ambiguous and not (self._evident or self._has_read_ahead):
            self._evident, self._has_read_ahead = self._ahead.evidence(self._columns, _candidates), True
        if len(self._evident) == 1:
            self.mark, self.is_settled = next(iter(self._evident)), True
            return
        for line, text in ambiguous:
            # Semicolons and most currencies go with a decimal comma, so there a point cannot be assumed.
            if self._evident or (not self.mark and (self._delimiter == ";" or may_group_by_dots(text))):
                values = number_candidates(text)
                cause = f"{quote(text)} can be {values['.']:g} or {values[',']:g}; set the decimal mark"
                raise ReadError(self._ahead.name, line, cause)
            self._assumed_for = self._assumed_for or text

    def _add_evidence(self, line: int, text: str, mark: str) -> None:
        if self._assumed_for and mark != (self.mark or "."):
            cause = f"{quote(text)} shows that the earlier {quote(self._assumed_for)} was misread; set the decimal mark"
            raise ReadError(self._ahead.name, line, cause)
        self._evident.add(mark)

    def texts_of(self, rows: Sample) -> Iterator[tuple[int, str]]:
        """Yield the line and the text of each number that is stored as text."""
        cells = ((line, cell) for line, row in rows for name, cell in row.items() if name in self._columns)
        return ((line, cell) for line, cell in cells if isinstance(cell, str))
