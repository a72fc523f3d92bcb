"""Formats numbers and tables in Markdown."""

from collections.abc import Callable, Iterable, Sequence

NOT_RUN = "-"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def percent(value: float) -> str:
    return f"{value:.1f}"


def amount(value: float) -> str:
    return f"{value:.1f}" if value < 9.95 else f"{value:,.0f}"


def best_in_bold(values: Sequence[float | None], show: Callable[[float], str], best: Callable[..., float]) -> list[str]:
    """`best` is `min` or `max`. Values that look the same as the best one are bold too."""
    winner = show(best(value for value in values if value is not None))
    cells = [NOT_RUN if value is None else show(value) for value in values]
    return [f"**{cell}**" if cell == winner else cell for cell in cells]


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or "none"
