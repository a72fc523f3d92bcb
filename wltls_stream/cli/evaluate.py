"""`wltls evaluate`."""

from typing import Any

import click

from . import _options, _plots
from ._fitting import inputs_for, rows_for
from ._model_file import ModelFile
from ._output import as_json, percent, print_table
from ._scores import TOP_K, Scores


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.model
@_options.label
@_options.json
@click.option("--plot", type=click.Path(), metavar="IMAGE", help="Draw accuracy, calibration and coverage.")
@click.option("--by-class", is_flag=True, help="Add each class's precision and recall.")
@_options.reading
def evaluate(file: str, model_path: str, wants_json: bool, plot: str | None, by_class: bool, **options: Any) -> None:
    """Score a model on labelled rows, without learning them."""
    if plot is not None:
        _plots.check_drawable(plot)
    saved = ModelFile.load(model_path)
    classes = set(saved.model.classes)
    if not classes:
        raise ValueError(f"{model_path}: the model has no classes yet")
    scores = Scores()
    with inputs_for(saved, [file], "evaluating", **options) as inputs, inputs.naming_the_row():
        for x, y in rows_for(saved, inputs):
            scores.update(y, saved.model.predict_proba_one(x, TOP_K))
    if not scores.rows:
        raise inputs.fault("there is no row with a label")
    report = {
        "rows": scores.rows.total(),
        "rows_without_label": inputs.unlabelled,
        "rows_of_unknown_classes": sum(rows for label, rows in scores.rows.items() if label not in classes),
        **scores.summary(),
        **({"by_class": scores.by_class()} if by_class else {}),
    }
    if plot is not None:
        examples = {label: figures["examples"] for label, figures in saved.model.class_stats().items()}
        _plots.draw_evaluation(plot, scores, examples if all(examples.values()) else None)
    if wants_json:
        print(as_json(report))
    else:
        _print(report)


def _print(report: dict[str, Any]) -> None:
    shares = {
        "accuracy": "accuracy",
        "top_5_accuracy": "top-5 accuracy",
        "macro_f1": "macro-F1",
        "class_coverage": "class coverage",
    }
    counts = ("classes", "rows", "rows_without_label", "rows_of_unknown_classes")
    rows = [(title, f"{report[key]:.2%}") for key, title in shares.items()]
    print_table([*rows, *((key.replace("_", " "), report[key]) for key in counts)], "<>")
    print("\nAnswering only from a probability on")
    points = [
        (f"{point['threshold']:.2f}", percent(point["coverage"]), percent(point["precision"]))
        for point in report["precision_against_coverage"]
    ]
    print_table([("probability", "coverage", "precision"), *points], ">>>")
    if report["confusions"]:
        print("\nWorst confusions")
        confusions = [(item["rows"], str(item["label"]), str(item["predicted"])) for item in report["confusions"]]
        print_table([("rows", "label", "predicted"), *confusions], "><<")
    if "by_class" in report:
        print("\nClasses, from the most mistakes down")
        classes = [
            (one["rows"], one["predicted"], percent(one["precision"]), percent(one["recall"]), str(one["label"]))
            for one in report["by_class"]
        ]
        print_table([("rows", "predicted", "precision", "recall", "label"), *classes], ">>>><")
