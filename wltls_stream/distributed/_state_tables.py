"""Converts between a model's state and keyed tables of what it has learned, which can be subtracted and added."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from .._storage.schema import FIELDS
from .._storage.state import State
from ._table import Table

# These must equal the core's constants for posting lists, weight rows and forgetting.
MAX_LISTED_POSTINGS = 16
DENSE_TERM_RATIO, DENSE_ROW_RATIO = 4, 5  # Storage is dense from 1 in this many classes, or edges.
ROW_PADDING = 16
EPOCHS_PER_UNIT, MAX_DECAY_EXPONENT = 16, 14

# The high bits of a table's key are a row: 0 for the constant feature, and otherwise the feature's index plus one.
# Below them, a weight has its edge, a term has its sign bit, and a posting has its sign bit and its class id.
ROW_SHIFT, SIGN_SHIFT = 32, 31
LOW_BITS = (1 << SIGN_SHIFT) - 1

# Each table has one row of values for each of these stored arrays, in this order.
FEATURE = ("feature_examples", "feature_last_seen")
WEIGHT = ("weight_means", "weight_variances")
TERM = ("term_examples", "term_sums", "term_bonuses", "term_bonus_squares", "term_correction_squares")
POSTING = ("posting_sums", "posting_corrections")
CLASS = ("class_examples", "class_sums", "class_last_seen")
TERM_SUMS = [0, 1, 3, 4]  # All the rows of TERM except its weight are sums over examples.


@dataclasses.dataclass(frozen=True)
class StateTables:
    features: Table
    weights: Table
    terms: Table
    postings: Table
    classes: np.ndarray  # This has the rows of CLASS, and a column for each class id.


def term_of(postings: np.ndarray) -> np.ndarray:
    return postings & ~LOW_BITS


def feature_names(state: State, first: int = 0) -> list[tuple[int, bytes]]:
    """Return the kind and the bytes of each feature's key, from the index `first` on."""
    bounds = np.concatenate([[0], np.cumsum(state.array("key_lengths"), dtype=np.int64)])[first:].tolist()
    text = state.arrays["key_bytes"]
    names = [text[start:end] for start, end in itertools.pairwise(bounds)]
    return list(zip(state.array("key_kinds")[first:].tolist(), names, strict=True))


def decay_since(state: State, epochs: np.ndarray) -> np.ndarray:
    age = np.uint32(state.scalar("epoch")) - epochs
    return np.exp(-np.minimum(age / EPOCHS_PER_UNIT, MAX_DECAY_EXPONENT))


def statistics_decay(decay: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Limit a decay factor so that one example's worth of statistics remains, as the core does."""
    return np.maximum(decay, 1 / np.maximum(examples, 1))


def to_tables(state: State) -> StateTables:
    """Return a state's tables. The core applies forgetting lazily, so any decay that is still due is applied here."""
    array = state.array

    def stacked(names: tuple[str, ...]) -> np.ndarray:
        return np.stack([array(name) for name in names])

    rows = np.arange(len(array("row_sizes")), dtype=np.int64) << ROW_SHIFT
    features = Table(rows[1:], stacked(FEATURE))
    weights = Table.from_unsorted(np.repeat(rows, array("row_sizes")) | array("weight_edges"), stacked(WEIGHT))
    present = np.flatnonzero(array("term_sizes"))
    terms = Table((present + 2) << SIGN_SHIFT, stacked(TERM))
    postings = Table(np.repeat(terms.keys, array("term_sizes")[present]) | array("posting_classes"), stacked(POSTING))
    decay = decay_since(state, array("row_epochs"))
    if decay.min() < 1:
        variances = weights.values[1].astype(np.float64)
        weights.values[1] = variances / (variances + decay[weights.keys >> ROW_SHIFT] * (1 - variances))
        decay[1:] = statistics_decay(decay[1:], features.values[0])
        features.values[0] *= decay[1:]
        terms.values[TERM_SUMS] *= decay[terms.keys >> ROW_SHIFT]
        postings.values[:] *= decay[postings.keys >> ROW_SHIFT]
    classes = stacked(CLASS)
    classes[:2] *= statistics_decay(decay_since(state, array("class_epochs")), classes[0])
    return StateTables(features, weights, terms, postings, classes)


def clipped_arrays(names: tuple[str, ...], values: np.ndarray) -> dict[str, np.ndarray]:
    """Return the rows of `values` under their stored names, clipped to the schema's ranges."""
    return {name: row.clip(FIELDS[name].minimum, FIELDS[name].maximum) for name, row in zip(names, values, strict=True)}


def weight_arrays(weights: Table, n_rows: int, n_edges: int) -> dict[str, Any]:
    sizes = np.bincount(weights.keys >> ROW_SHIFT, minlength=n_rows)
    return {
        "row_sizes": sizes,
        "row_vectors": np.where(DENSE_ROW_RATIO * sizes >= n_edges, -(-n_edges // ROW_PADDING), 0),
        "weight_edges": weights.keys & LOW_BITS,
        **clipped_arrays(WEIGHT, weights.values),
    }


def term_arrays(tables: StateTables, n_rows: int) -> dict[str, Any]:
    terms, postings, n_classes = tables.terms, tables.postings, tables.classes.shape[1]
    sizes = np.bincount(postings.keys >> SIGN_SHIFT, minlength=2 * n_rows)[2:]
    present = sizes[sizes > 0]
    is_dense = (present > MAX_LISTED_POSTINGS) & (DENSE_TERM_RATIO * present >= n_classes)
    class_ids = postings.keys & LOW_BITS
    sums = clipped_arrays(POSTING, postings.values)
    return {
        "term_sizes": sizes,
        "term_dense_slots": np.where(is_dense, n_classes, 0),
        "posting_classes": class_ids,
        "class_squares": np.bincount(class_ids, np.square(sums["posting_sums"], dtype=np.float64), n_classes),
        **clipped_arrays(TERM, terms.values),
        **clipped_arrays(CLASS, tables.classes),
        **sums,
    }


def to_state(
    ancestor: State, tables: StateTables, new_names: list[tuple[int, bytes]], n_edges: int, scalars: dict[str, Any]
) -> State:
    """Return the ancestor's state with these tables and scalars, and with `new_names` appended to its features."""
    n_rows, epoch = len(tables.features.keys) + 1, ancestor.scalar("epoch")
    return ancestor.with_arrays(
        key_kinds=np.append(ancestor.array("key_kinds"), [kind for kind, _ in new_names]),
        key_lengths=np.append(ancestor.array("key_lengths"), [len(name) for _, name in new_names]),
        key_bytes=np.frombuffer(b"".join([ancestor.arrays["key_bytes"], *(name for _, name in new_names)]), np.uint8),
        row_epochs=np.full(n_rows, epoch),
        class_epochs=np.full(len(ancestor.labels), epoch),
        **clipped_arrays(FEATURE, tables.features.values),
        **weight_arrays(tables.weights, n_rows, n_edges),
        **term_arrays(tables, n_rows),
        **scalars,
    )
