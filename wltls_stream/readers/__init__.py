"""Stream `(x, y)` pairs from tables, JSON, and the files of LIBSVM, fastText and Vowpal Wabbit."""

from ._errors import ReadError
from ._reader import Reader

__all__ = ["ReadError", "Reader"]
