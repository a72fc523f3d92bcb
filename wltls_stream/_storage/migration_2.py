"""Upgrades a stored model from format 2, which has a record for each feature, to format 3, which has one for each term.

Below, a table with two columns has a row for each old feature, and a column for each sign. The edge weights and the
postings, which are most of a model, are converted a piece at a time.
"""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._core.bindings.serialization.serialization import hash_keys
from . import postings, schema, schema_2
from .stored import Chunks, Stored, check_range, in_one_chunk

INTEGER_KEY, IS_WORD, N_PAIR_FEATURES, N_OLD_PAIR_FEATURES = 2, -1, 16, 13
N_NEW_TAG_FEATURES, N_EXTREMES = 1, 6
PIECE_LENGTH = 1 << 16
MIN_MIXED_SHARE = 0.1  # If this share of the features have had both signs, any other feature may get its second too.
RENAMED = {
    "block_labels": "term_examples",
    "block_sums": "term_sums",
    "block_weights": "term_bonuses",
    "block_weight_squares": "term_bonus_squares",
    "block_posting_squares": "term_correction_squares",
    "block_dense_slots": "term_dense_slots",
}
# Format 3 has no use for these arrays, which have these lengths. They are only checked.
DROPPED = {
    **dict.fromkeys(["copy_rates", "copy_counts"], 44),
    **dict.fromkeys(["echoes", "staleness", "mean_lead", "mean_weight", "recorded_repeat_share"], 1),
    **dict.fromkeys(["band_answers", "band_mistakes"], 80),
}


def pieces(old: Stored, name: str, lengths: Iterable[int]) -> Iterator[np.ndarray]:
    """Yield an old array in checked pieces of these lengths, which must add up to its own."""
    chunks, rest = old.arrays[name](), np.empty(0, schema_2.TYPES[name])
    for length in lengths:
        parts = [rest[:0]]
        while length > len(rest):
            parts.append(rest)
            length -= len(rest)
            if (chunk := next(chunks, None)) is None:
                raise ValueError(f"{name} is too short")
            rest = chunk
        piece, rest = np.concatenate([*parts, rest[:length]]), rest[length:]
        if name in schema_2.RANGES:
            check_range(name, piece, *schema_2.RANGES[name])
        yield piece
    if len(rest) or any(map(len, chunks)):
        raise ValueError(f"{name} is too long")


def length_of(old: Stored, name: str) -> int:
    return sum(map(len, old.arrays[name]()))


def whole(old: Stored, name: str, length: int | None = None) -> np.ndarray:
    [array] = pieces(old, name, [length_of(old, name) if length is None else length])
    return array


def by_sign(old: Stored, name: str, sizes: np.ndarray) -> np.ndarray:
    """Return an array that has an entry for each term with postings as two columns, with 0 for the other terms."""
    table = np.zeros(sizes.shape, "<u4" if name == "term_dense_slots" else "<f4")
    table[sizes > 0] = whole(old, name, int(np.count_nonzero(sizes)))
    return table


def choose_terms(sizes: np.ndarray, counts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return which terms get a record. A negative one copies its feature's edge weights, so it needs a reason."""
    is_kept = np.ones(sizes.shape, bool)
    has_negative = sizes[:, 1] > 0
    if np.count_nonzero(sizes.all(axis=1)) <= MIN_MIXED_SHARE * len(sizes):
        # If the positive term does not account for all of a feature's examples, a negative one may have been pruned.
        is_kept[:, 1] = has_negative | (has_negative.any() & (labels[:, 0] < 0.999 * counts))
    return is_kept


def weight_chunks(old: Stored, name: str, row_sizes: np.ndarray, is_mirrored: np.ndarray) -> Iterator[np.ndarray]:
    """Yield one of the weights' arrays, with each mirrored row twice. The second has its means negated."""
    cuts = np.flatnonzero(np.diff(np.cumsum(row_sizes, dtype=np.int64) // PIECE_LENGTH)) + 1
    batches = np.split(row_sizes, cuts)
    lengths = (int(batch.sum()) for batch in batches)
    for piece, sizes, mirrored in zip(pieces(old, name, lengths), batches, np.split(is_mirrored, cuts), strict=True):
        if mirrored.any():
            is_copied = np.repeat(mirrored, sizes)
            row_ends = np.repeat(np.cumsum(sizes, dtype=np.int64), sizes)[is_copied]
            piece = np.insert(piece, row_ends, -piece[is_copied] if name == "weight_means" else piece[is_copied])
        if len(piece):
            yield piece


def posting_chunks(old: Stored) -> Iterator[np.ndarray]:
    n = length_of(old, "posting_sums")
    lengths = [min(PIECE_LENGTH, n - start) for start in range(0, n, PIECE_LENGTH)]
    for pair in zip(pieces(old, "posting_sums", lengths), pieces(old, "posting_corrections", lengths), strict=True):
        yield postings.packed(*pair)


def term_arrays(old: Stored) -> dict[str, Chunks]:
    """Return the arrays of the terms, their blocks, their rows and their postings."""
    kinds = whole(old, "key_kinds")
    n = len(kinds)
    hashes = np.frombuffer(hash_keys(kinds, whole(old, "key_lengths", n), whole(old, "key_bytes")), "<u8")
    sizes, row_sizes = whole(old, "term_sizes", 2 * n).reshape(n, 2), whole(old, "row_sizes", n + 1)
    counts, labels = whole(old, "feature_examples", n).astype("<f4"), by_sign(old, "term_examples", sizes)
    is_kept = choose_terms(sizes, counts, labels)
    is_bare = (counts == 1) & (row_sizes[1:] == 0)
    is_singleton = is_bare[:, None] & (sizes == 1) & (labels == 1) & (by_sign(old, "term_bonuses", sizes) == 0)
    has_block = is_kept & ~is_singleton
    n_blocks = has_block.sum(axis=1)
    values: dict[str, Any] = {
        "has_integer_keys": INTEGER_KEY in kinds,
        "term_hashes": ((hashes >> 1 << 1)[:, None] | np.array([0, 1], "<u8"))[is_kept],
        "term_has_blocks": has_block[is_kept],
        "term_sizes": sizes[is_kept],
        "block_counts": np.repeat(counts, n_blocks),
        "block_last_seen": np.repeat(whole(old, "feature_last_seen", n).astype("<u4"), n_blocks),
        **{name: by_sign(old, source, sizes)[has_block] for name, source in RENAMED.items()},
    }
    values["block_dense_slots"][sizes[has_block] <= postings.MAX_RARE_CLASSES] = 0
    n_rows = np.append(1, n_blocks)  # The constant feature's row comes first.
    for name in ("row_epochs", "row_sizes", "row_vectors"):
        values[name] = np.repeat(whole(old, name, n + 1), n_rows)
    # The terms keep their features' order, so a pass of garbage collection still has the first ones to visit.
    left = whole(old, "sweep_left", 1).item()
    values["sweep_left"] = left and np.count_nonzero(is_kept[: left - 1]) + 1
    values["once_bytes"] = 0  # The sizes have changed, and the budget soon estimates this again.
    arrays = {name: in_one_chunk(value, schema.TYPES[name]) for name, value in values.items()}
    for name in ("weight_edges", "weight_means", "weight_variances"):
        arrays[name] = functools.partial(weight_chunks, old, name, row_sizes, n_rows == 2)
    return arrays | {"posting_values": functools.partial(posting_chunks, old)}


def with_new_tag_features(old: Stored, name: str, n_axes: int) -> np.ndarray:
    """Return the vectors or matrices of a tagger's three rankers, with zeros for the pair features that are new."""
    n_rankers = 3 if length_of(old, name) else 0
    array = whole(old, name, n_rankers * N_PAIR_FEATURES**n_axes).reshape(n_rankers, *[N_PAIR_FEATURES] * n_axes)
    return np.pad(array, [(0, 0), *[(0, N_NEW_TAG_FEATURES)] * n_axes])


def from_version_2(old: Stored) -> Stored:
    """Return a model in which, as in format 2, all terms reach the edges and the reranker has one stage."""
    for name, length in (DROPPED | {"judge_leads": 2 * length_of(old, "space_age")}).items():
        whole(old, name, length)
    weights = whole(old, "reranker_weights", N_PAIR_FEATURES)
    weights[N_OLD_PAIR_FEATURES:] = 0  # These were padding, and now weigh new pair features.
    n_axes = length_of(old, "axis_counts")
    values: dict[str, Any] = {
        "splits_signs": bool(old.settings["rerank"]),
        "max_trellis_terms": 0,
        "max_finalists": 0,
        "text_rules": 1,
        "squares_votes": 0,
        "tag_weights": with_new_tag_features(old, "tag_weights", 1),
        "tag_curvatures": with_new_tag_features(old, "tag_curvatures", 2),
        "reranker_weights": weights,
        "first_stage_weights": np.zeros(N_PAIR_FEATURES),
        "first_stage_covariance": np.eye(N_PAIR_FEATURES),
        # The stored sums have absolute weights, so later weights must start in the same unit.
        "usual_weight": whole(old, "examples", 1) > 0,
        "untagged_examples": 0,
        "conflict_share": 1,  # The stream has yet to show that an input keeps its label.
        "log_concentrations": [0, 0],
        "new_fingerprint_rates": [0, 0],
        "new_posting_rates": [0, 0],
        "band_answers": whole(old, "band_fresh_answers"),
        "band_squares": whole(old, "band_fresh_answers"),
        "accuracy_weight": np.minimum(whole(old, "judged_examples", 1), 1000),
        "rejections": 0,
        "band_mistakes": whole(old, "band_fresh_mistakes"),
        "trace_words": np.full(length_of(old, "trace_hashes"), IS_WORD),
        "space_unconverted": np.zeros(length_of(old, "space_age")),
        "axis_ratios": np.zeros(n_axes),
        "axis_shifts": np.zeros(n_axes),
        "axis_middles": np.zeros(n_axes),
        "axis_reaches": np.zeros(n_axes),  # Nothing is a marker until the model learns again.
        "axis_watched": np.zeros(n_axes),
        "axis_lone_markers": np.zeros(n_axes),
        "axis_latest_measured": np.zeros(n_axes),
        "axis_latest": np.zeros(n_axes),
        "axis_extremes": np.zeros(N_EXTREMES * n_axes),
        "axis_extreme_counts": np.zeros(N_EXTREMES * n_axes),
    }
    arrays = old.arrays | {name: in_one_chunk(value, schema.TYPES[name]) for name, value in values.items()}
    settings = old.settings | {"precision": None}
    return dataclasses.replace(old, version=3, settings=settings, arrays=arrays | term_arrays(old))
