"""`wltls calibrate`."""

from typing import Any

import click

from .._estimator import internal_api
from .._estimator.json_output import json_threshold
from ..readers._source import source_name
from . import _options
from ._adapt_rows import adapt_rows, open_inputs
from ._batches import Batches, Row
from ._model_file import ModelFile, locked_for_writing
from ._output import as_json, note
from ._resume import ResumableRows
from ._thresholds import print_thresholds, why_no_answers


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.model
@_options.precision("Store this precision in the model too, as in 0.95; 0 is none.  [default: the model's]")
@_options.label
@_options.none
@_options.tag_separator
@_options.json
@_options.reading
@_options.shift_indices
def calibrate(file: str, model_path: str, none_label: str | None, wants_json: bool, **options: Any) -> None:
    """Set the threshold for a precision from held-out rows.

    FILE needs labelled rows that the model has not learned, and that are like those to come. The model's results on
    them replace its record of results. It learns nothing else, and is saved.
    """
    parameters = _options.pop_parameters(options)
    click.get_current_context().with_resource(locked_for_writing(model_path))
    model_file = ModelFile.load(model_path)
    model_file.set_none_label(none_label)
    model = model_file.model
    model.mutate(parameters)
    if not (classes := set(model.classes)):
        raise ValueError(f"{model_path}: the model has no classes yet")
    calibration = internal_api.Calibration(model)
    counts = {"rows": 0, "rows_of_unknown_classes": 0}

    def judge(rows: list[Row]) -> list[None]:
        calibration.add([row[0] for row in rows], [row[1] for row in rows])
        return [None] * len(rows)

    def count(row: Row, _: None) -> None:
        labels = row[1] if model_file.has_tags else [] if row[1] is None else [row[1]]
        counts["rows"] += 1
        counts["rows_of_unknown_classes"] += bool(labels) and classes.isdisjoint(labels)

    with open_inputs(model_file, [file], "calibrating", **options) as inputs:
        rows = ResumableRows(inputs, None, 0, False, None)  # Its checksum shows whether these rows were learned.
        Batches(inputs, judge, count).run(adapt_rows(model_file, inputs, rows))
    if counts["rows"] and model_file.bookmark and model_file.bookmark[:2] == rows.bookmark[:2]:
        cause = "the model has learned these rows, so they would promise too much; give it rows that it has not seen"
        raise ValueError(f"{source_name(file)}: {cause}")
    calibration.apply()
    model_file.save(model_path)
    counts["rows_already_learned"] = calibration.n_learned
    if wants_json:
        print(as_json(counts | {"rows_without_label": inputs.unlabelled} | json_threshold(model, model.precision)))
    else:
        print(f"Calibrated on {counts['rows']:,} rows\n")
        print_thresholds(model)
    if inputs.unlabelled:
        note(f"Note: rows without a label were left out: {inputs.unlabelled:,}")
    if n_learned := counts["rows_already_learned"]:
        note(f"Note: rows already learned count for at most the model's usual share of duplicates: {n_learned:,}")
    if n_unknown := counts["rows_of_unknown_classes"]:
        note(f"Note: rows of classes that the model does not know count as mistakes: {n_unknown:,}")
    if model.precision and (no_answers := why_no_answers(model, model.precision)):
        note(no_answers)
