"""What the command line, the server, the bounds and the cluster may ask of an estimator besides its public methods.

Nothing else outside the estimators touches their private attributes or the core.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .._core import kernels
from .._core.bindings.engine import engine as core
from .._core.bindings.errors import located
from .._core.bindings.inputs.inputs import (
    BatchSource,
    FeatureMatrix,
    RecordBatch,
    check_example,
    check_labels,
    parse_tags,
    parse_weight,
)
from . import engine_factory
from .calibration import HeldOutRows, min_calibration_size
from .embedded_input import VECTOR_COLUMN, joined
from .settings import checked_precision

if TYPE_CHECKING:
    from .._embedding.embedder import Embedder
    from .._recipe import Recipe
    from .._storage.state import State
    from .packed_batch import FeatureRows, RawRows

__all__ = ["located", "min_calibration_size", "parse_tags"]

Model = TypeVar("Model", bound=Any)
Examples = TypeVar("Examples", bound=Iterable[Any])
INSTRUCTION_SET = kernels.NAME


def parameters_of(model: Any) -> dict[str, Any]:
    return model._get_params()


def recipe_of(model: Any) -> Recipe | None:
    return model._recipe


def with_recipe(model: Model, recipe: Recipe | None) -> Model:
    """Return a model that shares this one's engine but converts its input with another recipe."""
    other = _shallow_copy(model)
    other._recipe = recipe
    return other


def embedder_of(model: Any) -> Embedder | None:
    return model._embedder


def with_embedder(model: Model, embedder: Embedder) -> Model:
    """Return a model that shares this one's engine. `embedder` must have the same record as its own."""
    other = _shallow_copy(model)
    other._set_input(model._recipe, embedder)
    return other


def embedded(model: Any, X: Examples) -> Examples | list[Any]:
    """Return the examples with their vectors, so that no later call embeds them. Without an embedder, return them."""
    return model._convert.many(X) if model._embedder else X


def vectors_of(model: Any, X: list[Any]) -> list[Any]:
    """Return the vector of each example's text, or None if it has no text."""
    return [record.get(VECTOR_COLUMN) for record in embedded(model, X)]


def with_vector(model: Any, x: Any, vector: Any) -> Any:
    """Return an example with what `vectors_of` gave for it. This never runs the embedder."""
    return joined(model._convert.split(x)[0], vector)


def stored_none_label(model: Any) -> str | None:
    """Return the label that means "none of these" in the model's files, which the command line keeps in the header."""
    return vars(model).get("_none_label")


def with_none_label(model: Model, label: str) -> Model:
    return _shallow_copy(model, _none_label=label)


def load_any_estimator(path: str, classifier: Any, tagger: Any, embedder: str | None = None) -> Any:
    """Load a file as an instance of `classifier` or of `tagger`, whichever it holds. Its embedder is not opened yet."""
    from .._storage import files

    with files.opened(path) as stored:
        model = object.__new__(tagger if stored.settings.get("tags") else classifier)
        model._restore(stored, embedder)
    return model


def state_of(model: Any) -> State:
    return engine_factory.state_of(model._engine)


def deferred_save(model: Any, notes: dict[str, Any]) -> Callable[[Path], None]:
    """Copy the model now, and return a function that saves the copy with those notes in its header."""
    from .._storage import files

    state, recipe, notes = state_of(model), model._recipe_json(), notes | model._header_notes()
    return lambda path: files.save(path, state, recipe, **notes)


def with_state(model: Model, state: State) -> Model:
    """Return a model with this one's type, recipe and attributes, and a new engine built from `state`."""
    other = _shallow_copy(model, _engine=engine_factory.restored(state.stored()))
    other._set_input(model._recipe, model._embedder)
    return other


def column_kinds(model: Any) -> dict[Any, str]:
    """Return the kind of each column that the model has learned from. Bare strings count as the column `None`."""
    kinds = core.column_kinds(model._engine)
    return {name: kind for name, kind in kinds.items() if name != VECTOR_COLUMN} if model._embedder else kinds


def column_names(model: Any) -> list[Any]:
    return [*column_kinds(model), *(model._recipe.columns if model._recipe else ())]


def can_decline(model: Any) -> bool:
    """Return whether a classifier that has classes may still answer None."""
    return model.precision is not None or core.has_rejections(model._engine)


def has_class(model: Any, label: Any) -> bool:
    return core.has_class(model._engine, label)


def has_integer_keys(model: Any) -> bool:
    """Return whether any feature or column has an integer name. A recipe converts names itself, so it gives False."""
    if model._recipe is None and model.columns is None:
        return core.has_integer_feature_keys(model._engine)
    names = [*column_kinds(model), *(model.columns if isinstance(model.columns, dict) else ())]
    return model._recipe is None and any(type(name) is int for name in names)


def check_examples(model: Any, X: list[Any], y: list[Any], w: list[float]) -> None:
    """Raise what `learn_many` would, without learning."""
    from .batches import check

    check(model._engine, model._convert, X, y, w)


def check_inputs(model: Any, X: list[Any]) -> None:
    """Raise what predicting these examples would."""
    answer_and_rank(model, X, 1)


class Calibration:
    """Collects a model's results on held-out examples a batch at a time. Only `apply` changes the model."""

    def __init__(self, model: Any) -> None:
        self._model, self._rows = model, HeldOutRows(model._engine)

    @property
    def n_learned(self) -> int:
        return self._rows.n_learned

    @property
    def are_mostly_learned(self) -> bool:
        return self._rows.are_mostly_learned

    def add(self, X: list[Any], y: list[Any]) -> None:
        self._rows.add(None, _as_source(self._model, X), y)

    def check(self) -> None:
        self._rows.check()

    def apply(self) -> None:
        self._rows.apply()


def answer_and_learn(
    model: Any, X: Sequence[Any], y: Iterable[Any], w: Iterable[float]
) -> list[tuple[int, int] | Exception]:
    """Predict and then learn each row, and return its numbers of answers and of right ones, or why it was left out.

    If it raises a TypeError or a ValueError instead, it has learned no row.
    """
    import numpy as np

    source, weights = _as_source(model, X), np.fromiter(map(parse_weight, w), np.float64)
    return core.BatchLearner(model._engine, source, list(y), weights, True).answer_and_learn()


def answer_and_rank(
    model: Any, X: Sequence[Any], top_k: int | None, precision: float | None = None
) -> list[tuple[Any, dict[Any, float]]]:
    """Return each row's label or tags, and its `top_k` best. With no `top_k` only a tagger ranks, its shortlist.

    The model's own `precision` is not a default here.
    """
    k = min(top_k or 0, 2**31)
    return core.answer_and_rank_batch(model._engine, _as_source(model, X), k, checked_precision(precision))


def _as_source(model: Any, X: Sequence[Any]) -> BatchSource:
    """Convert plain examples, with any recipe and embedder. Unlike `batches`, this imports no library for frames."""
    import numpy as np

    if model._convert is not None:
        X = model._features_of_all(X)
    if model.columns is not None:
        records = RecordBatch(model.columns)
        records.add_rows(X)
        return records
    for x in X:
        check_example(x, model._engine.max_value)
    # Each value gets a column of its own, because finding the distinct names would cost more than it saves.
    names = list(itertools.chain.from_iterable(X))
    values = np.fromiter(itertools.chain.from_iterable(map(dict.values, X)), np.float64, len(names))
    starts = np.cumsum([0, *map(len, X)], dtype=np.int64)
    return FeatureMatrix(len(X), len(names), values, np.arange(len(names), dtype=np.int32), starts, names)


def has_known_feature(model: Any, x: Any) -> bool:
    return core.count_features(model._engine, model._features(x))[1] > 0


def edges_by_class(model: Any) -> dict[Any, list[int]]:
    return dict(core.codewords(model._engine))


def edge_margins(model: Any, x: Any) -> memoryview[float]:
    return memoryview(core.edge_margins(model._engine, model._features(x))).cast("f")


def largest_value(model: Any) -> float:
    return model._engine.max_value


def packed(model: Any, X: Any, y: list[Any]) -> FeatureRows | RawRows:
    """Check a frame or a list of examples as `learn_many` would, and return a compact batch that it accepts."""
    from .packed_batch import pack

    rows = pack(model._engine, model._convert, X)
    check_labels(y)
    return rows


def _shallow_copy(model: Model, **replaced: Any) -> Model:
    other = object.__new__(type(model))
    vars(other).update(vars(model), **replaced)
    return other
