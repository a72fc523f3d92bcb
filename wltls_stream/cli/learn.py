"""`wltls learn`."""

import dataclasses
import os
from itertools import chain
from typing import Any

import click

from .._estimator.settings import MUTABLE
from .._recipe import Recipe
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from . import _options
from ._fitting import inputs_for, new_parameters, rows_for
from ._inputs import Inputs
from ._model_file import Model, ModelFile, changing
from ._output import as_json, note, percent, print_table
from ._signals import deferred_signals
from ._training import Training


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True), metavar="FILE...")
@_options.model
@_options.label
@click.option("--tags", is_flag=True, help="Make a model that gives each row any number of labels.")
@_options.tag_separator
@click.option("--skip", type=click.IntRange(0), default=0, metavar="N", help="Pass over rows consumed last time.")
@click.option(
    "--checkpoint", type=click.FloatRange(0), default=60, metavar="SECONDS", help="Time between saves.  [default: 60]"
)
@click.option("--width", type=int, metavar="N", help="Wider is more accurate, larger and slower.  [default: 16]")
@_options.parameters
@_options.columns
@_options.reading
@_options.json
def learn(
    files: tuple[str, ...], model_path: str, skip: int, checkpoint: float, wants_json: bool, **options: Any
) -> None:
    """Learn from files in one pass.

    If MODEL exists, it goes on learning. It is saved at checkpoints, at the end, and on Ctrl-C or SIGTERM.
    """
    parameters = _options.given(**{name: options.pop(name) for name in _options.PARAMETERS})
    click.get_current_context().with_resource(changing(model_path))
    saved = _resume(model_path, parameters) if os.path.exists(model_path) else None
    kind = WLTLSTagger if options["tags"] or options["tag_separator"] is not None else WLTLSClassifier
    if saved is None:
        kind(**parameters)  # Refuses a bad parameter before any waiting for rows.
    inputs = inputs_for(saved, files, "learning", skip=skip, **options)
    with deferred_signals() as signals:
        with inputs:
            training = None

            def watch() -> bool:
                if training and not signals:
                    training.checkpoint_if_due()
                return bool(signals)

            inputs.watch = watch
            rows = rows_for(saved, inputs) if saved else iter(inputs)
            if first := next(rows, None):
                saved = saved or _start(kind, inputs.recipe, options["columns"], parameters)
                if saved.recipe and inputs.recipe and options["tag_separator"]:
                    saved.recipe = dataclasses.replace(saved.recipe, tag_separator=inputs.recipe.tag_separator)
                training = Training(saved, model_path, inputs, checkpoint)
                training.learn(chain([first], rows))
        if not signals:
            _check_rows(inputs, skip, has_model=saved is not None)
        if saved and (training or parameters):
            saved.save(model_path)
    consumed = max(skip, inputs.rows)
    learned = training.learned if training else 0
    report: dict[str, Any] = {
        "rows_consumed": consumed,
        "rows_learned": learned,
        "rows_seen_before": training.repeats if training else 0,
        "rows_without_label": inputs.unlabelled,
        "classes": saved.model.stats()["classes"] if saved else 0,
    }
    has_tags = saved.has_tags if saved else kind is WLTLSTagger
    no_figures = {"rows_without_tags": 0, "progressive_f1": None} if has_tags else {"progressive_accuracy": None}
    report |= training.figures() if training else no_figures
    _print(report, wants_json)
    if training and training.repeats > max(100, learned / 2):
        note("Most rows had been seen before, so the progressive accuracy says little about new ones")
    if signals:
        note(f"Stopped and saved; --skip {consumed} goes on from here" if learned else "Stopped before learning a row")
        raise click.exceptions.Exit(128 + signals[0])


def _start(kind: type[Model], recipe: Recipe | None, kinds: dict[str, str], parameters: dict[str, Any]) -> ModelFile:
    assert recipe, "a row has been read, so its columns are known"
    return ModelFile(kind(**new_parameters(recipe, kinds) | parameters), recipe)


def _resume(path: str, parameters: dict[str, Any]) -> ModelFile:
    saved = ModelFile.load(path)
    for name, value in parameters.items():
        if name in MUTABLE:
            setattr(saved.model, name, value)
        elif value != (fixed := getattr(saved.model, name)):
            raise ValueError(f"{path} has {name} {fixed}, which cannot change; leave --{name} out, or name a new model")
    return saved


def _check_rows(inputs: Inputs, skip: int, has_model: bool) -> None:
    if inputs.rows < skip:
        raise ValueError(f"--skip {skip} is more than the {inputs.rows} rows that there are")
    if not has_model:
        raise ValueError(f"there is no row to learn from: {skip} were skipped, and {inputs.unlabelled} have no label")


def _print(report: dict[str, Any], wants_json: bool) -> None:
    if wants_json:
        print(as_json(report))
        return
    # No thousands separators, so that the rows consumed can be pasted after --skip.
    shown = {name: str(value) if isinstance(value, int) else percent(value) for name, value in report.items()}
    print_table([(name.replace("_", " ").replace("f1", "F1"), value) for name, value in shown.items()], "<>")
