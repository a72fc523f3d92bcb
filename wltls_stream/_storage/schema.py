"""The named arrays of a model's state, with their types and ranges. docs/format.md says what each one holds.

To add one, list it here, say where it lives in `_core/python/snapshot/layout.pyx`, and give older versions their value
for it in `migrations.py`.
"""

import math
import sys
from typing import NamedTuple

VERSION = 2


class Field(NamedTuple):
    dtype: str
    least: float = -math.inf
    most: float = math.inf


COUNT = Field("<u8", 0, 2**62)
SHARE = Field("<f8", 0, 1)
SMALL_SHARE = Field("<f4", 0, 1)
SUM = Field("<f8", 0, 1e30)
SHARED_WEIGHT = Field("<f8", -1e15, 1e15)
WEIGHT = Field("<f4", -1e30, 1e30)
SQUARES = Field("<f4", 0, 1e30)

FIELDS = {
    # The model as a whole.
    "slices": Field("<u4"),
    "examples": COUNT,
    "weighted_examples": SUM,
    "random_state": Field("<u8"),
    "epoch": Field("<u4"),
    "epoch_phase": SHARE,
    "evictions": Field("<u8"),
    "eviction_level": Field("<f8", -100, 1e30),
    "edits": Field("<u8"),
    "latest_class": COUNT,
    "latest_run": COUNT,
    "burst_examples": COUNT,
    "burstiness": SHARE,
    "shortlist_recall": SHARE,
    "reranker_weights": SHARED_WEIGHT,
    "reranker_covariance": SHARED_WEIGHT,
    "listed_weights": SHARED_WEIGHT,
    "listed_covariance": SHARED_WEIGHT,
    "mean_weight": Field("<f8", 0, 1e13),
    "usual_size": Field("<f8", 0, 1000),
    "small_share": SHARE,
    "mean_lead": Field("<f8", -11, 11),
    "next_discount": COUNT,
    "once_bytes": SUM,
    "sweep_left": COUNT,
    "sweep_class": COUNT,
    "sweep_share": SHARE,
    "sweep_old_totals": Field("<f8", 0, 1e60),
    "sweep_new_totals": Field("<f8", 0, 1e60),
    "sparse_numbers": Field("<u8", 0, 1),
    # Its repeats and its results.
    "prints": Field("<u8"),
    "unsplit_buckets": Field("<u8", 0, 2**32),
    "copy_rates": SMALL_SHARE,
    "copy_counts": SQUARES,
    "surprises": SHARE,
    "echoes": SHARE,
    "staleness": SHARE,
    "judged_examples": COUNT,
    "repeated_examples": COUNT,
    "recent_accuracy": SHARE,
    "repeat_share": SHARE,
    "recorded_repeat_share": SHARE,
    "band_answers": SQUARES,
    "band_mistakes": SQUARES,
    "band_fresh_answers": SQUARES,
    "band_fresh_mistakes": SQUARES,
    # For each class number.
    "class_paths": Field("<i4"),
    "class_examples": Field("<f8", 0, 1e60),
    "class_sums": Field("<f8", 0, 1e60),
    "class_squares": Field("<f8", 0, 1e60),
    "class_last_seen": COUNT,
    "class_epochs": Field("<u4"),
    "class_heirs": Field("<i4"),
    "class_rows": Field("<u4"),
    "class_recalls": SMALL_SHARE,
    "class_precisions": SMALL_SHARE,
    "class_recall_counts": Field("<u1"),
    "class_precision_counts": Field("<u1"),
    "class_alarms": SQUARES,
    "class_laps": Field("<u1", 0, 2),
    # A tagger alone has these: itself, its three judges, and each class number.
    "tag_commonest": Field("<i4", 0),
    "tag_mean": Field("<f8", 0, 1001),
    "tag_recorded": SUM,
    "tag_counts": SUM,
    "tag_weights": SHARED_WEIGHT,
    "tag_curvatures": Field("<f8", -1e80, 1e80),
    "tag_biases": Field("<f4", -1e15, 1e15),
    "tag_bias_squares": SQUARES,
    # For each probe, and then for each of their features.
    "probe_classes": Field("<i4"),
    "probe_weights": SUM,
    "probe_sizes": Field("<u4"),
    "probe_epochs": Field("<u4"),
    "trace_hashes": Field("<u8"),
    "trace_values": Field("<f4", -2e30, 2e30),
    "trace_sums": SQUARES,
    # For each column of raw input.
    "column_key_kinds": Field("<u1"),
    "column_key_lengths": Field("<u4"),
    "column_key_bytes": Field("<u1"),
    "column_kinds": Field("<u1"),
    "column_standings": Field("<u1", 0, 2),
    "column_values": COUNT,
    "column_last_seen": COUNT,
    "column_credits": Field("<f8", -1e30, 1e30),
    "column_sample_sizes": Field("<u4"),
    "column_samples": Field("<f8", -sys.float_info.max, sys.float_info.max),
    "column_lengths": Field("<u2"),
    "column_axes": Field("<u4"),
    "column_presences": Field("<f4", 0, 64),
    # If there is a space: itself, its two judges, each axis, each class number, and each kept example.
    "space_examples": COUNT,
    "space_age": COUNT,
    "space_next_check": COUNT,
    "space_blur": Field("<f4", 0, 5),
    "judge_weights": SHARED_WEIGHT,
    "judge_covariances": SHARED_WEIGHT,
    "judge_listed_weights": SHARED_WEIGHT,
    "judge_listed_covariances": SHARED_WEIGHT,
    "judge_leads": Field("<f8", -11, 11),
    "axis_centres": Field("<f8", -1e151, 1e151),
    "axis_inverses": Field("<f8", 0, 1e151),
    "axis_means": Field("<f8", -1e151, 1e151),
    "axis_variances": Field("<f8", 0, 1e302),
    "axis_counts": SUM,
    "axis_late_means": Field("<f8", -1e151, 1e151),
    "axis_late_variances": Field("<f8", 0, 1e302),
    "axis_late_counts": SUM,
    "profile_examples": Field("<f8", 0, 1e60),
    "profile_mean_units": Field("<f4", 0, 0.5),
    "profile_sizes": Field("<u4"),
    "profile_offers": Field("<u4"),
    "profile_epochs": Field("<u4"),
    "profile_weights": Field("<i2"),
    "profile_biases": Field("<f4", -1e8, 1e8),
    "profile_means": Field("<f4", -9, 9),
    "profile_links": Field("<i4"),
    "kept_units": Field("<f4", 0, 1),
    "kept_lifts": Field("<f4", 1e-4, 1),
    "kept_epochs": Field("<u4"),
    "kept_probes": Field("<u4", 0, 1),
    "kept_bytes": Field("<i1"),
    "kept_rivals": Field("<i4"),
    # For each feature.
    "key_kinds": Field("<u1"),
    "key_lengths": Field("<u4"),
    "key_bytes": Field("<u1"),
    "feature_examples": SUM,
    "feature_last_seen": COUNT,
    # For the constant feature's row and then each other's.
    "row_epochs": Field("<u4"),
    "row_sizes": Field("<u2"),
    "row_vectors": Field("<u2"),
    "weight_edges": Field("<u2"),
    "weight_means": WEIGHT,
    "weight_variances": Field("<f4", 1e-8, 0.99999994),
    # Two sizes for each feature, and the rest for each term that has classes.
    "term_sizes": Field("<u4"),
    "term_dense_slots": Field("<u4"),
    "term_examples": SUM,
    "term_sums": SUM,
    "term_bonuses": WEIGHT,
    "term_bonus_squares": SQUARES,
    "term_correction_squares": SQUARES,
    "posting_classes": Field("<i4"),
    "posting_sums": Field("<f4", 1e-12, 1e30),
    "posting_corrections": WEIGHT,
}
TYPES = {name: field.dtype for name, field in FIELDS.items()}
