"""`wltls prune`."""

from itertools import islice
from typing import Any

import click

from .._estimator import internal_api
from .._recipe import quote
from ..readers._source import source_name
from . import _options
from ._adapt_rows import adapt_rows, open_inputs
from ._batches import Batches, Row
from ._inputs import Pair
from ._model_file import ModelFile, check_replaceable, locked_for_writing
from ._output import as_json, mebibytes, note, print_table

MAX_VALIDATION_ROWS = 20_000  # More rows measure the loss better, but are held in memory and predicted repeatedly.
MIN_CORRECT_ROWS = 100  # With fewer correct rows than this, the measured loss is too noisy, and gets a note.


@click.command()
@click.argument("file", required=False, type=click.Path(allow_dash=True))
@_options.model
@click.option(
    "--max-loss",
    type=click.FloatRange(0, 1, max_open=True),
    metavar="SHARE",
    help="The accuracy on FILE that may be lost; 0.01 is one point.  [default: 0.01]",
)
@click.option("--threshold", type=click.FloatRange(0), metavar="SIZE", help="Drop weights up to this size; no FILE.")
@click.option("--output", "-o", type=click.Path(), metavar="PATH", help="Save here instead of replacing MODEL.")
@_options.label
@_options.tag_separator
@_options.json
@_options.reading
@_options.shift_indices
def prune(
    file: str | None,
    model_path: str,
    max_loss: float | None,
    threshold: float | None,
    output: str | None,
    wants_json: bool,
    **options: Any,
) -> None:
    """Shrink a model by dropping its smallest weights.

    Give a FILE of labelled rows that the model has not learned, to drop as many as --max-loss allows, or a --threshold.
    """
    if (file is None) == (threshold is None):
        raise click.UsageError("give either a FILE of labelled rows or --threshold")
    if file is None and max_loss is not None:
        raise click.UsageError("--max-loss needs a FILE, not --threshold")
    output = model_path if output is None else output
    click.get_current_context().with_resource(locked_for_writing(output))
    model_file = ModelFile.load(model_path)
    check_replaceable(output)
    validation = None if file is None else _validation_rows(file, model_file, options)
    limit = {} if max_loss is None else {"max_loss": max_loss}
    report = model_file.model.prune(threshold, validation=validation, **limit)
    model_file.save(output)
    if validation and (n_correct := round(report["accuracy_before"] * len(validation))) < MIN_CORRECT_ROWS:
        note(f"Note: the model had only {n_correct} of these rows right, so it may have lost far more than they show")
    if wants_json:
        print(as_json(report))
        return
    rows = [
        ("", "before", "after"),
        ("weights", report["weights_before"], report["weights_after"]),
        ("memory", mebibytes(report["bytes_before"]), mebibytes(report["bytes_after"])),
    ]
    if validation:
        rows.append(("accuracy", f"{report['accuracy_before']:.2%}", f"{report['accuracy_after']:.2%}"))
    print(f"threshold {report['threshold']:.6g}\n")
    print_table(rows, "<>>")


def _validation_rows(file: str, model_file: ModelFile, options: dict[str, Any]) -> list[Pair]:
    rows: list[Pair] = []

    def checked(batch: list[Row]) -> list[Any]:
        X = internal_api.embedded(model_file.model, [row[0] for row in batch])
        internal_api.check_inputs(model_file.model, X)
        return X

    with open_inputs(model_file, [file], "reading", **options) as inputs:
        with_class = (pair for pair in adapt_rows(model_file, inputs) if pair[1] is not None)
        Batches(inputs, checked, lambda row, x: rows.append((x, row[1]))).run(islice(with_class, MAX_VALIDATION_ROWS))
    if not rows:
        raise inputs.row_error("there is no row with a label")
    classes = set(model_file.model.classes)
    unknown = [y for _, y in rows if (y and classes.isdisjoint(y) if model_file.has_tags else y not in classes)]
    if 2 * len(unknown) > len(rows):
        share = f"{len(unknown):,} of its {len(rows):,} rows have labels that the model does not know"
        example = quote(unknown[0])
        raise ValueError(f"{source_name(file)}: {share}, such as {example}, so it cannot show what pruning costs")
    if inputs.unlabelled:
        inputs.log(f"Note: rows without a label were left out: {inputs.unlabelled:,}")
    if len(rows) == MAX_VALIDATION_ROWS:
        inputs.log(f"Note: only the first {MAX_VALIDATION_ROWS:,} labelled rows are used")
    return rows
