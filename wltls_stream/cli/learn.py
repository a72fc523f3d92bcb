"""`wltls learn`."""

import dataclasses
import os
import sys
from itertools import chain
from typing import Any

import click

from .._estimator.settings import MUTABLE
from .._recipe import Recipe, quote
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from . import _options
from ._adapt_rows import adapt_rows, check_has_text, mark_none, new_model_parameters, open_inputs
from ._inputs import Inputs
from ._model_file import Model, ModelFile, locked_for_writing
from ._output import as_json, note, percent, print_table, redirect_to_devnull
from ._resume import ResumableRows
from ._signals import deferred_signals
from ._similar_labels import similar_label_notes
from ._training import Training


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(allow_dash=True), metavar="FILE...")
@click.option("--model", "-m", "model_path", type=click.Path(), metavar="MODEL", help="The model's file.")
@click.option("--server", metavar="URL", help="Send the rows to a running wltls serve, in place of --model.")
@click.option("--id", "id_column", metavar="COLUMN", help="With --server, the column of the rows' ids.")
@click.option(
    "--subject", "subject_column", metavar="COLUMN", help="With --server, the column that says whose row it is."
)
@_options.label
@_options.none
@click.option("--tags", is_flag=True, help="Make a model that gives each row any number of labels.")
@_options.tag_separator
@click.option("--weight", metavar="COLUMN", help="The column of the rows' weights.  [default: the model's]")
@click.option("--shuffle", is_flag=True, help="Learn the rows in a random order. They wait on the disk.")
@click.option("--resume", is_flag=True, help="Go on from where the model stopped in these files.")
@click.option("--skip", type=click.IntRange(0), default=0, metavar="N", help="Pass over rows consumed last time.")
@click.option(
    "--checkpoint", type=click.FloatRange(0), default=60, metavar="SECONDS", help="Time between saves.  [default: 60]"
)
@_options.embedder
@_options.width
@_options.parameters
@_options.precision("Answer only where it is right this often, as in 0.95; 0 is always.  [default: 0]")
@_options.columns
@_options.reading
@_options.shift_indices
@_options.json
def learn(
    files: tuple[str, ...],
    model_path: str | None,
    server: str | None,
    none_label: str | None,
    skip: int,
    resume: bool,
    shuffle: bool,
    checkpoint: float,
    wants_json: bool,
    **options: Any,
) -> None:
    """Learn from files in one pass.

    If MODEL exists, it goes on learning. It is saved at checkpoints, at the end, and on Ctrl-C, SIGTERM or SIGHUP.
    Rows that go to a --server can be undone, and count once if they are sent again.
    """
    if resume and skip:
        raise click.UsageError("--resume finds its own place, so it takes no --skip")
    parameters = _options.pop_parameters(options)
    if server is not None and model_path is None:
        if parameters or resume:
            name = next(iter(parameters), "resume").replace("_", "-")
            raise click.UsageError(f"--{name} is for --model, and not for --server")
        from ._send_rows import send_files

        return _print(send_files(server, files, none_label, skip, shuffle, options), wants_json)
    if server is not None or model_path is None:
        raise click.UsageError("give either --model or --server")
    if any([options.pop("id_column"), options.pop("subject_column")]):
        raise click.UsageError("--id and --subject are for --server, since a model's file cannot undo a row")
    click.get_current_context().with_resource(locked_for_writing(model_path))
    model_file = _reopen(model_path, parameters) if os.path.exists(model_path) else None
    model_class = WLTLSTagger if options["tags"] or options["tag_separator"] is not None else WLTLSClassifier
    if model_file is None:
        model_class(columns="auto", **parameters)  # This checks the parameters before any wait for rows.
    elif resume and model_file.bookmark is None:
        raise ValueError(f"--resume: {model_path} has no place in a file, because wltls learn did not save it last")
    else:
        model_file.set_none_label(none_label)
    has_embedder = "embedder" in parameters or bool(model_file and model_file.model.embedder)
    title = "embedding and learning" if has_embedder else "learning"
    inputs = open_inputs(model_file, files, title, ignore_errors_up_to=skip, is_slow=has_embedder, **options)
    seed = model_file.model.seed if model_file else parameters.get("seed", 0)
    resumable = ResumableRows(inputs, model_file.bookmark if model_file and resume else None, skip, shuffle, seed)
    old_classes, training = set(model_file.model.classes if model_file else ()), None

    def on_poll() -> bool:
        if training and not signals:
            training.checkpoint_if_due()
        return bool(signals)

    with deferred_signals(hangups=True) as signals:
        with inputs:
            inputs.on_poll = on_poll
            rows = adapt_rows(model_file, inputs, resumable) if model_file else mark_none(resumable, inputs, none_label)
            if first := next(rows, None):
                if model_file is None:
                    assert inputs.recipe, "a row has been read, so its columns are known"
                    if has_embedder:
                        check_has_text(inputs.recipe)
                    defaults = new_model_parameters(inputs.recipe, options["columns"])
                    model_file = ModelFile(model_class(**defaults | parameters), inputs.recipe)
                    model_file.set_none_label(none_label)
                _update_recipe(model_file, inputs.recipe)
                training = Training(model_file, model_path, inputs, resumable, checkpoint)
                training.learn(chain([first], rows))
        training = training if training and training.learned else None
        if not signals:
            _check_rows(inputs, skip, has_no_model=not (training or os.path.exists(model_path)))
        if training:
            training.save()
        elif model_file and (parameters or none_label) and os.path.exists(model_path):
            model_file.save(model_path)
        has_tags = model_file.has_tags if model_file else model_class is WLTLSTagger
        try:
            model = model_file.model if model_file else None
            _print(_report(model, inputs, resumable, training, skip, has_tags), wants_json)
            sys.stdout.flush()
        except OSError:
            if not signals:
                raise
            redirect_to_devnull(sys.stdout)  # The terminal has hung up.
    if model_file and training:
        _print_advice(training, model_file.model.classes, old_classes, shuffle)
        if none_label and not (training.rejected or training.untagged or resume):
            note(f"Note: no row has the label {quote(none_label)} that --none names")
    if signals:
        hint = resumable.resume_hint
        note(f"Stopped and saved; {hint} goes on from here" if training else "Stopped before learning a row")
        raise click.exceptions.Exit(128 + signals[0])


def _update_recipe(model_file: ModelFile, recipe: Recipe | None) -> None:
    """Store this run's weight column and date order. A tag separator is stored only if the model has none."""
    if model_file.recipe and recipe:
        separator = model_file.recipe.tag_separator or recipe.tag_separator
        model_file.recipe = dataclasses.replace(
            model_file.recipe, tag_separator=separator, weight=recipe.weight, date_order=recipe.date_order
        )


def _report(
    model: Model | None, inputs: Inputs, resumable: ResumableRows, training: Training | None, skip: int, has_tags: bool
) -> dict[str, Any]:
    empty_stats = {"rows_without_tags": 0, "progressive_f1": None} if has_tags else {"progressive_accuracy": None}
    return {
        "rows_consumed": max(skip, inputs.rows),
        "rows_learned": training.learned if training else 0,
        "rows_seen_before": training.repeats if training else 0,
        "rows_without_label": resumable.unlabelled,
        **({"bad_rows": inputs.bad} if inputs.skips_bad_rows else {}),
        "classes": model.stats()["classes"] if model is not None else 0,
        **(training.stats() if training else empty_stats),
    }


def _print_advice(training: Training, classes: list[Any], old_classes: set[Any], is_shuffled: bool) -> None:
    if training.repeats > max(100, training.learned / 2):
        note("Most rows had been seen before, so the progressive accuracy says little about new ones")
    if training.sortedness.looks_sorted and not is_shuffled:
        note("Note: the rows look sorted by label, which costs accuracy; a new model would gain from --shuffle")
    for sentence in similar_label_notes((label for label in classes if label not in old_classes), classes):
        note(sentence)


def _reopen(path: str, parameters: dict[str, Any]) -> ModelFile:
    """Load the model and set its mutable parameters. Any other that is given must match."""
    model_file = ModelFile.load(path, parameters.get("embedder"))
    for name, value in parameters.items():
        if name in MUTABLE:
            setattr(model_file.model, name, value)
        elif value != (fixed := getattr(model_file.model, name)):
            raise ValueError(f"{path} has {name} {fixed}, which cannot change; leave --{name} out, or name a new model")
    return model_file


def _check_rows(inputs: Inputs, skip: int, has_no_model: bool) -> None:
    if inputs.rows < skip:
        raise ValueError(f"--skip {skip} is more than the {inputs.rows} rows that there are")
    if has_no_model:
        others = f"{skip} were skipped, {inputs.bad} are bad, and {inputs.unlabelled} have no label"
        raise ValueError(f"there is no row to learn from: {others}")


def _print(report: dict[str, Any], wants_json: bool) -> None:
    if wants_json:
        print(as_json(report))
        return
    # The counts have no thousands separators, so that the rows consumed can be pasted after --skip.
    shown = {name: str(value) if isinstance(value, int) else percent(value) for name, value in report.items()}
    print_table([(name.replace("_", " ").replace("f1", "F1"), value) for name, value in shown.items()], "<>")
