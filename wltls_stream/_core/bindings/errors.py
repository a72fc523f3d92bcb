"""Errors that say where in the input they arose."""


def located(error: Exception, location: str) -> Exception:
    """Return the same error with a location, such as "partition 3", before its message."""
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{location}: {error}")


def in_row(error: Exception, row: int) -> Exception:
    """Add a row to the message. The original is kept as `cause`, for callers that count rows differently."""
    found = located(error, f"row {row}")
    found.cause = str(error)  # type: ignore[attr-defined]
    return found
