"""The plots, drawn from the JSON files alone. A line is the mean over seeds, and a band is their range."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Row = dict[str, Any]
Panel = Callable[[Axes, list[Row]], None]


def grouped(rows: list[Row], key: str) -> Iterator[tuple[Any, list[Row]]]:
    for value in dict.fromkeys(row[key] for row in rows):
        yield value, [row for row in rows if row[key] == value]


def line(axes: Axes, rows: list[Row], x: str, y: Callable[[Row], float], label: str | None = None) -> None:
    ticks, values = zip(*((tick, [y(row) for row in group]) for tick, group in grouped(rows, x)), strict=True)
    (drawn,) = axes.plot(ticks, [np.mean(seeds) for seeds in values], "o-", markersize=3, label=label)
    axes.fill_between(ticks, [*map(min, values)], [*map(max, values)], color=drawn.get_color(), alpha=0.15, linewidth=0)
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.minorticks_off()
    axes.set_xlabel({"width": "width (the last is one-vs-rest)", "classes": "classes"}[x])


def assignments(axes: Axes, rows: list[Row]) -> None:
    line(axes, rows, "width", lambda row: row["accuracy"], "random paths")
    line(axes, rows, "width", lambda row: row["greedy_accuracy"], "greedy paths")
    axes.set_ylabel("test accuracy, %")


def sparsity(axes: Axes, rows: list[Row]) -> None:
    line(axes, rows, "width", lambda row: row["non_zero"])
    axes.set(ylabel="non-zero weights, %", ylim=(0, 100))


def losses(axes: Axes, rows: list[Row]) -> None:
    def gain_of(loss: str) -> Callable[[Row], float]:
        return lambda row: row["accuracy_by_loss"][loss] - row["accuracy_by_loss"]["squared"]

    for loss in rows[0]["accuracy_by_loss"]:
        if loss not in ("squared", "hamming"):  # Hamming is so far behind that it has its own panel.
            line(axes, rows, "width", gain_of(loss), loss.replace("_", " "))
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_ylabel("points over the squared loss")


def hamming(axes: Axes, rows: list[Row]) -> None:
    line(axes, rows, "width", lambda row: row["accuracy"], "exponential")
    line(axes, rows, "width", lambda row: row["accuracy_by_loss"]["hamming"], "Hamming")
    axes.set_ylabel("test accuracy, %")


def bound(axes: Axes, rows: list[Row]) -> None:
    line(axes, rows, "width", lambda row: row["bound"], "bound (a heuristic)")
    line(axes, rows, "width", lambda row: 100 - row["accuracy"], "test error")
    line(axes, rows, "width", lambda row: row["training_error"], "training error")
    axes.set(ylabel="error, %", ylim=(0, None))


def pruning(axes: Axes, rows: list[Row]) -> None:
    for width, seeds in grouped(rows, "width"):
        curves = [[(step["megabytes"], step["accuracy"]) for step in row["pruning"]] for row in seeds]
        axes.plot(*np.mean(curves, axis=0).T, label=f"width {width}")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="model size, MB", ylabel="accuracy on the odd test rows, %")


def methods_by(score: str, label: str) -> Panel:
    def panel(axes: Axes, rows: list[Row]) -> None:
        for method, group in grouped(rows, "method"):
            line(axes, group, "classes", lambda row: row[score], method)
        axes.set_ylabel(label)

    return panel


# Each figure's experiment and panels.
FIGURES: dict[str, tuple[str, list[Panel]]] = {
    "width": ("paper", [assignments, sparsity]),
    "losses": ("paper", [losses, hamming]),
    "bound": ("paper", [bound]),
    "pruning": ("paper", [pruning]),
    "classes": ("samples", [methods_by("macro_f1", "macro-F1, %"), methods_by("coverage", "classes covered, %")]),
}


def draw(rows: list[Row], panels: list[Panel], path: Path) -> None:
    cells = [(panel, name, group) for panel in panels for name, group in grouped(rows, "set")]
    n_rows = (len(cells) + 1) // 2
    figure = Figure(figsize=(9, 3.1 * n_rows), layout="constrained")
    for number, (panel, name, group) in enumerate(cells, 1):
        axes = figure.add_subplot(n_rows, 2, number, title=name)
        panel(axes, group)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize="small", frameon=False)
    figure.savefig(path, dpi=90)


def draw_all(folder: Path) -> list[Path]:
    """Draw every figure whose results are in the folder, and return their paths."""
    drawn = []
    for name, (experiment, panels) in FIGURES.items():
        results = folder / f"{experiment}.json"
        if results.exists():
            drawn.append(folder / f"findings-{name}.png")
            draw(json.loads(results.read_text()), panels, drawn[-1])
    return drawn
