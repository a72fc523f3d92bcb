"""`wltls audit`."""

from collections.abc import Iterable, Iterator
from typing import Any

import click

from .._estimator import internal_api
from .._estimator.embedded_input import VECTOR_COLUMN
from .._recipe import Recipe
from ..classifier import WLTLSClassifier
from ..tagger import WLTLSTagger
from . import _options
from ._adapt_rows import check_has_text, mark_none, new_model_parameters, open_inputs
from ._audit_rows import Folds, scratch_database
from ._audit_scores import doubts
from ._batches import Row, in_batches, results_of
from ._inputs import Inputs
from ._model_file import Model
from ._output import as_json, csv_cell, note

N_FOLDS = 5  # With more, each model learns more of the rows, and the audit takes longer.
N_RANKED = 32  # A class that ranks lower counts as having no probability. Ranking more would be slower.
MAX_TEXT_SHOWN = 300  # In characters.
FIELDS = ("line", "score", "label", "suggested", "text")


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@_options.label
@_options.none
@click.option("--tags", is_flag=True, help="Each row has any number of labels.")
@click.option("--tag-separator", metavar="TEXT", help="What stands between the tags in a cell, as in '|'.")
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    default=0.5,
    metavar="SCORE",
    help="List the rows that score higher; 0 is all that the model disagrees with.  [default: 0.5]",
)
@_options.keep
@_options.json_lines
@_options.width
@_options.embedder
@_options.parameters
@_options.columns
@_options.reading
def audit(file: str, none_label: str | None, min_score: float, wants_json: bool, **options: Any) -> None:
    """List the rows whose labels are probably wrong, likeliest first.

    Each row is judged by a model that has learned four fifths of FILE, and neither the row nor a copy of it. The score
    is near 1 if the suggested label is sure and the row's own does not fit at all. Nothing is saved.
    """
    parameters = _options.pop_parameters(options)
    has_tags = options["tags"] or options["tag_separator"] is not None
    model_class = WLTLSTagger if has_tags else WLTLSClassifier
    blank = model_class(columns="auto", **parameters)  # This checks the parameters before any wait for rows.
    with scratch_database() as database:
        with open_inputs(None, [file], "auditing", **options) as inputs:
            # A classifier's "none of these" stays a class here, so that it has a probability and can be suggested.
            pairs = mark_none(inputs, inputs, none_label if has_tags else None)
            rows: Iterable[Row] = ((x, y, inputs.row_info) for x, y in pairs)
            if blank.embedder:
                rows = _with_vectors(blank, rows, inputs, options["columns"])
            folds = Folds(database, rows, N_FOLDS, parameters.get("seed", 0))
            if not folds.n_rows or not inputs.recipe:
                raise inputs.row_error("there is no row with a label")
            parameters = new_model_parameters(inputs.recipe, options["columns"]) | parameters
            bad_rows, shares = set[int](), folds.label_shares()
            for fold in range(N_FOLDS):
                model = blank.clone(parameters)
                _learn(model, _with_progress(folds, fold, inputs), inputs, bad_rows)
                _judge(model, folds, fold, shares, min_score)
        n_listed = _write(folds, inputs.recipe, options["keep"], wants_json)
    if inputs.unlabelled:
        note(f"Note: rows without a label were left out: {inputs.unlabelled:,}")
    hint = "; a lower --min-score lists less doubtful ones" if min_score else ""
    note(f"Listed {n_listed:,} of {folds.n_rows:,} rows{hint}")


def _with_vectors(blank: Model, rows: Iterable[Row], inputs: Inputs, kinds: dict[str, str]) -> Iterator[Row]:
    """Embed each row before it is stored, since all five models need its vector."""
    for batch in in_batches(rows):
        assert inputs.recipe, "a row has been read, so its columns are known"
        check_has_text(inputs.recipe)
        model = blank.clone(new_model_parameters(inputs.recipe, kinds))
        X, y, infos = zip(*batch, strict=True)
        yield from zip(internal_api.embedded(model, X), y, infos, strict=True)


def _with_progress(folds: Folds, fold: int, inputs: Inputs) -> Iterator[list[Row]]:
    n_learned = 0
    for rows in in_batches(folds.rows_outside(fold)):
        yield rows
        n_learned += len(rows)
        inputs.poll(folds.n_rows, fold / N_FOLDS + n_learned / folds.n_rows / (N_FOLDS - 1))


def _learn(model: Model, batches: Iterable[list[Row]], inputs: Inputs, bad_rows: set[int]) -> None:
    """Learn the rows. One that the model refuses is reported only by the first model that meets it."""

    def learn(rows: list[Row]) -> list[Any]:
        X, y, _ = zip(*rows, strict=True)
        return internal_api.answer_and_learn(model, X, y, [1.0] * len(rows))

    for rows in batches:
        for (_, _, info), result in zip(rows, results_of(learn, rows), strict=True):
            if isinstance(result, Exception) and info.row not in bad_rows:
                bad_rows.add(info.row)
                inputs.reject_row(getattr(result, "cause", result), info)


def _judge(model: Model, folds: Folds, fold: int, shares: dict[str, float], min_score: float) -> None:
    has_tags, classes = isinstance(model, WLTLSTagger), set(model.classes)

    def rank(examples: list[Any]) -> list[Any]:
        return internal_api.answer_and_rank(model, [one[0] for one in examples], None if has_tags else N_RANKED)

    for examples in in_batches(folds.examples_in(fold)):
        for (_, key, copies), result in zip(examples, results_of(rank, examples), strict=True):
            for doubt in () if isinstance(result, Exception) else doubts(copies, result[1], shares, has_tags):
                # A label that only this example has may be misspelt, but if it was given again, it is a class.
                is_class_by_itself = copies[doubt.labels] > 1 and not classes.issuperset(doubt.labels)
                if doubt.score > min_score and not is_class_by_itself:
                    folds.add_doubt(key, doubt)


def _write(folds: Folds, recipe: Recipe, keep: tuple[str, ...], wants_json: bool) -> int:
    """Write the doubted rows, and return their number."""
    names = [*(f"kept_{name}" if name in FIELDS else name for name in keep), *FIELDS]
    separator, n_listed = recipe.tag_separator or "|", 0
    if not wants_json:
        print(",".join(map(csv_cell, names)))
    for (x, y, info), score, suggested in folds.doubted_rows():
        suggestion = suggested if isinstance(y, list) else suggested[0]
        values = [*info.kept, info.line, round(score, 4), y, suggestion, _text_of(x, recipe)]
        if wants_json:
            print(as_json(dict(zip(names, values, strict=True))))
        else:
            print(",".join(csv_cell(separator.join(one) if isinstance(one, list) else str(one)) for one in values))
        n_listed += 1
    return n_listed


def _text_of(x: dict[Any, Any], recipe: Recipe) -> str:
    """Return the start of the row's cells, but for its vectors, so that a person can judge it without the file."""
    cells = [(name, value) for name, value in x.items() if name != VECTOR_COLUMN and recipe.used.get(name) != "vector"]
    text = "; ".join(value if recipe.is_one_text else f"{name}: {value}" for name, value in cells)
    return text if len(text) <= MAX_TEXT_SHOWN else text[:MAX_TEXT_SHOWN] + "..."
