"""What a model has learned, as tables, to and from its saved state."""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

import numpy as np

from .._storage.state import COLUMNS, State
from ._table import Table

# The layouts of _core/export.pyx and _core/model.pxd.
COUNTERS = (
    *("slices", "classes", "features", "epoch"),
    *("examples", "evictions", "random_state", "latest_class", "run", "bursts", "edits"),
)
TOTALS = ("phase", "examples", "recall", "burstiness", "eviction_level")
COVARIANCE = slice(16, 16 + 16 * 16)

# The core's own limits, from rows.pxd, sums.pxd and clock.pxd.
VARIANCES = (np.float32(1e-8), np.float32(0.99999994))
SMALLEST_TOTAL = np.float32(1e-12)
GROUP = 16
EPOCHS_PER_UNIT = 16

# Every key starts with a row: 0 for the constant feature, and a feature's number plus one.
ROW_SHIFT = 32
SIGN_SHIFT = 31  # Then a term has its sign, and a posting its sign and its class; a weight has its edge.
LOW_BITS = (1 << SIGN_SHIFT) - 1


@dataclasses.dataclass(frozen=True)
class Contents:
    features: Table  # examples, last seen
    weights: Table  # mean, variance
    terms: Table  # examples, total, bonus, the bonus's squares, the corrections' squares
    postings: Table  # total, correction
    classes: np.ndarray  # examples, total, last seen; a column for each class


def counters(state: State) -> dict[str, int]:
    return dict(zip(COUNTERS, state.array("counters").tolist(), strict=True))


def totals(state: State) -> dict[str, float]:
    return dict(zip(TOTALS, state.array("totals").tolist(), strict=True))


def term_of(postings: np.ndarray) -> np.ndarray:
    return postings & ~LOW_BITS


def feature_names(state: State, first: int = 0) -> list[tuple[int, bytes]]:
    """The kind and the bytes of each feature's key, from that number on."""
    bounds = np.concatenate([[0], np.cumsum(state.array("key_lengths"), dtype=np.int64)])[first:].tolist()
    text = bytes(state.columns["key_bytes"])
    names = [text[start:end] for start, end in itertools.pairwise(bounds)]
    return list(zip(state.array("key_kinds")[first:].tolist(), names, strict=True))


def kept_since(state: State, epochs: np.ndarray) -> np.ndarray:
    age = np.uint32(counters(state)["epoch"]) - epochs
    return np.exp(-np.minimum(age / EPOCHS_PER_UNIT, 14))


def evidence_kept(kept: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """Sums keep one example's worth."""
    return np.maximum(kept, 1 / np.maximum(examples, 1))


def read(state: State) -> Contents:
    """Forgetting is lazy, so this also applies whatever forgetting is still due."""
    column = state.array
    rows = np.arange(len(column("row_sizes")), dtype=np.int64) << ROW_SHIFT
    features = Table(rows[1:], np.stack([column("feature_examples"), column("feature_last_seen")]))
    weights = Table.sorting(
        np.repeat(rows, column("row_sizes")) | column("weight_edges"),
        np.stack([column("weight_means"), column("weight_variances")]),
    )
    present = np.flatnonzero(column("term_sizes"))
    terms = Table(
        (present + 2) << SIGN_SHIFT,
        np.vstack([column("term_totals").reshape(-1, 2).T, column("term_bonuses").reshape(-1, 3).T]),
    )
    postings = Table(
        np.repeat(terms.keys, column("term_sizes")[present]) | column("posting_classes"),
        column("posting_values").reshape(-1, 2).T.copy(),
    )
    kept = kept_since(state, column("feature_epochs"))
    if kept.min() < 1:
        variances = weights.values[1].astype(np.float64)
        weights.values[1] = variances / (variances + kept[weights.keys >> ROW_SHIFT] * (1 - variances))
        kept[1:] = evidence_kept(kept[1:], features.values[0])
        features.values[0] *= kept[1:]
        terms.values[[0, 1, 3, 4]] *= kept[terms.keys >> ROW_SHIFT]
        postings.values[:] *= kept[postings.keys >> ROW_SHIFT]
    sums = column("class_totals").reshape(-1, 3).T[:2]
    sums = sums * evidence_kept(kept_since(state, column("class_epochs")), sums[0])
    return Contents(features, weights, terms, postings, np.vstack([sums, column("class_last_seen")]))


def weight_columns(weights: Table, n_rows: int, n_edges: int) -> dict[str, Any]:
    sizes = np.bincount(weights.keys >> ROW_SHIFT, minlength=n_rows)
    return {
        "row_sizes": sizes,
        "row_vectors": np.where(5 * sizes >= n_edges, -(-n_edges // 16), 0),
        "weight_edges": weights.keys & LOW_BITS,
        "weight_means": weights.values[0],
        "weight_variances": np.clip(weights.values[1], *VARIANCES),
    }


def sum_columns(contents: Contents, n_rows: int) -> dict[str, Any]:
    terms, postings, n_classes = contents.terms, contents.postings, contents.classes.shape[1]
    sizes = np.bincount(postings.keys >> SIGN_SHIFT, minlength=2 * n_rows)[2:]
    present = sizes[sizes > 0]
    owners = postings.keys & LOW_BITS
    sums = np.maximum(postings.values[0], SMALLEST_TOTAL)
    squares = np.bincount(owners, np.square(sums, dtype=np.float64), n_classes)
    return {
        "term_sizes": sizes,
        "term_dense_slots": np.where((present > GROUP) & (4 * present >= n_classes), n_classes, 0),
        "term_totals": terms.values[:2].T,
        "term_bonuses": terms.values[2:].T,
        "posting_classes": owners,
        "posting_values": np.column_stack([sums, postings.values[1]]),
        "class_totals": np.column_stack([*contents.classes[:2], squares]),
        "class_last_seen": contents.classes[2],
    }


def write(
    ancestor: State, contents: Contents, new_names: list[tuple[int, bytes]], n_edges: int, scalars: dict[str, Any]
) -> State:
    """A state with the ancestor's classes, its features and then the new ones, those contents and those scalars."""
    n_rows, epoch = len(contents.features.keys) + 1, counters(ancestor)["epoch"]
    arrays = {
        "feature_examples": contents.features.values[0],
        "feature_last_seen": contents.features.values[1],
        "feature_epochs": np.full(n_rows, epoch),
        "class_epochs": np.full(len(ancestor.labels), epoch),
        **weight_columns(contents.weights, n_rows, n_edges),
        **sum_columns(contents, n_rows),
        **scalars,
    }
    appended = {
        "key_kinds": bytes(kind for kind, _ in new_names),
        "key_lengths": np.array([len(name) for _, name in new_names], COLUMNS["key_lengths"]).tobytes(),
        "key_bytes": b"".join(name for _, name in new_names),
    }
    columns = ancestor.columns | {name: np.asarray(array, COLUMNS[name]).tobytes() for name, array in arrays.items()}
    columns |= {name: bytes(ancestor.columns[name]) + data for name, data in appended.items()}
    return State(ancestor.settings, ancestor.labels, columns)
