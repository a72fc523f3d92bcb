"""`wltls predict`."""

import sys
from functools import lru_cache
from typing import Any

import click

from . import _options
from ._fitting import inputs_for, rows_for
from ._model_file import ModelFile
from ._output import as_json, csv_cell, json_label


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.model
@click.option("--top-k", type=click.IntRange(1), metavar="K", help="Write the K likeliest labels, with probabilities.")
@click.option("--json", "wants_json", is_flag=True, help="Write JSON Lines, where labels are exact, instead of CSV.")
@_options.reading
def predict(file: str, model_path: str, top_k: int | None, wants_json: bool, **options: Any) -> None:
    """Write one line for each row, in order.

    A line is the likeliest label, or with --top-k, label,probability,label,probability and so on.
    """
    saved = ModelFile.load(model_path)
    model = saved.model
    if not model.stats()["classes"]:
        raise ValueError(f"{model_path}: the model has no classes yet")
    line_of_label = lru_cache(maxsize=1 << 16)(_json_line if wants_json else _csv_label)
    line_of_ranking = _json_ranking if wants_json else _csv_ranking
    # On a terminal the lines are their own progress, and a bar would garble them.
    inputs = inputs_for(saved, [file], None if sys.stdout.isatty() else "predicting", labels=False, **options)
    inputs.watch = sys.stdout.flush  # Whoever writes to our input may be waiting for these answers.
    write = sys.stdout.write
    with inputs, inputs.naming_the_row():
        for x, _ in rows_for(saved, inputs):
            line = line_of_ranking(model.predict_proba_one(x, top_k)) if top_k else line_of_label(model.predict_one(x))
            write(line + "\n")


def _csv_label(label: Any) -> str:
    return csv_cell(str(label)) or '""'


def _csv_ranking(ranking: dict[Any, float]) -> str:
    return ",".join(f"{_csv_label(label)},{probability:.6g}" for label, probability in ranking.items())


def _json_line(label: Any) -> str:
    return as_json({"label": json_label(label)})


def _json_ranking(ranking: dict[Any, float]) -> str:
    labels = [json_label(label) for label in ranking]
    return as_json({"label": labels[0], "labels": labels, "probabilities": list(ranking.values())})
