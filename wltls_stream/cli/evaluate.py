"""`wltls evaluate`."""

from typing import Any

import click

from . import _options, _plots
from ._fitting import inputs_for, rows_for
from ._look_alikes import look_alikes
from ._model_file import ModelFile
from ._output import as_json, percent, print_table
from ._scores import TOP_K, Scores

TITLES = {
    "top_5_accuracy": "top-5 accuracy",
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "ndcg_at_3": "nDCG at 3",
    "ndcg_at_5": "nDCG at 5",
}


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.model
@_options.label
@_options.tag_separator
@_options.json
@click.option("--plot", type=click.Path(), metavar="IMAGE", help="Draw accuracy, calibration and coverage.")
@click.option("--by-class", is_flag=True, help="Add each class's precision and recall.")
@_options.reading
@_options.shift_indices
def evaluate(file: str, model_path: str, wants_json: bool, plot: str | None, by_class: bool, **options: Any) -> None:
    """Score a model on labelled rows, without learning them."""
    from ._tag_scores import TagScores  # River's metrics are slow to import.

    if plot is not None:
        _plots.check_drawable(plot)
    saved = ModelFile.load(model_path)
    classes = set(saved.model.classes)
    if not classes:
        raise ValueError(f"{model_path}: the model has no classes yet")
    model: Any = saved.model
    if saved.has_tags:
        model.top_k = None
    scores = TagScores() if saved.has_tags else Scores()
    with inputs_for(saved, [file], "evaluating", **options) as inputs:
        for x, y in rows_for(saved, inputs):
            try:
                if isinstance(scores, TagScores):
                    scores.update_tags(y, model.predict_one(x), model.rank_one(x))
                else:
                    scores.update(y, model.predict_proba_one(x, TOP_K))
            except (TypeError, ValueError) as error:
                inputs.refuse(error)
    for sentence in look_alikes((label for label in scores.rows if label not in classes), model.classes):
        inputs.tell(sentence)
    if not scores.rows:
        raise inputs.fault(f"there is no row with a {'tag' if saved.has_tags else 'label'}")
    report = {
        "rows": scores.n_rows if isinstance(scores, TagScores) else scores.rows.total(),
        "rows_without_label": inputs.unlabelled,
        **({"bad_rows": inputs.bad} if inputs.skips_bad_rows else {}),
        f"{scores.unit}_of_unknown_classes": sum(n for label, n in scores.rows.items() if label not in classes),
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
    shares = [(key, percent(value)) for key, value in report.items() if value is None or isinstance(value, float)]
    counts = [
        (key, report[key]) for key in ("classes", *(key for key in report if key.startswith(("rows", "tags", "bad"))))
    ]
    print_table([(TITLES.get(key, key.replace("_", " ")), value) for key, value in shares + counts], "<>")
    print("\nAnswering only from a probability on")
    measure = "coverage" if "accuracy" in report else "recall"
    points = [
        (f"{point['threshold']:.2f}", percent(point[measure]), percent(point["precision"]))
        for point in report[f"precision_against_{measure}"]
    ]
    print_table([("probability", measure, "precision"), *points], ">>>")
    if report.get("confusions"):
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
