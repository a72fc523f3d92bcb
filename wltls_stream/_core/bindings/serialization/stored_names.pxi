# The stored name of each field. The names are part of the file format.


cdef void bind_model(Layout layout):
    cdef Model model
    cdef SoftmaxRanker* ranker = &model.reranker.by_terms
    cdef SoftmaxRanker* first_stage = &model.reranker.by_rare_terms
    start_struct(layout, &layout.model, &model)
    bind(layout, "splits_signs", &model.method.splits_signs)
    bind(layout, "max_trellis_terms", &model.method.max_trellis_terms)
    bind(layout, "max_finalists", &model.method.max_finalists)
    bind(layout, "text_rules", &model.method.text_rules)
    bind(layout, "squares_votes", &model.method.squares_votes)
    bind(layout, "has_integer_keys", &model.has_integer_keys)
    bind(layout, "epoch", &model.context.clock.epoch)
    bind(layout, "epoch_phase", &model.context.clock.phase)
    bind(layout, "examples", &model.context.n_examples)
    bind(layout, "evictions", &model.budget.evictions)
    bind(layout, "random_state", &model.context.random_state)
    bind(layout, "latest_class", &model.stream.runs.latest_class)
    bind(layout, "latest_run", &model.stream.runs.run_length)
    bind(layout, "burst_examples", &model.stream.runs.n_examples_in_runs)
    bind(layout, "untagged_examples", &model.stream.runs.n_untagged)
    bind(layout, "edits", &model.edits)
    bind(layout, "weighted_examples", &model.context.effective_examples)
    bind(layout, "shortlist_recall", &model.stream.results.shortlist_recall)
    bind(layout, "burstiness", &model.stream.runs.early_share)
    bind(layout, "eviction_level", &model.budget.pruning_level)
    bind(layout, "judged_examples", &model.context.n_scored)
    bind(layout, "repeated_examples", &model.stream.results.n_duplicates)
    bind(layout, "next_discount", &model.gc.next_decay)
    bind(layout, "unsplit_buckets", &model.stream.fingerprints.unsplit)
    bind(layout, "once_bytes", &model.budget.singleton_bytes)
    bind(layout, "sweep_left", &model.gc.terms_left)
    bind(layout, "sweep_class", &model.gc.decaying_class)
    bind(layout, "sweep_share", &model.gc.decay)
    bind_many(layout, "sweep_old_totals", &model.gc.old_totals.examples, 3)
    bind_many(layout, "sweep_new_totals", &model.gc.new_totals.examples, 3)
    bind(layout, "sparse_numbers", &model.columns.numbers_stay_sparse)
    bind(layout, "recent_accuracy", &model.stream.results.accuracy)
    bind(layout, "accuracy_weight", &model.stream.results.accuracy_weight)
    bind(layout, "rejections", &model.stream.n_rejections)
    bind(layout, "repeat_share", &model.stream.results.duplicate_share)
    bind(layout, "usual_weight", &model.usual_weight)
    bind(layout, "usual_size", &model.stream.class_sizes.usual_log_count)
    bind(layout, "small_share", &model.stream.class_sizes.rare_share)
    bind_many(layout, "new_fingerprint_rates", &model.stream.duplicates.new_fingerprints.recent, 2)
    bind_many(layout, "new_posting_rates", &model.stream.duplicates.new_postings.recent, 2)
    bind_many(layout, "log_concentrations", &model.stream.duplicates.log_concentrations[0], 2)
    bind(layout, "conflict_share", &model.stream.duplicates.conflicts_per_example)
    bind(layout, "surprises", &model.stream.duplicates.conflicts_per_repeat)
    bind_many(layout, "band_answers", &model.stream.results.histogram.answers[0], N_CONFIDENCE_BINS)
    bind_many(layout, "band_mistakes", &model.stream.results.histogram.mistakes[0], N_CONFIDENCE_BINS)
    bind_many(layout, "band_squares", &model.stream.results.histogram.squared_weights[0], N_CONFIDENCE_BINS)
    bind_many(layout, "similarity_weights", &model.stream.results.similarities.weights[0], N_SIMILARITY_KINDS)
    bind_many(layout, "similarity_sums", &model.stream.results.similarities.values[0], N_SIMILARITY_KINDS)
    bind_many(layout, "similarity_squares", &model.stream.results.similarities.squares[0], N_SIMILARITY_KINDS)
    bind_many(layout, "listed_weights", &ranker.recall_weights[0], N_RECALL_FEATURES)
    bind_many(layout, "listed_covariance", &ranker.recall_covariance[0][0], N_RECALL_FEATURES * N_RECALL_FEATURES)
    bind_many(layout, "reranker_weights", &ranker.weights[0], MAX_PAIR_FEATURES)
    bind_many(layout, "reranker_covariance", &ranker.covariance[0][0], MAX_PAIR_FEATURES * MAX_PAIR_FEATURES)
    bind_many(layout, "first_stage_weights", &first_stage.weights[0], MAX_PAIR_FEATURES)
    bind_many(layout, "first_stage_covariance", &first_stage.covariance[0][0], MAX_PAIR_FEATURES * MAX_PAIR_FEATURES)
    layout.n_slices = add_array(layout, "slices", "u", 4)


cdef void bind_classes(Layout layout):
    cdef Class record
    start_struct(layout, &layout.class_record, &record)
    bind(layout, "class_paths", &record.path)
    bind(layout, "class_examples", &record.totals.examples)
    bind(layout, "class_sums", &record.totals.sum)
    bind(layout, "class_squares", &record.totals.squares)
    bind(layout, "class_last_seen", &record.last_seen)
    bind(layout, "class_epochs", &record.epoch)
    bind(layout, "class_heirs", &record.merged_into)
    bind(layout, "class_rows", &record.n_examples)
    bind(layout, "class_recalls", &record.recall)
    bind(layout, "class_precisions", &record.precision)
    bind(layout, "class_alarms", &record.cusum)
    bind(layout, "class_laps", &record.gc_passes_left)
    bind(layout, "class_recall_counts", &record.n_recall_results)
    bind(layout, "class_precision_counts", &record.n_precision_results)


cdef void bind_tagger(Layout layout):
    cdef SigmoidHead head
    cdef Results results
    cdef SigmoidRanker ranker
    cdef TagBias bias
    start_struct(layout, &layout.sigmoid_head, &head)
    bind_many(layout, "tag_commonest", &head.frequent_tags[0], MAX_FREQUENT_TAGS)
    start_struct(layout, &layout.tag_results, &results)
    bind(layout, "tag_mean", &results.mean_tags)
    bind(layout, "tag_recorded", &results.histogram_tags)
    bind_many(layout, "tag_counts", &results.tag_counts.hits, 3)
    start_struct(layout, &layout.tag_bias, &bias)
    bind(layout, "tag_biases", &bias.value)
    bind(layout, "tag_bias_squares", &bias.squares)
    start_struct(layout, &layout.sigmoid_ranker, &ranker)
    bind_many(layout, "tag_weights", &ranker.weights[0], MAX_TAG_FEATURES)
    bind_many(layout, "tag_curvatures", &ranker.curvature[0][0], MAX_TAG_FEATURES * MAX_TAG_FEATURES)


cdef void bind_stream(Layout layout):
    cdef HoldoutExample example
    cdef HoldoutFeature feature
    start_struct(layout, &layout.held_out, &example)
    bind(layout, "probe_classes", &example.class_id)
    bind(layout, "probe_weights", &example.weight)
    bind(layout, "probe_sizes", &example.n)
    bind(layout, "probe_epochs", &example.epoch)
    start_struct(layout, &layout.held_out_feature, &feature)
    bind(layout, "trace_hashes", &feature.hash)
    bind(layout, "trace_values", &feature.value)
    bind(layout, "trace_sums", &feature.added)
    bind(layout, "trace_words", &feature.word)
    layout.fingerprints = add_array(layout, "prints", "u", 8)


cdef void bind_columns(Layout layout):
    cdef Column column
    start_struct(layout, &layout.column, &column)
    bind(layout, "column_kinds", &column.kind)
    bind(layout, "column_standings", &column.text_role)
    bind(layout, "column_values", &column.n_values)
    bind(layout, "column_last_seen", &column.last_seen)
    bind(layout, "column_credits", &column.id_budget)
    bind(layout, "column_sample_sizes", &column.n_sampled)
    bind(layout, "column_lengths", &column.n_axes)
    bind(layout, "column_axes", &column.first_axis)
    bind(layout, "column_presences", &column.presence)
    layout.column_keys = add_key_arrays(layout, "column_key")
    layout.column_samples = add_array(layout, "column_samples", "f", 8)


cdef void bind_dense_index(Layout layout):
    cdef DenseIndex index
    cdef SoftmaxRanker ranker
    cdef Axis axis
    start_struct(layout, &layout.dense_index, &index)
    bind(layout, "space_examples", &index.n_examples)
    bind(layout, "space_age", &index.age)
    bind(layout, "space_next_check", &index.next_scale_check)
    bind(layout, "space_unconverted", &index.n_unconverted)
    bind(layout, "space_blur", &index.bandwidth)
    start_struct(layout, &layout.softmax_ranker, &ranker)
    bind_many(layout, "judge_weights", &ranker.weights[0], MAX_PAIR_FEATURES)
    bind_many(layout, "judge_covariances", &ranker.covariance[0][0], MAX_PAIR_FEATURES * MAX_PAIR_FEATURES)
    bind_many(layout, "judge_listed_weights", &ranker.recall_weights[0], N_RECALL_FEATURES)
    bind_many(
        layout, "judge_listed_covariances", &ranker.recall_covariance[0][0], N_RECALL_FEATURES * N_RECALL_FEATURES
    )
    start_struct(layout, &layout.axis, &axis)
    bind(layout, "axis_centres", &axis.centre)
    bind(layout, "axis_inverses", &axis.inverse)
    bind(layout, "axis_means", &axis.running.mean)
    bind(layout, "axis_variances", &axis.running.variance)
    bind(layout, "axis_counts", &axis.running.count)
    bind(layout, "axis_late_means", &axis.window.mean)
    bind(layout, "axis_late_variances", &axis.window.variance)
    bind(layout, "axis_late_counts", &axis.window.count)
    bind(layout, "axis_ratios", &axis.ratio)
    bind(layout, "axis_shifts", &axis.shift)
    bind(layout, "axis_middles", &axis.middle)
    bind(layout, "axis_reaches", &axis.reach)
    bind(layout, "axis_watched", &axis.extremes.n_values)
    bind(layout, "axis_lone_markers", &axis.extremes.n_lone_markers)
    bind(layout, "axis_latest_measured", &axis.extremes.latest_measured)
    bind(layout, "axis_latest", &axis.extremes.latest)
    bind_many(layout, "axis_extremes", &axis.extremes.values[0], N_EXTREMES)
    bind_many(layout, "axis_extreme_counts", &axis.extremes.counts[0], N_EXTREMES)


cdef void bind_prototypes(Layout layout):
    cdef Prototype prototype
    cdef Exemplar exemplar
    start_struct(layout, &layout.prototype, &prototype)
    bind(layout, "profile_examples", &prototype.examples)
    bind(layout, "profile_mean_units", &prototype.mean_scale)
    bind(layout, "profile_sizes", &prototype.n_exemplars)
    bind(layout, "profile_offers", &prototype.n_offered)
    bind(layout, "profile_epochs", &prototype.epoch)
    layout.prototype_weights = add_array(layout, "profile_weights", "i", 2)
    layout.prototype_biases = add_array(layout, "profile_biases", "f", 4)
    layout.prototype_means = add_array(layout, "profile_means", "f", 4)
    layout.prototype_links = add_array(layout, "profile_links", "i", 4)
    start_struct(layout, &layout.exemplar, &exemplar)
    bind(layout, "kept_units", &exemplar.scale)
    bind(layout, "kept_lifts", &exemplar.bias)
    bind(layout, "kept_epochs", &exemplar.epoch)
    bind(layout, "kept_probes", &exemplar.is_held_out)
    layout.exemplar_bytes = add_array(layout, "kept_bytes", "i", 1)
    layout.exemplar_rivals = add_array(layout, "kept_rivals", "i", 4)


cdef void bind_rows(Layout layout):
    cdef Row row
    start_struct(layout, &layout.row, &row)
    bind(layout, "row_epochs", &row.epoch)
    bind(layout, "row_sizes", &row.n)
    bind(layout, "row_vectors", &row.n_chunks)
    layout.weight_edges = add_array(layout, "weight_edges", "u", 2)
    layout.weight_means = add_array(layout, "weight_means", "f", 4)
    layout.weight_variances = add_array(layout, "weight_variances", "f", 4)


cdef void bind_terms(Layout layout):
    cdef Term term
    start_struct(layout, &layout.block, &term)
    bind(layout, "block_counts", &term.count)
    bind(layout, "block_labels", &term.labels)
    bind(layout, "block_sums", &term.sum)
    bind(layout, "block_weights", &term.weight)
    bind(layout, "block_weight_squares", &term.weight_squares)
    bind(layout, "block_posting_squares", &term.posting_squares)
    bind(layout, "block_last_seen", &term.last_seen)
    layout.block_dense_slots = add_array(layout, "block_dense_slots", "u", 4)
    layout.term_hashes = add_array(layout, "term_hashes", "u", 8)
    layout.term_has_blocks = add_array(layout, "term_has_blocks", "u", 1)
    layout.term_sizes = add_array(layout, "term_sizes", "u", 4)
    layout.posting_classes = add_array(layout, "posting_classes", "i", 4)
    layout.posting_values = add_array(layout, "posting_values", "u", 4)
