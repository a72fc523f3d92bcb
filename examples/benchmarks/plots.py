"""The manual's plots, drawn from the benchmarks' results."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from results import Results, cases_of

RED, BLUE, GREEN, GREY = "#c0392b", "#2471a3", "#1e8449", "#707b7c"


def set_log_ticks(axes: Axes, ticks: list[int]) -> None:
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    axes.minorticks_off()
    axes.grid(alpha=0.25)


def time_against_classes(results: Results) -> Figure:
    figure, points = Figure((6.5, 3.6), layout="constrained"), results["made_up_classes"]
    axes = figure.add_subplot(xlabel="classes", ylabel="microseconds to predict and learn")
    classes = [point["classes"] for point in points]
    for name, label, colour in [("wltls_stream", "wltls_stream", RED), ("Vowpal Wabbit", "VW log_multi", BLUE)]:
        axes.plot(classes, [point[name] for point in points], "o-", color=colour, label=label)
    set_log_ticks(axes, classes)
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
    return figure


def accuracy_against_examples(results: Results) -> Figure:
    figure, sets = Figure((9, 3.8), layout="constrained"), cases_of(results, "few_examples")
    lines = [
        ("words", "words", "o-", GREY),
        ("words and embedder", "words and embedder", "o-", RED),
        ("logistic regression", "logistic regression on the embedder's vectors (batch)", "P--", GREEN),
    ]
    for axes, (name, figures) in zip(figure.subplots(1, len(sets), squeeze=False)[0], sets.items(), strict=True):
        examples = [point["examples"] for point in figures["points"]]
        for key, label, style, colour in lines:
            axes.plot(examples, [point[key] for point in figures["points"]], style, color=colour, label=label)
        set_log_ticks(axes, [1, 2, 5, 10, 20, 50, 100])
        axes.set(title=name, xlabel="examples a class", ylabel="test accuracy, %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(lines), frameon=False)
    return figure


PLOTS = {"time-against-classes": time_against_classes, "accuracy-against-examples": accuracy_against_examples}
