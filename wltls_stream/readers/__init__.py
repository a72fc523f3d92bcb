"""Stream `(x, y)` pairs from CSV, TSV, JSON Lines, LIBSVM and fastText files."""

from ._errors import ReadError
from ._reader import Reader

__all__ = ["ReadError", "Reader"]
