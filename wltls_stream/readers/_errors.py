"""The exceptions of the readers."""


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
    """The fault is in one row, and the rows after it could be read."""


class Broken(ValueError):
    """It stands among a format's records for a row that could not be made out."""
