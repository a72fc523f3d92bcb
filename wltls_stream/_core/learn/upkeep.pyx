from libc.math cimport fabsf, sqrt
from libc.stdint cimport uint32_t, uint64_t

from ..base.clock cimport clock_advance, evidence_kept, kept_since
from ..base.maths cimport exponential, random_below
from ..state.model cimport BY_BOTH, BY_VECTOR, model_bytes, spare_budget
from ..store.columns cimport MAIN_TEXT, Column, column_at
from ..store.features cimport feature_at, feature_bytes
from ..store.prints cimport prints_bytes, prints_halve
from ..store.probes cimport drop_probe, probes_bytes
from ..store.rows cimport row_forget, row_thin
from ..store.sums cimport (
    VACANT, Posting, Term, owner_at, term_compact, term_drop, term_forget, term_postings, term_slots,
)
from ..store.table cimport table_drop
from .columns cimport drop_column
from .keeping cimport thin_kept
from .reranker cimport loosen


cdef void pass_time(Model* model, double weight) noexcept nogil:
    """Age what every example uses. The rest catches up when it is next used."""
    cdef uint32_t before = model.clock.epoch
    clock_advance(&model.clock, model.settings.forgetting * min(weight, 1.0))  # A heavy example is still one.
    if model.clock.epoch == before:
        return
    cdef double kept = kept_since(&model.clock, before)
    model.totals.examples *= kept
    catch_up(model, &model.constant)
    loosen(&model.reranker, kept)
    if model.space.n_axes:
        loosen(model.judges + <int>BY_VECTOR, kept)
        loosen(model.judges + <int>BY_BOTH, kept)


cdef void catch_up(const Model* model, Feature* feature) noexcept nogil:
    cdef double kept = evidence_kept(&model.clock, feature.row.epoch, feature.examples)
    cdef int sign
    row_forget(&feature.row, kept_since(&model.clock, feature.row.epoch))
    feature.row.epoch = model.clock.epoch
    feature.examples *= kept
    for sign in range(2):
        if feature.terms[sign]:
            term_forget(feature.terms[sign], kept)


cdef void catch_up_class(const Model* model, Class* record) noexcept nogil:
    cdef double kept = evidence_kept(&model.clock, record.epoch, record.totals.examples)
    record.epoch = model.clock.epoch
    record.totals.examples *= kept
    record.totals.total *= kept
    record.totals.squares *= kept * kept


cdef void thin_term(Term** term, float threshold) noexcept nogil:
    cdef unsigned slot
    cdef Posting* posting
    for slot in range(term_slots(term[0])):
        posting = term_postings(term[0]) + slot
        while owner_at(term[0], slot) != VACANT and posting.total + fabsf(posting.correction) <= threshold:
            term_drop(term[0], slot)
    term_compact(term)


cdef void thin_feature(Model* model, size_t number, float least_weight, float least_sum) noexcept nogil:
    """Drop a feature's small weights and sums, and the feature itself if nothing is left."""
    cdef Feature* feature = feature_at(&model.features, number)
    cdef int sign
    model.feature_bytes -= feature_bytes(feature)
    model.n_weights -= feature.row.n
    row_thin(&feature.row, least_weight)
    model.n_weights += feature.row.n
    for sign in range(2):
        if feature.terms[sign] and least_sum > 0:
            thin_term(&feature.terms[sign], least_sum)
    if feature.row.n or feature.terms[0] or feature.terms[1]:
        model.feature_bytes += feature_bytes(feature)
    else:
        table_drop(&model.features, number)


cdef void thin_column(Model* model, size_t number) noexcept nogil:
    """Records can bring new names without end, so a column that hardly ever comes goes too, with its kind and scale."""
    cdef const Column* column = column_at(&model.columns, number)
    cdef uint64_t absence = model.counters.examples - column.last_seen
    if column.length:
        return
    if model.features.n == 0 or column.standing != MAIN_TEXT and 4.0 * column.values * column.values <= absence:
        drop_column(model, number)
        model.counters.edits += 1


cdef inline bint has_droppable(const Model* model) noexcept nogil:
    return model.features.n + model.columns.table.n > model.columns.n_placed


cdef void keep_within_budget(Model* model) noexcept nogil:
    """Thin kept examples, then random features. The thresholds adapt so that a visit frees a tenth."""
    cdef size_t number, before, size, n_features
    cdef const Feature* feature
    cdef double threshold, step, window = min(model.settings.budget / 8.0, 262144.0)
    while prints_bytes(model.prints.size) > spare_budget(model):
        prints_halve(&model.prints)
    while probes_bytes(&model.probes) > spare_budget(model):
        drop_probe(&model.probes, random_below(&model.counters.random_state, model.probes.n))
    thin_kept(model)
    while has_droppable(model) and model_bytes(model) > model.settings.budget:
        n_features = model.features.n
        number = random_below(&model.counters.random_state, n_features + model.columns.table.n)
        if number >= n_features:
            thin_column(model, number - n_features)
            continue
        feature = feature_at(&model.features, number)
        size = feature_bytes(feature)
        before = model.feature_bytes
        # A weight matters by its size and by how often its feature comes. What has not come for long matters less.
        threshold = exponential(model.totals.eviction_level)
        threshold *= sqrt(1 + (model.counters.examples - feature.last_seen) / <double>n_features)
        thin_feature(model, number, min(threshold / sqrt(feature.examples + 1e-9), 1e38), min(0.06 * threshold, 1e38))
        model.counters.edits += 1
        model.counters.evictions += n_features - model.features.n
        step = (0.1 * size - (<double>before - model.feature_bytes)) / window
        model.totals.eviction_level = max(-20.0, min(model.totals.eviction_level + max(-1.0, min(step, 1.0)), 80.0))
    model.version += 1


cdef void prune_weights(Model* model, float threshold) noexcept nogil:
    cdef size_t left
    for left in range(model.features.n, 0, -1):
        thin_feature(model, left - 1, threshold, 0)
    model.counters.edits += 1
    model.version += 1
