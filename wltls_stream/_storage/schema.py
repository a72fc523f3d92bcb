"""The named arrays of a model's state, with their types and ranges. docs/format.md says what each one holds.

The names are part of the format and cannot change, so a comment translates each one that the code now calls otherwise.
To add an array, list it here, bind it in the core's serialisation layout, and give it a value in the latest migration.
"""

import math
import sys
from typing import NamedTuple

VERSION = 3


class Field(NamedTuple):
    dtype: str
    minimum: float = -math.inf
    maximum: float = math.inf


COUNT = Field("<u8", 0, 2**62)
FRACTION = Field("<f8", 0, 1)
FRACTION_F32 = Field("<f4", 0, 1)
SUM = Field("<f8", 0, 1e30)
SHARED_WEIGHT = Field("<f8", -1e15, 1e15)
WEIGHT = Field("<f4", -1e30, 1e30)
SUM_F32 = Field("<f4", 0, 1e30)

FIELDS = {
    # These describe the model as a whole. "burst" means a label run, and "sweep" the incremental garbage collection.
    "slices": Field("<u4"),
    "splits_signs": Field("<u4", 0, 1),
    "max_trellis_terms": Field("<u4"),
    "max_finalists": Field("<u4"),
    "text_rules": Field("<u4", 1, 2),
    "squares_votes": Field("<u4", 0, 1),
    "has_integer_keys": Field("<u4", 0, 1),
    "examples": COUNT,
    "weighted_examples": SUM,
    "random_state": Field("<u8"),
    "epoch": Field("<u4"),
    "epoch_phase": FRACTION,
    "evictions": Field("<u8"),
    "eviction_level": Field("<f8", -100, 1e30),
    "edits": Field("<u8"),
    "latest_class": COUNT,
    "latest_run": COUNT,
    "burst_examples": COUNT,
    "untagged_examples": COUNT,
    "burstiness": FRACTION,
    "shortlist_recall": FRACTION,
    "reranker_weights": SHARED_WEIGHT,
    "reranker_covariance": SHARED_WEIGHT,
    "first_stage_weights": SHARED_WEIGHT,
    "first_stage_covariance": SHARED_WEIGHT,
    "listed_weights": SHARED_WEIGHT,  # They predict the probability that the true class is on the shortlist.
    "listed_covariance": SHARED_WEIGHT,
    "usual_weight": Field("<f8", 0, 1e13),
    "usual_size": Field("<f8", 0, 1000),  # A class with a lower log count than this is rare.
    "small_share": FRACTION,  # This is the recent rate of examples of rare classes.
    "next_discount": COUNT,
    "once_bytes": SUM,  # This estimates the bytes of features seen only once, divided by the number of all features.
    "sweep_left": COUNT,
    "sweep_class": COUNT,
    "sweep_share": FRACTION,
    "sweep_old_totals": Field("<f8", 0, 1e60),
    "sweep_new_totals": Field("<f8", 0, 1e60),
    "sparse_numbers": Field("<u8", 0, 1),
    # "prints" are fingerprints, "repeat" means a duplicate, and a "band" is a confidence histogram's bin.
    "prints": Field("<u8"),
    "unsplit_buckets": Field("<u8", 0, 2**32),
    "surprises": FRACTION,  # This is the rate at which an example seen before comes with a new label.
    "conflict_share": FRACTION,
    "log_concentrations": Field("<f8", -20, 20),
    "new_fingerprint_rates": FRACTION,
    "new_posting_rates": FRACTION,
    "judged_examples": COUNT,  # This counts the examples that were predicted just before they were learned.
    "repeated_examples": COUNT,
    "recent_accuracy": FRACTION,
    "accuracy_weight": SUM,
    "rejections": COUNT,
    "repeat_share": FRACTION,
    "band_answers": SUM_F32,
    "band_mistakes": SUM_F32,
    "band_squares": SUM_F32,
    # These sum the recent similarities to the best class, for examples of terms, of a vector and of both.
    "similarity_weights": SUM,
    "similarity_sums": Field("<f8", -1e30, 1e30),
    "similarity_squares": SUM,
    # These have an entry for each class id.
    "class_paths": Field("<i4"),
    "class_examples": Field("<f8", 0, 1e60),
    "class_sums": Field("<f8", 0, 1e60),
    "class_squares": Field("<f8", 0, 1e60),
    "class_last_seen": COUNT,
    "class_epochs": Field("<u4"),
    "class_heirs": Field("<i4"),  # This is the id of the class that it was merged into plus one, or 0.
    "class_rows": Field("<u4"),
    "class_recalls": FRACTION_F32,
    "class_precisions": FRACTION_F32,
    "class_recall_counts": Field("<u1"),
    "class_precision_counts": Field("<u1"),
    "class_alarms": SUM_F32,  # This is the CUSUM statistic of its drift detector.
    "class_laps": Field("<u1", 0, 2),  # A removed class needs this many more passes of garbage collection.
    # Only a tagger has these: its own statistics, its three rerankers, and a bias for each class id.
    "tag_commonest": Field("<i4", 0),
    "tag_mean": Field("<f8", 0, 1001),
    "tag_recorded": SUM,
    "tag_counts": SUM,
    "tag_weights": SHARED_WEIGHT,
    "tag_curvatures": Field("<f8", -1e80, 1e80),
    "tag_biases": Field("<f4", -1e15, 1e15),
    "tag_bias_squares": SUM_F32,
    # A "probe" is a held-out example, and a "trace" is one of its features.
    "probe_classes": Field("<i4"),
    "probe_weights": SUM,
    "probe_sizes": Field("<u4"),
    "probe_epochs": Field("<u4"),
    "trace_hashes": Field("<u8"),
    "trace_values": Field("<f4", -2e30, 2e30),
    "trace_sums": SUM_F32,
    "trace_words": Field("<i4"),
    # These have an entry for each column of raw input.
    "column_key_kinds": Field("<u1"),
    "column_key_lengths": Field("<u4"),
    "column_key_bytes": Field("<u1"),
    "column_kinds": Field("<u1"),
    "column_standings": Field("<u1", 0, 3),
    "column_values": COUNT,
    "column_last_seen": COUNT,
    "column_credits": Field("<f8", -1e30, 1e30),
    "column_sample_sizes": Field("<u4"),
    "column_samples": Field("<f8", -sys.float_info.max, sys.float_info.max),
    "column_lengths": Field("<u2"),
    "column_axes": Field("<u4"),
    "column_presences": Field("<f4", 0, 64),
    # "space" is the dense index, "judge" its two rerankers, "profile" a class's prototype, and "kept" an exemplar.
    "space_examples": COUNT,
    "space_age": COUNT,
    "space_next_check": COUNT,
    "space_unconverted": Field("<u4"),
    "space_blur": Field("<f4", 0, 5),
    "judge_weights": SHARED_WEIGHT,
    "judge_covariances": SHARED_WEIGHT,
    "judge_listed_weights": SHARED_WEIGHT,
    "judge_listed_covariances": SHARED_WEIGHT,
    "axis_centres": Field("<f8", -1e151, 1e151),
    "axis_inverses": Field("<f8", 0, 1e151),
    "axis_means": Field("<f8", -1e151, 1e151),
    "axis_variances": Field("<f8", 0, 1e302),
    "axis_counts": SUM,
    "axis_late_means": Field("<f8", -1e151, 1e151),
    "axis_late_variances": Field("<f8", 0, 1e302),
    "axis_late_counts": SUM,
    "axis_ratios": Field("<f4", 0, 1e9),
    "axis_shifts": Field("<f4", -1e9, 1e9),
    "axis_middles": Field("<f8", -1e150, 1e150),
    "axis_reaches": Field("<f8", 0, 1e153),
    "axis_watched": COUNT,
    "axis_lone_markers": COUNT,
    "axis_latest_measured": Field("<f8", -1e150, 1e150),
    "axis_latest": Field("<f8", -1e150, 1e150),
    "axis_extremes": Field("<f8", -1e150, 1e150),
    "axis_extreme_counts": SUM,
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
    # A term is a feature with a sign. One that has come only once has no block, and at most one posting.
    "term_hashes": Field("<u8"),
    "term_has_blocks": Field("<u1", 0, 1),
    "term_sizes": Field("<u4"),
    "block_counts": SUM_F32,
    "block_labels": SUM_F32,
    "block_sums": SUM_F32,
    "block_weights": WEIGHT,
    "block_weight_squares": SUM_F32,
    "block_posting_squares": SUM_F32,
    "block_last_seen": Field("<u4"),
    "block_dense_slots": Field("<u4"),
    "posting_classes": Field("<i4"),
    "posting_values": Field("<u4"),  # Each packs a sum and a weight as two bfloat16.
    # A row holds one block's edge weights. The constant feature's row comes first.
    "row_epochs": Field("<u4"),
    "row_sizes": Field("<u2"),
    "row_vectors": Field("<u2"),
    "weight_edges": Field("<u2"),
    "weight_means": WEIGHT,
    "weight_variances": Field("<f4", 1e-8, 0.99999994),
}
TYPES = {name: field.dtype for name, field in FIELDS.items()}
