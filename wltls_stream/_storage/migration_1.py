"""Upgrades a stored model from format 1 to format 2. Arrays are converted in chunks, to keep memory low."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import schema_2
from .stored import Chunks, Stored, in_one_chunk

# Version 1 stored C structs whole, so each of these arrays interleaves the listed version 2 arrays. None is skipped.
RECORDS_1: dict[str, tuple[str, list[str | None]]] = {
    "counters": (
        "<u8",
        [
            *("slices", None, None, "epoch", "examples", "evictions", "random_state"),
            *("latest_class", "latest_run", "burst_examples", "edits"),
        ],
    ),
    "totals": ("<f8", ["epoch_phase", "weighted_examples", "shortlist_recall", "burstiness", "eviction_level"]),
    "reranker": (
        "<f8",
        [*["reranker_weights"] * 16, *["reranker_covariance"] * 256, *["listed_weights"] * 2],
    ),
    "class_totals": ("<f8", ["class_examples", "class_sums", "class_squares"]),
    "feature_epochs": ("<u4", ["row_epochs"]),
    "term_totals": ("<f8", ["term_examples", "term_sums"]),
    "term_bonuses": ("<f4", ["term_bonuses", "term_bonus_squares", "term_correction_squares"]),
    "posting_values": ("<f4", ["posting_sums", "posting_corrections"]),
}
PLAIN_1 = {  # These arrays are the same in versions 1 and 2.
    **{"class_paths": "<i4", "class_last_seen": "<u8", "class_epochs": "<u4"},
    **{"key_kinds": "<u1", "key_lengths": "<u4", "key_bytes": "<u1", "feature_examples": "<f8"},
    **{"feature_last_seen": "<u8", "row_sizes": "<u2", "row_vectors": "<u2"},
    **{"weight_edges": "<u2", "weight_means": "<f4", "weight_variances": "<f4"},
    **{"term_sizes": "<u4", "term_dense_slots": "<u4", "posting_classes": "<i4"},
}
SETTINGS_1 = (
    *("width", "loss", "rerank", "idf", "top_k"),
    *("max_size", "seed", "forgetting", "assignment", "paper_classes"),
)
TYPES_1 = PLAIN_1 | {name: dtype for name, (dtype, _) in RECORDS_1.items()}


def extract_field(chunks: Chunks, record: list[str | None], name: str) -> Iterator[np.ndarray]:
    """Yield the values of the field `name` from an array of consecutive records."""
    is_wanted, start = np.array(record) == name, 0
    for chunk in chunks():  # A chunk can end inside a record.
        mask = np.tile(np.roll(is_wanted, -start), len(chunk) // len(record) + 1)
        yield chunk[mask[: len(chunk)]].astype(schema_2.TYPES[name], copy=False)
        start = (start + len(chunk)) % len(record)


def version_2_defaults(old: dict[str, Chunks], n_classes: int) -> dict[str, Any]:
    """Return values for the arrays that version 2 added or extended, chosen so that predictions do not change."""

    def whole(name: str) -> np.ndarray:
        return np.concatenate([[], *old[name]()])

    absent = ("column_", "probe_", "trace_", "prints", "space_", "judge_", "axis_", "profile_", "kept_", "tag_")
    # A new array is all zeros. Its prefix gives its length, and one without a listed prefix is a scalar.
    lengths = {"class_": n_classes, "copy_": 44, "band_": 80, "sweep_old_": 3, "sweep_new_": 3}
    lengths |= dict.fromkeys(absent, 0)
    zeros = {
        name: np.zeros(next((n for prefix, n in lengths.items() if name.startswith(prefix)), 1))
        for name in schema_2.TYPES.keys() - old.keys()
    }
    return zeros | {
        "listed_weights": [*whole("listed_weights"), 0, 0, 0],
        "listed_covariance": 0.1 * np.eye(5).ravel(),
        "mean_weight": [1],
        "class_rows": np.nan_to_num(whole("class_examples")).round().clip(0, 2**32 - 1),
    }


def from_version_1(old: Stored) -> Stored:
    arrays = {name: old.arrays[name] for name in PLAIN_1}
    for source, (_, record) in RECORDS_1.items():
        arrays |= {name: functools.partial(extract_field, old.arrays[source], record, name) for name in record if name}
    for name, values in version_2_defaults(arrays, len(old.labels)).items():
        arrays[name] = in_one_chunk(values, schema_2.TYPES[name])
    # In version 1, `mutate` could leave a subclass's own parameters in the settings, so only known ones are taken.
    settings = {name: old.settings[name] for name in SETTINGS_1} | {"columns": None}
    return dataclasses.replace(old, version=2, settings=settings, arrays=arrays)
