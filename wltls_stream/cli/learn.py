"""`wltls learn`."""

import dataclasses
import os
import sys
from itertools import chain
from typing import Any

import click

from .._estimator.settings import MUTABLE
from .._recipe import Recipe
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from . import _options
from ._course import Course
from ._fitting import inputs_for, new_parameters, rows_for
from ._inputs import Inputs
from ._look_alikes import look_alikes
from ._model_file import Model, ModelFile, changing
from ._output import as_json, note, percent, print_table, silence
from ._signals import deferred_signals
from ._training import Training


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True), metavar="FILE...")
@_options.model
@_options.label
@click.option("--tags", is_flag=True, help="Make a model that gives each row any number of labels.")
@_options.tag_separator
@click.option("--weight", metavar="COLUMN", help="The column of the rows' weights.  [default: the model's]")
@click.option("--shuffle", is_flag=True, help="Learn the rows in a random order. They wait on the disk.")
@click.option("--resume", is_flag=True, help="Go on from where the model stopped in these files.")
@click.option("--skip", type=click.IntRange(0), default=0, metavar="N", help="Pass over rows consumed last time.")
@click.option(
    "--checkpoint", type=click.FloatRange(0), default=60, metavar="SECONDS", help="Time between saves.  [default: 60]"
)
@_options.width
@_options.parameters
@_options.columns
@_options.reading
@_options.shift_indices
@_options.json
def learn(
    files: tuple[str, ...],
    model_path: str,
    skip: int,
    resume: bool,
    shuffle: bool,
    checkpoint: float,
    wants_json: bool,
    **options: Any,
) -> None:
    """Learn from files in one pass.

    If MODEL exists, it goes on learning. It is saved at checkpoints, at the end, and on Ctrl-C, SIGTERM or SIGHUP.
    """
    if resume and skip:
        raise click.UsageError("--resume finds its own place, so it takes no --skip")
    parameters = _options.given(**{name: options.pop(name) for name in _options.PARAMETERS})
    click.get_current_context().with_resource(changing(model_path))
    saved = _reopen(model_path, parameters) if os.path.exists(model_path) else None
    kind = WLTLSTagger if options["tags"] or options["tag_separator"] is not None else WLTLSClassifier
    if saved is None:
        kind(**parameters)  # Refuses a bad parameter before any waiting for rows.
    elif resume and saved.bookmark is None:
        raise ValueError(f"--resume: {model_path} has no place in a file, because wltls learn did not save it last")
    inputs = inputs_for(saved, files, "learning", excused=skip, **options)
    seed = saved.model.seed if saved else parameters.get("seed", 0)
    course = Course(inputs, saved.bookmark if saved and resume else None, skip, shuffle, seed)
    old_classes, training = set(saved.model.classes if saved else ()), None

    def watch() -> bool:
        if training and not signals:
            training.checkpoint_if_due()
        return bool(signals)

    with deferred_signals(hangups=True) as signals:
        with inputs:
            inputs.watch = watch
            rows = rows_for(saved, inputs, course) if saved else iter(course)
            if first := next(rows, None):
                saved = saved or _start(kind, inputs.recipe, options["columns"], parameters)
                _remember(saved, inputs.recipe)
                training = Training(saved, model_path, inputs, course, checkpoint)
                training.learn(chain([first], rows))
        training = training if training and training.learned else None
        if not signals:
            _check_rows(inputs, skip, has_nothing=not (training or os.path.exists(model_path)))
        if training:
            training.save()
        elif saved and parameters and os.path.exists(model_path):
            saved.save(model_path)
        has_tags = saved.has_tags if saved else kind is WLTLSTagger
        try:
            _print(_report(saved, inputs, course, training, skip, has_tags), wants_json)
            sys.stdout.flush()
        except OSError:
            if not signals:
                raise
            silence(sys.stdout)  # The terminal has hung up.
    if saved and training:
        _advise(training, saved.model.classes, old_classes, shuffle)
    if signals:
        note(f"Stopped and saved; {course.way_back} goes on from here" if training else "Stopped before learning a row")
        raise click.exceptions.Exit(128 + signals[0])


def _remember(saved: ModelFile, recipe: Recipe | None) -> None:
    if saved.recipe and recipe:
        separator = saved.recipe.tag_separator or recipe.tag_separator  # Another file's serves for that file alone.
        saved.recipe = dataclasses.replace(
            saved.recipe, tag_separator=separator, weight=recipe.weight, date_order=recipe.date_order
        )


def _report(
    saved: ModelFile | None, inputs: Inputs, course: Course, training: Training | None, skip: int, has_tags: bool
) -> dict[str, Any]:
    no_figures = {"rows_without_tags": 0, "progressive_f1": None} if has_tags else {"progressive_accuracy": None}
    return {
        "rows_consumed": max(skip, inputs.rows),
        "rows_learned": training.learned if training else 0,
        "rows_seen_before": training.repeats if training else 0,
        "rows_without_label": course.unlabelled,
        **({"bad_rows": inputs.bad} if inputs.skips_bad_rows else {}),
        "classes": saved.model.stats()["classes"] if saved else 0,
        **(training.figures() if training else no_figures),
    }


def _advise(training: Training, classes: list[Any], old_classes: set[Any], is_shuffled: bool) -> None:
    if training.repeats > max(100, training.learned / 2):
        note("Most rows had been seen before, so the progressive accuracy says little about new ones")
    if training.order.looks_sorted and not is_shuffled:
        note("Note: the rows look sorted by label, which costs accuracy; a new model would gain from --shuffle")
    for sentence in look_alikes((label for label in classes if label not in old_classes), classes):
        note(sentence)


def _start(kind: type[Model], recipe: Recipe | None, kinds: dict[str, str], parameters: dict[str, Any]) -> ModelFile:
    assert recipe, "a row has been read, so its columns are known"
    return ModelFile(kind(**new_parameters(recipe, kinds) | parameters), recipe)


def _reopen(path: str, parameters: dict[str, Any]) -> ModelFile:
    saved = ModelFile.load(path)
    for name, value in parameters.items():
        if name in MUTABLE:
            setattr(saved.model, name, value)
        elif value != (fixed := getattr(saved.model, name)):
            raise ValueError(f"{path} has {name} {fixed}, which cannot change; leave --{name} out, or name a new model")
    return saved


def _check_rows(inputs: Inputs, skip: int, has_nothing: bool) -> None:
    if inputs.rows < skip:
        raise ValueError(f"--skip {skip} is more than the {inputs.rows} rows that there are")
    if has_nothing:
        others = f"{skip} were skipped, {inputs.bad} are bad, and {inputs.unlabelled} have no label"
        raise ValueError(f"there is no row to learn from: {others}")


def _print(report: dict[str, Any], wants_json: bool) -> None:
    if wants_json:
        print(as_json(report))
        return
    # No thousands separators, so that the rows consumed can be pasted after --skip.
    shown = {name: str(value) if isinstance(value, int) else percent(value) for name, value in report.items()}
    print_table([(name.replace("_", " ").replace("f1", "F1"), value) for name, value in shown.items()], "<>")
