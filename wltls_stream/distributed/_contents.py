"""What a model has learned, as tables, to and from its saved state."""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

import numpy as np

from .._storage.schema import FIELDS
from .._storage.state import State
from ._table import Table

# The core's own constants, from store/sums.pxd and base/clock.pxd.
GROUP = 16
EPOCHS_PER_UNIT = 16

# Every key starts with a row: 0 for the constant feature, and a feature's number plus one.
ROW_SHIFT = 32
SIGN_SHIFT = 31  # Then a term has its sign, and a posting its sign and its class; a weight has its edge.
LOW_BITS = (1 << SIGN_SHIFT) - 1


# The arrays that are the rows of each table.
FEATURE = ("feature_examples", "feature_last_seen")
WEIGHT = ("weight_means", "weight_variances")
TERM = ("term_examples", "term_sums", "term_bonuses", "term_bonus_squares", "term_correction_squares")
POSTING = ("posting_sums", "posting_corrections")
CLASS = ("class_examples", "class_sums", "class_last_seen")


@dataclasses.dataclass(frozen=True)
class Contents:
    features: Table
    weights: Table
    terms: Table
    postings: Table
    classes: np.ndarray  # A column for each class.


def term_of(postings: np.ndarray) -> np.ndarray:
    return postings & ~LOW_BITS


def feature_names(state: State, first: int = 0) -> list[tuple[int, bytes]]:
    """The kind and the bytes of each feature's key, from that number on."""
    bounds = np.concatenate([[0], np.cumsum(state.array("key_lengths"), dtype=np.int64)])[first:].tolist()
    text = state.arrays["key_bytes"]
    names = [text[start:end] for start, end in itertools.pairwise(bounds)]
    return list(zip(state.array("key_kinds")[first:].tolist(), names, strict=True))


def kept_since(state: State, epochs: np.ndarray) -> np.ndarray:
    age = np.uint32(state.scalar("epoch")) - epochs
    return np.exp(-np.minimum(age / EPOCHS_PER_UNIT, 14))


def evidence_kept(kept: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Sums keep one example's worth."""
    return np.maximum(kept, 1 / np.maximum(examples, 1))


def read(state: State) -> Contents:
    """Forgetting is lazy, so this also applies whatever forgetting is still due."""
    array = state.array

    def stacked(names: tuple[str, ...]) -> np.ndarray:
        return np.stack([array(name) for name in names])

    rows = np.arange(len(array("row_sizes")), dtype=np.int64) << ROW_SHIFT
    features = Table(rows[1:], stacked(FEATURE))
    weights = Table.sorting(np.repeat(rows, array("row_sizes")) | array("weight_edges"), stacked(WEIGHT))
    present = np.flatnonzero(array("term_sizes"))
    terms = Table((present + 2) << SIGN_SHIFT, stacked(TERM))
    postings = Table(np.repeat(terms.keys, array("term_sizes")[present]) | array("posting_classes"), stacked(POSTING))
    kept = kept_since(state, array("row_epochs"))
    if kept.min() < 1:
        variances = weights.values[1].astype(np.float64)
        weights.values[1] = variances / (variances + kept[weights.keys >> ROW_SHIFT] * (1 - variances))
        kept[1:] = evidence_kept(kept[1:], features.values[0])
        features.values[0] *= kept[1:]
        terms.values[[0, 1, 3, 4]] *= kept[terms.keys >> ROW_SHIFT]
        postings.values[:] *= kept[postings.keys >> ROW_SHIFT]
    classes = stacked(CLASS)
    classes[:2] *= evidence_kept(kept_since(state, array("class_epochs")), classes[0])
    return Contents(features, weights, terms, postings, classes)


def named(names: tuple[str, ...], values: np.ndarray) -> dict[str, np.ndarray]:
    """The rows by their arrays' names, within the schema's ranges."""
    return {name: row.clip(FIELDS[name].least, FIELDS[name].most) for name, row in zip(names, values, strict=True)}


def weight_arrays(weights: Table, n_rows: int, n_edges: int) -> dict[str, Any]:
    sizes = np.bincount(weights.keys >> ROW_SHIFT, minlength=n_rows)
    return {
        "row_sizes": sizes,
        "row_vectors": np.where(5 * sizes >= n_edges, -(-n_edges // 16), 0),
        "weight_edges": weights.keys & LOW_BITS,
        **named(WEIGHT, weights.values),
    }


def sum_arrays(contents: Contents, n_rows: int) -> dict[str, Any]:
    terms, postings, n_classes = contents.terms, contents.postings, contents.classes.shape[1]
    sizes = np.bincount(postings.keys >> SIGN_SHIFT, minlength=2 * n_rows)[2:]
    present = sizes[sizes > 0]
    owners = postings.keys & LOW_BITS
    sums = named(POSTING, postings.values)
    return {
        "term_sizes": sizes,
        "term_dense_slots": np.where((present > GROUP) & (4 * present >= n_classes), n_classes, 0),
        "posting_classes": owners,
        "class_squares": np.bincount(owners, np.square(sums["posting_sums"], dtype=np.float64), n_classes),
        **named(TERM, terms.values),
        **named(CLASS, contents.classes),
        **sums,
    }


def write(
    ancestor: State, contents: Contents, new_names: list[tuple[int, bytes]], n_edges: int, scalars: dict[str, Any]
) -> State:
    """A state with the ancestor's classes, its features and then the new ones, those contents and those scalars."""
    n_rows, epoch = len(contents.features.keys) + 1, ancestor.scalar("epoch")
    return ancestor.with_arrays(
        key_kinds=np.append(ancestor.array("key_kinds"), [kind for kind, _ in new_names]),
        key_lengths=np.append(ancestor.array("key_lengths"), [len(name) for _, name in new_names]),
        key_bytes=np.frombuffer(b"".join([ancestor.arrays["key_bytes"], *(name for _, name in new_names)]), np.uint8),
        row_epochs=np.full(n_rows, epoch),
        class_epochs=np.full(len(ancestor.labels), epoch),
        **named(FEATURE, contents.features.values),
        **weight_arrays(contents.weights, n_rows, n_edges),
        **sum_arrays(contents, n_rows),
        **scalars,
    )
