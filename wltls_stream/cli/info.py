"""`wltls info`."""

import os
from typing import Any

import click

from .._estimator import internal_api
from .._estimator.json_output import json_threshold
from . import _options
from ._model_file import ModelFile
from ._output import as_json, mebibytes, percent, print_table, printable
from ._thresholds import print_thresholds


@click.command()
@_options.model
@_options.json
def info(model_path: str, wants_json: bool) -> None:
    """Show a model's size, threshold, parameters and columns."""
    model_file = ModelFile.load(model_path)
    model, recipe = model_file.model, model_file.recipe
    stats, parameters = model.stats(), internal_api.parameters_of(model)
    file_bytes = os.path.getsize(model_path)
    if wants_json:
        more = {"file_bytes": file_bytes, "parameters": parameters, "recipe": recipe and recipe.to_json()}
        more |= json_threshold(model, model.precision) | {"none_label": model_file.none_label}
        print(as_json(stats | more | {"tags": model_file.has_tags}))
        return
    shown: dict[str, Any] = {name: value for name, value in stats.items() if name != "bytes"}
    shown |= {name: percent(value) for name, value in stats.items() if not isinstance(value, int)}
    if stats.get("mean_tags") is not None:
        shown["mean_tags"] = f"{stats['mean_tags']:.2f}"
    shown |= {"memory": mebibytes(stats["bytes"]), "file": mebibytes(file_bytes)}
    print_table([(name.replace("_", " "), value) for name, value in shown.items()], "<>")
    print("\nAnswering at a precision")
    print_thresholds(model)
    print("\nParameters")
    print_table([(name, str(value)) for name, value in parameters.items()], "<<")
    if model_file.none_label is not None:
        print(f'\nThe label {printable(model_file.none_label)} means "none of these".')
    if recipe is None and model.columns is not None:
        print("\nColumns")
        kinds = internal_api.column_kinds(model).items()
        plain = {None: "(plain strings)", (): "(plain arrays)"}
        print_table([(plain.get(name) or str(name), kind) for name, kind in kinds], "<<")
    elif recipe is None:
        print("\nThe model was trained in Python, and has no columns.")
    elif recipe.format == "vw":
        print("\nThe model reads Vowpal Wabbit's format, as finished features.")
    elif recipe.format == "libsvm":
        print(f"\nThe model reads LIBSVM, as {'numbers' if recipe.columns else 'finished features'}.")
    else:
        print("\nColumns")
        roles = {recipe.label: "tags" if model_file.has_tags else "label"} | recipe.columns
        print_table((roles | ({recipe.weight: "weight"} if recipe.weight else {})).items(), "<<")
