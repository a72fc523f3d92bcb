"""The benchmarks' plots, drawn from their JSON."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from tables import quality_of

STYLES = {
    "wltls": ("#c0392b", "*", 170),
    "wltls rerank=0": ("#e8873a", "*", 130),
    "VW log_multi": ("#2471a3", "o", 36),
    "VW recall_tree": ("#2471a3", "^", 36),
    "VW plt": ("#2471a3", "s", 32),
    "napkinXC PLT": ("#1e8449", "D", 30),
    "linear": ("#1e8449", "P", 48),
    "River SoftmaxRegression": ("#707b7c", "X", 44),
    "River MultinomialNB": ("#707b7c", "v", 36),
}
LEGEND = {"linear": "a linear model a class (batch)", "napkinXC PLT": "napkinXC PLT (batch)"}


def log_axis(axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def accuracy_against_time(results: dict) -> Figure:
    figure = Figure((11, 5.8), layout="constrained")
    names, handles = list(results["single"]), {}
    for place, name in enumerate(names, 1):
        axes, times = figure.add_subplot((len(names) + 3) // 4, min(len(names), 4), place, title=name), []
        for contestant, quality in quality_of(results, name).items():
            colour, marker, size = STYLES[contestant]
            times.append(results["single"][name].get(contestant) or quality["microseconds"])
            handles[contestant] = axes.scatter(times[-1], quality["accuracy"], size, colour, marker=marker, zorder=2)
        log_axis(axes)
        axes.set_xlim(min(times) / 3, max(times) * 3)
        axes.margins(y=0.12)
        axes.grid(alpha=0.25)
    figure.supxlabel(
        "microseconds an example (online: predict, then learn; batch: all CPU time over the training rows)"
    )
    figure.supylabel("test accuracy, %")
    shown = [name for name in STYLES if name in handles]
    labels = [LEGEND.get(name, name) for name in shown]
    figure.legend([handles[name] for name in shown], labels, loc="outside upper center", ncols=5, frameon=False)
    return figure


def time_against_classes(results: dict) -> Figure:
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="classes", ylabel="microseconds to predict and learn")
    for name, points in results["classes"]["synthetic"].items():
        curve = [[point[key] for point in points] for key in ("classes", "microseconds")]
        axes.plot(*curve, "o-", color=STYLES[name][0], label=name)
    log_axis(axes)
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.25)
    axes.legend()
    return figure


def accuracy_against_budget(results: dict) -> Figure:
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="max_size, as % of the size without one", ylabel="points of accuracy lost")
    for name, points in results["budget"].items():
        lost = [points[0]["accuracy"] - point["accuracy"] for point in points]
        axes.plot([100 * point["share"] for point in points], lost, "o-", label=name)
    log_axis(axes)
    axes.set_xticks([6, 12, 25, 50, 100])
    axes.grid(alpha=0.25)
    axes.legend()
    return figure


def accuracy_against_examples(results: dict) -> Figure:
    figure, sets = Figure((9, 3.8), layout="constrained"), results["meaning"]
    colours = {"words": "#707b7c", "words and embedder": "#c0392b", "vector alone": "#e8873a"}
    for axes, (name, own) in zip(figure.subplots(1, len(sets), squeeze=False)[0], sets.items(), strict=True):
        examples = [point["examples"] for point in own["points"]]
        for model in own["points"][0]["models"]:
            accuracies = [point["models"][model]["accuracy"] for point in own["points"]]
            label = model if model in colours else f"{model} on the vector (batch)"
            axes.plot(
                examples,
                accuracies,
                "o-" if model in colours else "P--",
                color=colours.get(model, "#1e8449"),
                label=label,
            )
        log_axis(axes)
        axes.set(title=name, xlabel="examples a class", ylabel="test accuracy, %", xticks=[1, 2, 5, 10, 20, 50, 100])
        axes.grid(alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def soak(results: dict) -> Figure:
    figure, points = Figure((8, 3), layout="constrained"), results["soak"]["synthetic"]
    panels = [("resident", 2**20, "the process, MiB"), ("microseconds", 1, "microseconds an example")]
    for axes, (key, unit, label) in zip(figure.subplots(1, 2), panels, strict=True):
        values = [point[key] / unit for point in points]
        axes.plot([point["examples"] / 1e6 for point in points], values, color=STYLES["wltls"][0])
        axes.set(xlabel="millions of examples", ylabel=label, ylim=(0, 1.2 * max(values)))
        axes.grid(alpha=0.25)
    return figure


def draw_all(results: dict, folder: Path) -> None:
    for draw, needs in [
        (accuracy_against_time, {"single", "accuracy"}),
        (time_against_classes, {"classes"}),
        (accuracy_against_budget, {"budget"}),
        (accuracy_against_examples, {"meaning"}),
        (soak, {"soak"}),
    ]:
        if needs <= results.keys():
            draw(results).savefig(folder / f"{draw.__name__.replace('_', '-')}.png", dpi=100)
