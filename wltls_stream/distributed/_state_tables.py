"""Converts between a model's state and keyed tables of what it has learned, which can be subtracted and added."""

import dataclasses
from typing import Any

import numpy as np

from .._storage.postings import MAX_RARE_CLASSES, packed, unpacked
from .._storage.schema import FIELDS
from .._storage.state import State
from ._table import Table

# These must equal the core's constants for posting lists, weight rows and forgetting.
DENSE_TERM_RATIO, DENSE_ROW_RATIO = 4, 5  # Storage is dense from 1 in this many classes, or edges.
ROW_PADDING = 16
EPOCHS_PER_UNIT, MAX_DECAY_EXPONENT = 16, 14

# The high bits of a table's key are a row: 0 for the constant feature, and otherwise the term's index plus one.
# Below them, a weight has its edge, and a posting has its class id.
ROW_SHIFT = 32
LOW_BITS = (1 << ROW_SHIFT) - 1

# Each table has one row of values for each of these stored arrays, in this order. A posting has its sum and its weight.
WEIGHT = ("weight_means", "weight_variances")
BLOCK = (
    *("block_counts", "block_labels", "block_sums"),
    *("block_weights", "block_weight_squares", "block_posting_squares", "block_last_seen"),
)
CLASS = ("class_examples", "class_sums", "class_last_seen")
# A term has the rows of BLOCK, and one more that is positive if it has a block.
COUNT, LABELS, SUM, TERM_WEIGHT, TERM_SQUARES, POSTING_SQUARES, LAST_SEEN, HAS_BLOCK = range(8)
TERM_SUMS = [COUNT, LABELS, SUM, TERM_SQUARES, POSTING_SQUARES]  # These are sums over examples.


@dataclasses.dataclass(frozen=True)
class StateTables:
    terms: Table  # Every term is here, so the term of row r is at the index r - 1.
    weights: Table
    postings: Table
    classes: np.ndarray  # This has the rows of CLASS, and a column for each class id.


def term_of(postings: np.ndarray) -> np.ndarray:
    return postings & ~LOW_BITS


def decay_since(state: State, epochs: np.ndarray) -> np.ndarray:
    age = np.uint32(state.scalar("epoch")) - epochs
    return np.exp(-np.minimum(age / EPOCHS_PER_UNIT, MAX_DECAY_EXPONENT))


def statistics_decay(decay: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Limit a decay factor so that one example's worth of statistics remains, as the core does."""
    return np.maximum(decay, 1 / np.maximum(examples, 1))


def term_values(state: State, posting_sums: np.ndarray) -> np.ndarray:
    """Return the values of every term. One without a block has had a single example, which its posting describes."""
    has_block, sizes = state.array("term_has_blocks") > 0, state.array("term_sizes")
    values = np.zeros((HAS_BLOCK + 1, len(sizes)))
    for row, name in enumerate(BLOCK):
        values[row, has_block] = state.array(name)
    values[HAS_BLOCK] = has_block
    is_singleton = ~has_block & (sizes > 0)
    values[COUNT, is_singleton] = values[LABELS, is_singleton] = 1
    values[SUM, is_singleton] = posting_sums[np.repeat(is_singleton, sizes)]
    return values


def to_tables(state: State) -> StateTables:
    """Return a state's tables. The core applies forgetting lazily, so any decay that is still due is applied here."""
    array = state.array

    def stacked(names: tuple[str, ...]) -> np.ndarray:
        return np.stack([array(name) for name in names])

    has_row = np.append(True, array("term_has_blocks") > 0)
    rows = np.arange(len(has_row), dtype=np.int64) << ROW_SHIFT
    weight_keys = np.repeat(rows[has_row], array("row_sizes")) | array("weight_edges")
    posting_keys = np.repeat(rows[1:], array("term_sizes")) | array("posting_classes")
    posting_values = unpacked(array("posting_values"))
    terms = Table(rows[1:], term_values(state, posting_values[0]))
    weights = Table.from_unsorted(weight_keys, stacked(WEIGHT))
    postings = Table.from_unsorted(posting_keys, posting_values)
    decay = np.ones(len(rows))
    decay[has_row] = decay_since(state, array("row_epochs"))
    if decay.min() < 1:
        variances = weights.values[1].astype(np.float64)
        weights.values[1] = variances / (variances + decay[weights.keys >> ROW_SHIFT] * (1 - variances))
        decay[1:] = statistics_decay(decay[1:], terms.values[COUNT])
        terms.values[TERM_SUMS] *= decay[1:]
        # They are rounded as the core would, or else each copy would report its rounding as something learned.
        postings.values[:] = unpacked(packed(*postings.values * decay.astype(np.float32)[postings.keys >> ROW_SHIFT]))
    classes = stacked(CLASS)
    classes[:2] *= statistics_decay(decay_since(state, array("class_epochs")), classes[0])
    return StateTables(terms, weights, postings, classes)


def clipped_arrays(names: tuple[str, ...], values: np.ndarray) -> dict[str, np.ndarray]:
    """Return the rows of `values` under their stored names, clipped to the schema's ranges."""
    return {name: row.clip(FIELDS[name].minimum, FIELDS[name].maximum) for name, row in zip(names, values, strict=True)}


def weight_arrays(weights: Table, has_row: np.ndarray, n_edges: int) -> dict[str, Any]:
    sizes = np.bincount(weights.keys >> ROW_SHIFT, minlength=len(has_row))[has_row]
    return {
        "row_sizes": sizes,
        "row_vectors": np.where(DENSE_ROW_RATIO * sizes >= n_edges, -(-n_edges // ROW_PADDING), 0),
        "weight_edges": weights.keys & LOW_BITS,
        **clipped_arrays(WEIGHT, weights.values),
    }


def term_arrays(tables: StateTables, has_block: np.ndarray) -> dict[str, Any]:
    postings, n_classes = tables.postings, tables.classes.shape[1]
    sizes = np.bincount(postings.keys >> ROW_SHIFT, minlength=len(has_block) + 1)[1:]
    is_dense = (sizes > MAX_RARE_CLASSES) & (DENSE_TERM_RATIO * sizes >= n_classes)
    class_ids, values = postings.keys & LOW_BITS, packed(*postings.values)
    return {
        "term_has_blocks": has_block,
        "term_sizes": sizes,
        "block_dense_slots": np.where(is_dense[has_block], n_classes, 0),
        "posting_classes": class_ids,
        "posting_values": values,
        "class_squares": np.bincount(class_ids, np.square(unpacked(values)[0], dtype=np.float64), n_classes),
        **clipped_arrays(BLOCK, tables.terms.values[:HAS_BLOCK].compress(has_block, axis=1)),
        **clipped_arrays(CLASS, tables.classes),
    }


def to_state(
    ancestor: State, tables: StateTables, new_hashes: np.ndarray, n_edges: int, scalars: dict[str, Any]
) -> State:
    """Return the ancestor's state with these tables and scalars, and with `new_hashes` appended to its terms."""
    # A term that came once in each of several copies has a block in none of them, but needs one now.
    has_block = (tables.terms.values[HAS_BLOCK] > 0) | (tables.terms.values[COUNT] > 1)
    epoch = ancestor.scalar("epoch")
    return ancestor.with_arrays(
        term_hashes=np.concatenate([ancestor.array("term_hashes"), new_hashes]),
        row_epochs=np.full(np.count_nonzero(has_block) + 1, epoch),
        class_epochs=np.full(len(ancestor.labels), epoch),
        **weight_arrays(tables.weights, np.append(True, has_block), n_edges),
        **term_arrays(tables, has_block),
        **scalars,
    )
