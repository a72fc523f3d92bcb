"""The mini-batch methods, between the frames and the core's loops."""

from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._core.python import batch
from .._core.python.engine import Engine
from .._core.python.inputs import check_example
from .._core.python.matrix import Matrix
from . import answers, frames

Featuriser = Callable[[Any], dict[Any, float]] | None


def featurised(engine: Engine, X: Any, recipe: Callable[[Any], dict[Any, float]]) -> Matrix:
    """Apply a model's column recipe to each row of a frame."""
    places: dict[Any, int] = {}
    indices: list[int] = []
    values: list[float] = []
    starts = [0]
    for row, raw in enumerate(nw.from_native(X, eager_only=True).iter_rows(named=True)):
        try:
            x = recipe(raw)
            check_example(x, engine.largest_value)
        except (TypeError, ValueError) as error:
            raise ValueError(f"row {row}: {error}") from None
        indices.extend([places.setdefault(key, len(places)) for key in x])
        values.extend(x.values())
        starts.append(len(values))
    arrays = np.array(values, np.float64), np.array(indices, np.int32), np.array(starts, np.int64)
    return Matrix(len(starts) - 1, len(places), *arrays, list(places))


def matrix_for(engine: Engine, X: Any, recipe: Featuriser) -> Matrix:
    if recipe is not None and frames.is_frame(X):
        return featurised(engine, X, recipe)
    return frames.as_matrix(X, engine.largest_value)


def learn(engine: Engine, recipe: Featuriser, X: Any, y: Any, w: Any) -> None:
    matrix = matrix_for(engine, X, recipe)
    lesson = batch.Lesson(engine, matrix, frames.as_list(y, "y"), frames.as_weights(w, matrix.n_rows))
    try:
        lesson.learn()
    except BaseException as error:
        error.rows_learned = lesson.rows_learned  # type: ignore[attr-defined]
        error.add_note(f"learn_many had learned the first {lesson.rows_learned} of {matrix.n_rows} rows")
        raise


def predict(engine: Engine, recipe: Featuriser, X: Any) -> Any:
    return answers.labels_like(X, batch.best_labels(engine, matrix_for(engine, X, recipe), 1))


def predict_proba(engine: Engine, recipe: Featuriser, X: Any, top_k: int | None) -> Any:
    matrix = matrix_for(engine, X, recipe)
    if top_k is None:
        return answers.probabilities_like(X, *batch.all_probabilities(engine, matrix))
    probabilities = np.zeros((matrix.n_rows, min(top_k, engine.stats()["classes"])))
    return answers.ranking_like(
        X, batch.best_labels(engine, matrix, probabilities.shape[1], probabilities), probabilities
    )
