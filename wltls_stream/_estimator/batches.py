"""The mini-batch methods: they convert the input, call the core's loops and convert the output."""

import functools
import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .._core.bindings.engine import engine as core
from .._core.bindings.engine.engine import BatchLearner, Engine, allowed_set
from .._core.bindings.inputs.inputs import BatchSource, check_example
from . import batch_output, frames
from .packed_batch import FeatureRows, RawRows, pack
from .raw_batches import Recipe, as_records

MAX_CHUNK_ROWS = 2000  # Smaller chunks balance the threads better and stop sooner on Ctrl-C, but cost more calls.


def as_source(engine: Engine, recipe: Recipe, X: Any) -> BatchSource:
    """Convert any accepted batch to the form that the core reads."""
    columns = engine.settings["columns"]
    if isinstance(X, BatchSource):
        return X
    if isinstance(X, FeatureRows | RawRows):
        return X.to_source()
    if columns is not None:
        return as_records(X, columns, recipe)
    if recipe is not None and (frames.is_frame(X) or isinstance(X, list)):
        return pack(engine, recipe, X).to_source()
    return frames.as_matrix(X, engine.max_value)


def learn(engine: Engine, recipe: Recipe, X: Any, y: Any, w: Any) -> None:
    """Learn a batch. Any exception gets the attribute `rows_learned`, so that the caller can resume."""
    lesson = None
    try:
        source = as_source(engine, recipe, X)
        labels = frames.as_tags(y) if "tags" in engine.settings else frames.as_list(y, "y")
        lesson = BatchLearner(engine, source, labels, frames.as_weights(w, source.n_rows))
        lesson.learn()
    except BaseException as error:
        error.rows_learned = lesson.rows_learned if lesson else 0  # type: ignore[attr-defined]
        if lesson:
            error.add_note(f"learn_many had learned the first {lesson.rows_learned} of {source.n_rows} rows")
        raise


def check(engine: Engine, recipe: Recipe, X: list[Any], y: list[Any], w: list[float]) -> None:
    """Raise whatever error `learn` would raise for these examples, without changing the model."""
    source: BatchSource
    if engine.settings["columns"] is None:
        for _ in frames.map_rows(lambda x: check_example(x if recipe is None else recipe(x), engine.max_value), X):
            pass
        source = frames.as_matrix(np.zeros((len(X), 1)), engine.max_value)  # Only the labels are left to check.
    else:
        source = as_records(X, engine.settings["columns"], recipe)
    BatchLearner(engine, source, y, np.array(w, np.float64)).check()


def map_chunks(engine: Engine, job: Callable[[range], list[Any]], n_rows: int, threads: int) -> list[Any]:
    """Run `job` on consecutive ranges of rows in a thread pool, and concatenate the results in order."""
    size = min(-(-n_rows // (4 * threads)), MAX_CHUNK_ROWS)
    if threads == 1 or n_rows < 2:
        return job(range(n_rows))
    engine.stats()  # This raises if the model's own loss function is the caller, where threads would deadlock.
    with ThreadPoolExecutor(threads) as pool:
        chunks = pool.map(job, [range(first, first + size) for first in range(0, n_rows, size)])
        return list(itertools.chain.from_iterable(chunks))


def predict(engine: Engine, recipe: Recipe, X: Any, precision: float, among: Any, threads: int) -> Any:
    source = as_source(engine, recipe, X)
    X = batch_output.series_to_frame(X)
    if "tags" in engine.settings:
        allowed = None if among is None else allowed_set(among)
        choose = functools.partial(core.predict_batch_tags, engine, source, precision=precision, among=allowed)
        return batch_output.tags_like(X, map_chunks(engine, choose, source.n_rows, threads if among is None else 1))
    if among is None:
        job = functools.partial(core.predict_batch_labels, engine, source, k=1, precision=precision)
        labels = map_chunks(engine, job, source.n_rows, threads)
    else:  # Ranking among given classes holds the GIL, so more threads would not help.
        labels = core.predict_batch_among(engine, source, among, precision)
    return batch_output.labels_like(X, labels)


def predict_proba(engine: Engine, recipe: Recipe, X: Any, top_k: int | None, among: Any, threads: int) -> Any:
    source = as_source(engine, recipe, X)
    X = batch_output.series_to_frame(X)
    if among is not None:
        return probabilities_among(engine, source, X, top_k, among)
    if top_k is None:
        return batch_output.probabilities_like(X, *all_probabilities(engine, source, threads))
    table = np.zeros((source.n_rows, min(top_k, engine.stats()["classes"])))
    job = functools.partial(core.predict_batch_labels, engine, source, k=table.shape[1], probabilities=table)
    return batch_output.ranking_like(X, map_chunks(engine, job, source.n_rows, threads), table)


def all_probabilities(engine: Engine, source: BatchSource, threads: int) -> tuple[list[Any], np.ndarray]:
    """Return the classes and a column for each. If the classes change under the threads, one thread starts again."""
    fill, table = functools.partial(core.predict_batch_probabilities, engine, source), None
    if threads > 1:
        classes = engine.classes()
        table = np.empty((source.n_rows, len(classes)))
        if all(map_chunks(engine, lambda rows: [fill(rows, table)[0] == classes], source.n_rows, threads)):
            return classes, table
    return fill(range(source.n_rows), table)


def probabilities_among(engine: Engine, source: BatchSource, X: Any, top_k: int | None, among: Any) -> Any:
    allowed = allowed_set(among)
    classes = [label for label in engine.classes() if label in allowed]
    k = min(top_k or len(classes), len(classes))
    rankings = core.rank_batch_among(engine, source, set(classes), k)
    if top_k is None:
        table = [[by_label.get(label, 0.0) for label in classes] for by_label in map(dict, rankings)]
        return batch_output.probabilities_like(X, classes, np.array(table).reshape(source.n_rows, k))
    pairs = [pair for ranked in rankings for pair in ranked + [(None, 0.0)] * (k - len(ranked))]
    probabilities = np.array([probability for _, probability in pairs]).reshape(source.n_rows, k)
    return batch_output.ranking_like(X, [label for label, _ in pairs], probabilities)
