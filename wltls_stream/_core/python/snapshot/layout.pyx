"""Where in the model each array of the schema lives. Writing and reading both go by this."""

cimport cython
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from ...kernels.sigmoids cimport TagJudge
from ...kernels.softmax cimport MAX_JOINT, N_SIGNS, Reranker
from ...state.model cimport FAMILIAR_KINDS, Model
from ...state.tagging cimport MOST_COMMON, Bias, Tagging
from ...store.classes cimport Class
from ...store.columns cimport Column
from ...store.features cimport Feature
from ...store.probes cimport Probe, Trace
from ...store.results cimport N_BANDS
from ...store.rows cimport Row
from ...store.space cimport Axis, Kept, Profile, Space
from ...store.sums cimport Posting, Term

ctypedef fused Number:
    int8_t
    uint8_t
    int16_t
    uint16_t
    int32_t
    uint32_t
    uint64_t
    float
    double


cdef Array* array_of(Layout layout, str name, Number* sample) except NULL:
    """The schema must give the array the type that the core has."""
    kind = "i" if Number is int8_t or Number is int16_t or Number is int32_t else "u"
    kind = "f" if Number is float or Number is double else kind
    if layout.types.pop(name) != f"<{kind}{sizeof(Number)}" or len(layout.names) == MOST_ARRAYS:
        raise SystemError(f"the core and the schema disagree on {name}")
    cdef Array* array = &layout.arrays[len(layout.names)]
    array.number = len(layout.names)
    layout.names.append(name)
    return array


@cython.internal
@cython.final
cdef class Binder:
    cdef Layout layout
    cdef Members* members
    cdef char* sample


cdef Binder binder(Layout layout, Members* members, void* sample):
    cdef Binder made = Binder()
    made.layout, made.members, made.sample = layout, members, <char*>sample
    return made


cdef int bind_many(Binder to, str name, Number* member, size_t n) except -1:
    if to.members.n == MOST_MEMBERS:
        raise SystemError(f"there is no room for {name}")
    cdef Array* array = array_of(to.layout, name, member)
    to.members.members[to.members.n] = Member(array=array, offset=<char*>member - to.sample, size=n * sizeof(Number))
    to.members.n += 1
    return 0


cdef int bind(Binder to, str name, Number* member) except -1:
    return bind_many(to, name, member, 1)


cdef int bind_model(Layout layout) except -1:
    cdef Model model
    cdef Binder to = binder(layout, &layout.model, &model)
    bind(to, "epoch", &model.clock.epoch)
    bind(to, "epoch_phase", &model.clock.phase)
    bind(to, "examples", &model.counters.examples)
    bind(to, "evictions", &model.counters.evictions)
    bind(to, "random_state", &model.counters.random_state)
    bind(to, "latest_class", &model.counters.latest_class)
    bind(to, "latest_run", &model.counters.run)
    bind(to, "burst_examples", &model.counters.bursts)
    bind(to, "edits", &model.counters.edits)
    bind(to, "weighted_examples", &model.totals.examples)
    bind(to, "shortlist_recall", &model.totals.recall)
    bind(to, "burstiness", &model.totals.burstiness)
    bind(to, "eviction_level", &model.totals.eviction_level)
    bind(to, "judged_examples", &model.counters.judged)
    bind(to, "repeated_examples", &model.counters.repeats)
    bind(to, "next_discount", &model.counters.next_discount)
    bind(to, "unsplit_buckets", &model.prints.unsplit)
    bind(to, "once_bytes", &model.totals.once_bytes)
    bind(to, "sweep_left", &model.sweep.left)
    bind(to, "sweep_class", &model.sweep.discounted)
    bind(to, "sweep_share", &model.sweep.kept)
    bind_many(to, "sweep_old_totals", &model.sweep.old.examples, 3)
    bind_many(to, "sweep_new_totals", &model.sweep.new.examples, 3)
    bind(to, "sparse_numbers", &model.counters.sparse_numbers)
    bind(to, "recent_accuracy", &model.totals.accuracy)
    bind(to, "repeat_share", &model.totals.repeats)
    bind(to, "recorded_repeat_share", &model.totals.recorded_repeats)
    bind(to, "mean_weight", &model.totals.mean_weight)
    bind(to, "usual_size", &model.totals.usual_size)
    bind(to, "small_share", &model.totals.small_share)
    bind(to, "mean_lead", &model.reranker.lead)
    bind(to, "surprises", &model.copying.surprises)
    bind(to, "echoes", &model.copying.echoes)
    bind(to, "staleness", &model.copying.staleness)
    bind_many(to, "copy_rates", &model.copying.rates[0], FAMILIAR_KINDS)
    bind_many(to, "copy_counts", &model.copying.counts[0], FAMILIAR_KINDS)
    bind_many(to, "band_answers", &model.results.answers[0], N_BANDS)
    bind_many(to, "band_mistakes", &model.results.mistakes[0], N_BANDS)
    bind_many(to, "band_fresh_answers", &model.fresh_results.answers[0], N_BANDS)
    bind_many(to, "band_fresh_mistakes", &model.fresh_results.mistakes[0], N_BANDS)
    bind_many(to, "listed_weights", &model.reranker.listed_weights[0], N_SIGNS)
    bind_many(to, "listed_covariance", &model.reranker.listed_covariance[0][0], N_SIGNS * N_SIGNS)
    bind_many(to, "reranker_weights", &model.reranker.weights[0], MAX_JOINT)
    bind_many(to, "reranker_covariance", &model.reranker.covariance[0][0], MAX_JOINT * MAX_JOINT)
    layout.slices = array_of(layout, "slices", <uint32_t*>NULL)
    return 0


cdef int bind_classes(Layout layout) except -1:
    cdef Class record
    cdef Binder to = binder(layout, &layout.record, &record)
    bind(to, "class_paths", &record.path)
    bind(to, "class_examples", &record.totals.examples)
    bind(to, "class_sums", &record.totals.total)
    bind(to, "class_squares", &record.totals.squares)
    bind(to, "class_last_seen", &record.last_seen)
    bind(to, "class_epochs", &record.epoch)
    bind(to, "class_heirs", &record.heir)
    bind(to, "class_rows", &record.rows)
    bind(to, "class_recalls", &record.recall)
    bind(to, "class_precisions", &record.precision)
    bind(to, "class_alarms", &record.alarm)
    bind(to, "class_laps", &record.laps)
    bind(to, "class_recall_counts", &record.n_recalled)
    bind(to, "class_precision_counts", &record.n_answered)
    return 0


cdef int bind_tagging(Layout layout) except -1:
    cdef Tagging tagging
    cdef TagJudge judge
    cdef Bias bias
    cdef Binder to = binder(layout, &layout.tagging, &tagging)
    bind_many(to, "tag_commonest", &tagging.commonest[0], MOST_COMMON)
    bind(to, "tag_mean", &tagging.mean_tags)
    bind(to, "tag_recorded", &tagging.recorded_tags)
    bind_many(to, "tag_counts", &tagging.counts.hits, 3)
    to = binder(layout, &layout.bias, &bias)
    bind(to, "tag_biases", &bias.value)
    bind(to, "tag_bias_squares", &bias.squares)
    to = binder(layout, &layout.tag_judge, &judge)
    bind_many(to, "tag_weights", &judge.weights[0], MAX_JOINT)
    bind_many(to, "tag_curvatures", &judge.curvature[0][0], MAX_JOINT * MAX_JOINT)
    return 0


cdef int bind_examples(Layout layout) except -1:
    cdef Probe probe
    cdef Trace trace
    cdef Binder to = binder(layout, &layout.probe, &probe)
    bind(to, "probe_classes", &probe.owner)
    bind(to, "probe_weights", &probe.weight)
    bind(to, "probe_sizes", &probe.n)
    bind(to, "probe_epochs", &probe.epoch)
    to = binder(layout, &layout.trace, &trace)
    bind(to, "trace_hashes", &trace.hash)
    bind(to, "trace_values", &trace.value)
    bind(to, "trace_sums", &trace.added)
    layout.prints = array_of(layout, "prints", <uint64_t*>NULL)
    return 0


cdef Keys keys_of(Layout layout, str prefix) except *:
    cdef Keys keys
    keys.kinds = array_of(layout, f"{prefix}_kinds", <uint8_t*>NULL)
    keys.lengths = array_of(layout, f"{prefix}_lengths", <uint32_t*>NULL)
    keys.data = array_of(layout, f"{prefix}_bytes", <uint8_t*>NULL)
    return keys


cdef int bind_columns(Layout layout) except -1:
    cdef Column column
    cdef Binder to = binder(layout, &layout.column, &column)
    bind(to, "column_kinds", &column.kind)
    bind(to, "column_standings", &column.standing)
    bind(to, "column_values", &column.values)
    bind(to, "column_last_seen", &column.last_seen)
    bind(to, "column_credits", &column.credit)
    bind(to, "column_sample_sizes", &column.n_sampled)
    bind(to, "column_lengths", &column.length)
    bind(to, "column_axes", &column.axis)
    bind(to, "column_presences", &column.presence)
    layout.column_keys = keys_of(layout, "column_key")
    layout.column_samples = array_of(layout, "column_samples", <double*>NULL)
    return 0


cdef int bind_space(Layout layout) except -1:
    cdef Space space
    cdef Reranker judge
    cdef Axis axis
    cdef Binder to = binder(layout, &layout.space, &space)
    bind(to, "space_examples", &space.examples)
    bind(to, "space_age", &space.age)
    bind(to, "space_next_check", &space.next_check)
    bind(to, "space_blur", &space.blur)
    to = binder(layout, &layout.judge, &judge)
    bind_many(to, "judge_weights", &judge.weights[0], MAX_JOINT)
    bind_many(to, "judge_covariances", &judge.covariance[0][0], MAX_JOINT * MAX_JOINT)
    bind_many(to, "judge_listed_weights", &judge.listed_weights[0], N_SIGNS)
    bind_many(to, "judge_listed_covariances", &judge.listed_covariance[0][0], N_SIGNS * N_SIGNS)
    bind(to, "judge_leads", &judge.lead)
    to = binder(layout, &layout.axis, &axis)
    bind(to, "axis_centres", &axis.centre)
    bind(to, "axis_inverses", &axis.inverse)
    bind(to, "axis_means", &axis.running.mean)
    bind(to, "axis_variances", &axis.running.variance)
    bind(to, "axis_counts", &axis.running.count)
    bind(to, "axis_late_means", &axis.late.mean)
    bind(to, "axis_late_variances", &axis.late.variance)
    bind(to, "axis_late_counts", &axis.late.count)
    return 0


cdef int bind_profiles(Layout layout) except -1:
    cdef Profile profile
    cdef Kept kept
    cdef Binder to = binder(layout, &layout.profile, &profile)
    bind(to, "profile_examples", &profile.examples)
    bind(to, "profile_mean_units", &profile.mean_unit)
    bind(to, "profile_sizes", &profile.n_kept)
    bind(to, "profile_offers", &profile.offered)
    bind(to, "profile_epochs", &profile.epoch)
    layout.profile_weights = array_of(layout, "profile_weights", <int16_t*>NULL)
    layout.profile_biases = array_of(layout, "profile_biases", <float*>NULL)
    layout.profile_means = array_of(layout, "profile_means", <float*>NULL)
    layout.profile_links = array_of(layout, "profile_links", <int32_t*>NULL)
    to = binder(layout, &layout.kept, &kept)
    bind(to, "kept_units", &kept.unit)
    bind(to, "kept_lifts", &kept.lift)
    bind(to, "kept_epochs", &kept.epoch)
    bind(to, "kept_probes", &kept.is_probe)
    layout.kept_bytes = array_of(layout, "kept_bytes", <int8_t*>NULL)
    layout.kept_rivals = array_of(layout, "kept_rivals", <int32_t*>NULL)
    return 0


cdef int bind_features(Layout layout) except -1:
    cdef Feature feature
    cdef Row row
    cdef Binder to = binder(layout, &layout.feature, &feature)
    bind(to, "feature_examples", &feature.examples)
    bind(to, "feature_last_seen", &feature.last_seen)
    layout.feature_keys = keys_of(layout, "key")
    to = binder(layout, &layout.row, &row)
    bind(to, "row_epochs", &row.epoch)
    bind(to, "row_sizes", &row.n)
    bind(to, "row_vectors", &row.vectors)
    layout.weight_edges = array_of(layout, "weight_edges", <uint16_t*>NULL)
    layout.weight_means = array_of(layout, "weight_means", <float*>NULL)
    layout.weight_variances = array_of(layout, "weight_variances", <float*>NULL)
    return 0


cdef int bind_terms(Layout layout) except -1:
    cdef Term term
    cdef Posting posting
    cdef Binder to = binder(layout, &layout.term, &term)
    bind(to, "term_examples", &term.totals.examples)
    bind(to, "term_sums", &term.totals.total)
    bind(to, "term_bonuses", &term.bonus.value)
    bind(to, "term_bonus_squares", &term.bonus.squares)
    bind(to, "term_correction_squares", &term.bonus.correction_squares)
    layout.term_sizes = array_of(layout, "term_sizes", <uint32_t*>NULL)
    layout.term_dense_slots = array_of(layout, "term_dense_slots", <uint32_t*>NULL)
    to = binder(layout, &layout.posting, &posting)
    bind(to, "posting_sums", &posting.total)
    bind(to, "posting_corrections", &posting.correction)
    layout.posting_classes = array_of(layout, "posting_classes", <int32_t*>NULL)
    return 0


@cython.final
cdef class Layout:
    def __cinit__(self, dict types):
        self.types, self.names = types.copy(), []
        bind_model(self)
        bind_classes(self)
        bind_tagging(self)
        bind_examples(self)
        bind_columns(self)
        bind_space(self)
        bind_profiles(self)
        bind_features(self)
        bind_terms(self)
        if self.types:
            raise SystemError(f"the core has no place for {', '.join(self.types)}")
