"""The pictures of `evaluate` and `widths`. matplotlib is optional and slow to import, so it is imported on use."""

from collections import Counter
from pathlib import Path
from typing import Any

from .._extras import optional
from ._eval_metrics import EvalMetrics
from ._model_file import check_writable

SUFFIXES = (".png", ".svg", ".pdf")
UNKNOWN_CLASS = -1


def check_drawable(path: str) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path}: the name of a plot must end in {', '.join(SUFFIXES)}")
    check_writable(path)
    optional("matplotlib.figure", "plot", "--plot")


def draw_evaluation(path: str, metrics: EvalMetrics, examples_by_class: dict[Any, float] | None) -> None:
    figure, (frequency, calibration, coverage) = _figure(1, 3)
    _draw_accuracy_by_frequency(frequency, metrics, examples_by_class or dict(metrics.rows))
    frequency.set_xlabel("training examples of the class" if examples_by_class else "rows of the class in this file")
    _draw_calibration(calibration, metrics)
    _draw_coverage(coverage, metrics)
    figure.savefig(path)


def draw_widths(path: str, rows: list[dict[str, Any]], chosen: int) -> None:
    figure, panels = _figure(2, 2)
    widths = [row["width"] for row in rows]
    series = [
        ("Progressive accuracy", "%", "accuracy", 100),
        ("Size", "MiB", "bytes", 2**-20),
        ("Time to learn", "seconds", "seconds", 1),
        ("The bound is a heuristic, and often above 1", "share of training rows", "bound", 1),
    ]
    for panel, (title, unit, key, scale) in zip(panels, series, strict=True):
        panel.plot(widths, [scale * row[key] for row in rows], "o-", label=key if key == "bound" else None)
        panel.axvline(chosen, color="grey", linestyle=":", label=f"chosen width, {chosen}")
        panel.set(title=title, xlabel="width", ylabel=unit, xscale="log")
        panel.set_xticks(widths, map(str, widths))
        panel.minorticks_off()
    panels[-1].plot(widths, [row["training_error"] for row in rows], "s-", label="training error")
    panels[-1].legend()
    for panel in panels[1:]:
        panel.set_ylim(0, 1.05 * panel.get_ylim()[1])
    figure.savefig(path)


def _figure(rows: int, columns: int) -> tuple[Any, list[Any]]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5 * columns, 1 + 3.5 * rows), dpi=120, layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def _draw_accuracy_by_frequency(panel: Any, metrics: EvalMetrics, examples_by_class: dict[Any, float]) -> None:
    rows: Counter[int] = Counter()
    correct: Counter[int] = Counter()
    for label, count in metrics.rows.items():
        examples = examples_by_class.get(label)
        power_of_four = UNKNOWN_CLASS if examples is None else (max(1, round(examples)).bit_length() - 1) // 2
        rows[power_of_four] += count
        correct[power_of_four] += metrics.correct[label]
    powers = sorted(rows)
    names = ["none" if power == UNKNOWN_CLASS else f"{4**power:,}\nto {4 ** (power + 1) - 1:,}" for power in powers]
    bars = panel.bar(names, [100 * correct[power] / rows[power] for power in powers])
    measure = "accuracy" if metrics.unit == "rows" else "recall"
    unit = "row" if metrics.unit == "rows" else "use"
    counts = [f"{rows[power]:,}\n{unit}{'s' * (rows[power] > 1)}" for power in powers]
    panel.bar_label(bars, counts, fontsize=8, padding=2)
    panel.tick_params(axis="x", labelsize=8)
    panel.set(title=f"{measure.title()} by class frequency", ylabel=f"{measure}, %")
    panel.set(ylim=(0, 112), yticks=range(0, 101, 20))
    if len(powers) < 3:
        panel.set_xlim(-1.5, len(powers) + 0.5)


def _draw_calibration(panel: Any, metrics: EvalMetrics) -> None:
    bins = [bin for bin, rows in enumerate(metrics.rows_by_bin) if rows]
    rows = [metrics.rows_by_bin[bin] for bin in bins]
    confidence = [100 * metrics.confidence_by_bin[bin] / metrics.rows_by_bin[bin] for bin in bins]
    accuracy = [100 * metrics.correct_by_bin[bin] / metrics.rows_by_bin[bin] for bin in bins]
    size = 100 / len(metrics.rows_by_bin)
    shares = [100 * count / sum(rows) for count in rows]
    panel.bar(
        [size * (bin + 0.5) for bin in bins], shares, 0.9 * size, color="lightgrey", label=f"share of {metrics.unit}"
    )
    panel.plot([0, 100], [0, 100], ":", color="grey", label="perfect calibration")
    panel.plot(confidence, accuracy, "o-", label="accuracy", clip_on=False)
    panel.set(title="Calibration", xlabel="probability of the prediction, %", ylabel="%", xlim=(0, 100), ylim=(0, 100))
    panel.legend(loc="upper left")


def _draw_coverage(panel: Any, metrics: EvalMetrics) -> None:
    points = {point["threshold"]: (100 * point["coverage"], 100 * point["precision"]) for point in metrics.curve()}
    panel.plot(*zip(*points.values(), strict=True), clip_on=False)
    marked = [threshold for threshold in (0.5, 0.7, 0.9) if threshold in points]
    for threshold, marker in zip(marked, "so^", strict=False):
        panel.plot(*points[threshold], marker, clip_on=False, label=f"from a probability of {threshold}")
    measure, xlabel = ("coverage", "rows answered, %") if metrics.unit == "rows" else ("recall", "right tags found, %")
    panel.set(title=f"Precision against {measure}", xlabel=xlabel, ylabel="answers that are right, %")
    panel.set(xlim=(0, 100), ylim=(max(0, min((precision for _, precision in points.values()), default=0) - 5), 100))
    if marked:
        panel.legend(loc="lower left")
