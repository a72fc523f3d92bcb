"""Errors that name their place."""


def located(error: Exception, place: str) -> Exception:
    """The same complaint, after a place such as "partition 3"."""
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{place}: {error}")


def in_row(error: Exception, row: int) -> Exception:
    """It keeps the `cause`, for a caller to whom this batch's rows mean nothing."""
    found = located(error, f"row {row}")
    found.cause = str(error)  # type: ignore[attr-defined]
    return found
