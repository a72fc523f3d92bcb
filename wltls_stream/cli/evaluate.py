"""`wltls evaluate`."""

from typing import Any

import click

from .._estimator import internal_api
from . import _options, _plots
from ._adapt_rows import adapt_rows, open_inputs
from ._batches import Batches, Row
from ._eval_metrics import TOP_K, Delivered, EvalMetrics, TagEvalMetrics
from ._model_file import ModelFile
from ._output import as_json, percent, print_table
from ._similar_labels import similar_label_notes
from ._thresholds import share, why_no_answers

N_ROWS_CHECKED = 500  # The first rows are enough to show that a file is one that the model has learned.
TITLES = {
    "top_5_accuracy": "top-5 accuracy",
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "ndcg_at_3": "nDCG at 3",
    "ndcg_at_5": "nDCG at 5",
    "none_precision": 'precision of "none"',
    "none_recall": 'recall of "none"',
}


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.model
@_options.label
@_options.none
@_options.tag_separator
@_options.precision("Show what is delivered at this precision, as in 0.95.  [default: the model's]")
@_options.json
@click.option("--plot", type=click.Path(), metavar="IMAGE", help="Draw accuracy, calibration and coverage.")
@click.option("--by-class", is_flag=True, help="Add each class's precision and recall.")
@_options.threads
@_options.reading
@_options.shift_indices
def evaluate(
    file: str,
    model_path: str,
    none_label: str | None,
    precision: float | None,
    wants_json: bool,
    plot: str | None,
    by_class: bool,
    threads: int,
    **options: Any,
) -> None:
    """Score a model on labelled rows, without learning them."""
    if plot is not None:
        _plots.check_drawable(plot)
    model_file = ModelFile.load(model_path)
    model_file.set_none_label(none_label)
    classes = set(model_file.model.classes)
    if not classes:
        raise ValueError(f"{model_path}: the model has no classes yet")
    model, top_k = model_file.model, None if model_file.has_tags else TOP_K
    metrics = TagEvalMetrics() if model_file.has_tags else EvalMetrics()
    target = (model.precision or 0) if precision is None else precision
    no_answers = why_no_answers(model, target) if target else None
    delivered, first_rows = Delivered(target, model_file.has_tags), list[Row]()

    def rank(rows: list[Row]) -> list[Any]:
        X = [row[0] for row in rows]
        results = internal_api.answer_and_rank(model, X, top_k)
        at_target = internal_api.answer_and_rank(model, X, 1, target) if target else results
        return list(zip(results, at_target, strict=True))

    def count(row: Row, results: Any) -> None:
        (answer, ranking), (answer_at_target, _) = results
        if len(first_rows) < N_ROWS_CHECKED:
            first_rows.append(row)
        delivered.update(row[1], answer_at_target)
        if isinstance(metrics, TagEvalMetrics):
            metrics.update_tags(row[1], answer, ranking)
        else:
            metrics.update(row[1], ranking, is_declined=answer is None)

    with open_inputs(model_file, [file], "evaluating", **options) as inputs:
        Batches(inputs, rank, count, threads).run(adapt_rows(model_file, inputs))
    unknown = [label for label in metrics.classes if label not in classes]
    for sentence in similar_label_notes(unknown, model.classes):
        inputs.log(sentence)
    if not metrics.rows:
        raise inputs.row_error(f"there is no row with a {'tag' if model_file.has_tags else 'label'}")
    report = {
        "rows": metrics.n_rows if isinstance(metrics, TagEvalMetrics) else metrics.rows.total(),
        "rows_without_label": inputs.unlabelled,
        **({"bad_rows": inputs.bad} if inputs.skips_bad_rows else {}),
        f"{metrics.unit}_of_unknown_classes": sum(metrics.rows[label] for label in unknown),
        **metrics.summary(),
        **({"delivered": delivered.summary()} if target else {}),
        **({"by_class": metrics.by_class()} if by_class else {}),
    }
    if plot is not None:
        examples = {label: stats["examples"] for label, stats in model_file.model.class_stats().items()}
        _plots.draw_evaluation(plot, metrics, examples if all(examples.values()) else None)
    if wants_json:
        print(as_json(report))
    else:
        _print(report)
    sample = internal_api.Calibration(model)  # It is never applied, so the model stays as it is.
    sample.add([row[0] for row in first_rows], [row[1] for row in first_rows])
    if sample.are_mostly_learned:
        inputs.log("Note: the model has learned most of the first rows, so these figures say little about new ones")
    if no_answers:
        inputs.log(no_answers)


def _name(label: Any) -> str:
    return "(none)" if label is None else str(label)


def _print_delivered(delivered: dict[str, Any], measure: str) -> None:
    target = share(delivered["target"])
    print(f"\nDelivered at a precision of {target}")
    shares = [(name, percent(delivered[name])) for name in ("precision", measure)]
    print_table([*shares, ("answers", delivered["answers"])], "<>")
    if delivered["falls_short"]:
        print(f"This falls short of {target}. If these rows are like those to come, run wltls calibrate on such rows.")


def _print(report: dict[str, Any]) -> None:
    shares = [(key, percent(value)) for key, value in report.items() if value is None or isinstance(value, float)]
    counted = ["classes", *(key for key in report if key.startswith(("rows", "tags", "bad")))]
    counts = [(key, report[key]) for key in counted]
    print_table([(TITLES.get(key, key.replace("_", " ")), value) for key, value in shares + counts], "<>")
    measure = "coverage" if "accuracy" in report else "recall"
    if "delivered" in report:
        _print_delivered(report["delivered"], measure)
    print("\nAnswering only from a probability on")
    points = [
        (f"{point['threshold']:.2f}", percent(point[measure]), percent(point["precision"]))
        for point in report[f"precision_against_{measure}"]
    ]
    print_table([("probability", measure, "precision"), *points], ">>>")
    if report.get("confusions"):
        print("\nWorst confusions")
        confusions = [(item["rows"], _name(item["label"]), _name(item["predicted"])) for item in report["confusions"]]
        print_table([("rows", "label", "predicted"), *confusions], "><<")
    if "by_class" in report:
        print("\nClasses, from the most mistakes down")
        classes = [
            (item["rows"], item["predicted"], percent(item["precision"]), percent(item["recall"]), _name(item["label"]))
            for item in report["by_class"]
        ]
        print_table([("rows", "predicted", "precision", "recall", "label"), *classes], ">>>><")
