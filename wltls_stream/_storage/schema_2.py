"""The arrays of format 2, frozen as they were released."""

NAMES_BY_TYPE = {
    "<f4": """
        copy_rates copy_counts band_answers band_mistakes band_fresh_answers band_fresh_mistakes class_recalls
        class_precisions class_alarms tag_biases tag_bias_squares trace_values trace_sums column_presences space_blur
        profile_mean_units profile_biases profile_means kept_units kept_lifts weight_means weight_variances term_bonuses
        term_bonus_squares term_correction_squares posting_sums posting_corrections
    """,
    "<f8": """
        weighted_examples epoch_phase eviction_level burstiness shortlist_recall reranker_weights reranker_covariance
        listed_weights listed_covariance mean_weight usual_size small_share mean_lead once_bytes sweep_share
        sweep_old_totals sweep_new_totals surprises echoes staleness recent_accuracy repeat_share recorded_repeat_share
        class_examples class_sums class_squares tag_mean tag_recorded tag_counts tag_weights tag_curvatures
        probe_weights column_credits column_samples judge_weights judge_covariances judge_listed_weights
        judge_listed_covariances judge_leads axis_centres axis_inverses axis_means axis_variances axis_counts
        axis_late_means axis_late_variances axis_late_counts profile_examples feature_examples term_examples term_sums
    """,
    "<i1": "kept_bytes",
    "<i2": "profile_weights",
    "<i4": "class_paths class_heirs tag_commonest probe_classes profile_links kept_rivals posting_classes",
    "<u1": """
        class_recall_counts class_precision_counts class_laps column_key_kinds column_key_bytes column_kinds
        column_standings key_kinds key_bytes
    """,
    "<u2": "column_lengths row_sizes row_vectors weight_edges",
    "<u4": """
        slices epoch class_epochs class_rows probe_sizes probe_epochs column_key_lengths column_sample_sizes column_axes
        profile_sizes profile_offers profile_epochs kept_epochs kept_probes key_lengths row_epochs term_sizes
        term_dense_slots
    """,
    "<u8": """
        examples random_state evictions edits latest_class latest_run burst_examples next_discount sweep_left
        sweep_class sparse_numbers prints unsplit_buckets judged_examples repeated_examples class_last_seen trace_hashes
        column_values column_last_seen space_examples space_age space_next_check feature_last_seen
    """,
}
TYPES = {name: dtype for dtype, names in NAMES_BY_TYPE.items() for name in names.split()}

# The other arrays reach format 3 unchanged, and are checked there. These are converted, which could hide a bad value.
RANGES = {
    **dict.fromkeys(["feature_examples", "term_examples", "term_sums"], (0, 1e30)),
    **dict.fromkeys(["term_bonus_squares", "term_correction_squares"], (0, 1e30)),
    **dict.fromkeys(["term_bonuses", "posting_corrections"], (-1e30, 1e30)),
    "posting_sums": (1e-12, 1e30),
    "feature_last_seen": (0, 2**62),
}
