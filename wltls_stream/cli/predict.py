"""`wltls predict`."""

import csv
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import click

from .._estimator import internal_api
from .._estimator.explanation import format_part
from .._estimator.json_output import json_answer, json_label, json_result
from . import _options
from ._adapt_rows import adapt_rows, open_inputs
from ._batches import Batches, Row
from ._inputs import Inputs
from ._model_file import Model, ModelFile
from ._output import as_json, csv_cell, note
from ._table_output import TableOutput, check_output
from ._thresholds import why_no_answers

MAX_TAGS_RANKED = 256  # A table has the probabilities of this many of a row's tags.
JSON_KEYS = ("label", "labels", "probabilities", "explanation", "error")  # A kept column of such a name is renamed.


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.model
@click.option("--top-k", type=click.IntRange(1), metavar="K", help="Write the K likeliest labels, with probabilities.")
@_options.precision("Answer only where it is right this often, as in 0.95; 0 is always.  [default: the model's]")
@click.option("--among", multiple=True, metavar="LABELS", help="Choose from these, as in a,b,c. Can be repeated.")
@click.option("--explain", is_flag=True, help="Add the words and columns that speak for and against.")
@_options.keep
@_options.json_lines
@click.option(
    "--output", "-o", metavar="FILE", help="Write a table with the input's columns: .csv, .tsv, .xlsx or .parquet."
)
@_options.threads
@_options.tag_separator
@_options.reading
@_options.shift_indices
def predict(
    file: str,
    model_path: str,
    top_k: int | None,
    precision: float | None,
    among: tuple[str, ...],
    explain: bool,
    keep: tuple[str, ...],
    wants_json: bool,
    output: str | None,
    threads: int,
    tag_separator: str | None,
    **options: Any,
) -> None:
    """Write one line for each row, in order.

    A line is the likeliest label, or with --top-k, label,probability,label,probability and so on. With a precision it
    starts with the answer, which is empty where the model is not sure enough. The answer is also empty for "none of
    these". A model of tags answers with its tags, in one cell.
    """
    if output is not None:
        if wants_json:
            raise click.UsageError("--output writes a table, so it takes no --json")
        check_output(output, file, model_path)
    model_file = ModelFile.load(model_path)
    model = model_file.model
    if not model.stats()["classes"]:
        raise ValueError(f"{model_path}: the model has no classes yet")
    allowed = _parse_among(model, among) if among else None
    precision = (model.precision or 0) if precision is None else precision
    if precision and (cause := why_no_answers(model, precision)):
        note(cause)
    shows_answer = precision or not top_k or (model_file.none_label is not None and not model_file.has_tags)
    separator = tag_separator or (model_file.recipe and model_file.recipe.tag_separator) or "|"
    line_of_label: Callable[[Any], str] = lru_cache(maxsize=1 << 16)(_json_line if wants_json else _csv_label)

    is_label_alone = not (top_k or explain or model_file.has_tags)
    needs_python = explain or allowed is not None  # These hold the GIL, so more threads would not help.

    def lines_of(rows: list[Row]) -> list[str]:
        X = [row[0] for row in rows]
        if needs_python:
            X = internal_api.embedded(model, X)
            return [line_of(json_answer(model, x, top_k, precision, allowed, explain)) for x in X]
        results = internal_api.answer_and_rank(model, X, top_k, precision)
        if is_label_alone:
            return [line_of_label(label) for label, _ in results]
        return [line_of(json_result(*result, top_k, model_file.has_tags)) for result in results]

    def line_of(line: dict[str, Any]) -> str:
        if wants_json:
            return as_json(line)
        answer = separator.join(map(str, line["label"])) if model_file.has_tags else line["label"]
        first = [_csv_label(answer)] if shows_answer else []
        return ",".join([*first, *(_csv_ranking(line) if top_k else []), *_csv_reasons(line.get("explanation", []))])

    def answers_of(rows: list[Row]) -> list[dict[str, Any]]:
        X, n_best = [row[0] for row in rows], max(top_k or 1, MAX_TAGS_RANKED * model_file.has_tags)
        if needs_python:
            return [json_answer(model, x, n_best, precision, allowed, explain) for x in internal_api.embedded(model, X)]
        results = internal_api.answer_and_rank(model, X, n_best, precision)
        return [json_result(*result, n_best, model_file.has_tags) for result in results]

    threads = 1 if needs_python else threads
    if output is not None:
        inputs = open_inputs(model_file, [file], "predicting", labels=False, keep=keep or True, **options)
        table = TableOutput(inputs, keep, separator if model_file.has_tags else None, top_k or 0, explain)
        with inputs, table.writing(output):
            Batches(inputs, answers_of, table.write, threads, top_k or 1).run(adapt_rows(model_file, inputs))
        return

    # On a terminal the lines are their own progress, and a bar would garble them.
    title = None if sys.stdout.isatty() else "predicting"
    inputs = open_inputs(model_file, [file], title, labels=False, keep=keep, **options)
    lines = _Output(inputs, keep, wants_json)
    with inputs:
        batches = Batches(inputs, lines_of, lines.write, threads, top_k or 0)
        batches.run(adapt_rows(model_file, inputs))
        lines.flush()


class _Output:
    """Writes a line for every row, even a skipped one, so that the output stays aligned with the input."""

    def __init__(self, inputs: Inputs, keep: tuple[str, ...], wants_json: bool) -> None:
        self._wants_json, self._written = wants_json, 0
        self._keys = [f"kept_{name}" if name in JSON_KEYS else name for name in keep]
        self._errors_by_row: dict[int, str] = {}
        inputs.on_bad_row = lambda row, error: self._errors_by_row.update({row: error.cause})
        inputs.on_poll = self.flush  # The process that writes the input may be waiting for these answers.

    def write(self, row: Row, line: str) -> None:
        if self._errors_by_row:
            self._write_skipped()
        sys.stdout.write((self._with_kept(line, row[2].kept) if self._keys else line) + "\n")
        self._written += 1

    def flush(self) -> None:
        self._write_skipped()
        sys.stdout.flush()

    def _write_skipped(self) -> None:
        while (cause := self._errors_by_row.pop(self._written + 1, None)) is not None:
            line = as_json({"label": None, "error": cause}) if self._wants_json else '""'
            print(self._with_kept(line, [""] * len(self._keys)) if self._keys else line)
            self._written += 1

    def _with_kept(self, line: str, cells: list[str]) -> str:
        if self._wants_json:
            return f"{as_json(dict(zip(self._keys, cells, strict=True)))[:-1]}, {line[1:]}"
        return ",".join([*map(csv_cell, cells), line])


def _parse_among(model: Model, values: tuple[str, ...]) -> frozenset[Any]:
    """Return the classes that --among names. A value that is not itself a label is split at its commas."""
    known = {str(label): label for label in model.classes}
    lists = ([value] if value in known else next(csv.reader([value], skipinitialspace=True), []) for value in values)
    names = dict.fromkeys(name for names in lists for name in names)
    unknown = [name for name in names if name not in known]
    if len(unknown) == len(names):
        raise ValueError(f"--among names no class of the model, which has such labels as {next(iter(known))!r:.80}")
    if unknown:
        note(f"--among: ignoring {len(unknown)} that the model does not have, such as {unknown[0]!r:.80}")
    return frozenset(label for label in model.classes if str(label) in names)


def _csv_label(label: Any) -> str:
    return csv_cell("" if label is None else str(label)) or '""'


def _csv_ranking(line: dict[str, Any]) -> list[str]:
    pairs = zip(line["labels"], line["probabilities"], strict=True)
    return [f"{_csv_label(label)},{probability:.6g}" for label, probability in pairs]


def _csv_reasons(explanation: list[dict[str, Any]]) -> list[str]:
    return [_csv_label(", ".join(map(format_part, best["for"] + best["against"]))) for best in explanation[:1]]


def _json_line(label: Any) -> str:
    return as_json({"label": json_label(label)})
