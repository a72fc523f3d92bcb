"""The exceptions of the readers."""

NO_ROWS = "the file has no rows"


class StopReading(Exception):
    """Raised by a stream to end the file at its last whole line."""


class ReadError(ValueError):
    """A file is broken or ambiguous, or cannot be read with the given options.

    Parameters
    ----------
    file
        The file's name.
    line
        The line, counted from 1, or None if the fault is on no single line.
    cause
        What is wrong.

    Examples
    --------
    >>> print(ReadError("train.csv", 7, "the row has 3 cells and the header has 2"))
    train.csv, line 7: the row has 3 cells and the header has 2
    """

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file, self.line, self.cause = file, line, cause

    def __str__(self) -> str:
        file = self.file if self.file.isprintable() else repr(self.file)
        return f"{file}: {self.cause}" if self.line is None else f"{file}, line {self.line}: {self.cause}"


class RowError(ReadError):
    """An error in one row, after which the other rows could still be read."""


class MalformedRow(ValueError):
    """Yielded by a format in place of a row that it could not split, so that reading can continue."""


class FileFault(ValueError):
    """A row has shown a fault of the whole file, so skipping that row would not help."""
