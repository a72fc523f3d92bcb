"""The mini-batch methods, between the frames and the core's loops."""

from typing import Any

import numpy as np

from .._core.python import batch
from .._core.python.engine import Engine
from .._core.python.lesson import Lesson
from .._core.python.matrix import Matrix
from . import answers, frames
from .packing import FeatureRows, Featuriser, pack


def matrix_for(engine: Engine, X: Any, recipe: Featuriser) -> Matrix:
    if recipe is not None and frames.is_frame(X):
        X = pack(engine, recipe, X)
    return X.for_the_core() if isinstance(X, FeatureRows) else frames.as_matrix(X, engine.largest_value)


def learn(engine: Engine, recipe: Featuriser, X: Any, y: Any, w: Any) -> None:
    lesson = None
    try:
        matrix = matrix_for(engine, X, recipe)
        lesson = Lesson(engine, matrix, frames.as_list(y, "y"), frames.as_weights(w, matrix.n_rows))
        lesson.learn()
    except BaseException as error:
        error.rows_learned = lesson.rows_learned if lesson else 0  # type: ignore[attr-defined]
        if lesson:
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
