from libc.math cimport copysign, fabs, sqrt
from libc.string cimport memset

from ..base.clock cimport evidence_kept
from ..base.maths cimport log_one_plus, natural_log
from ..base.memory cimport grow
from ..base.platform cimport padded, prefetch, prefetch_bytes
from ..columns.featuriser cimport FEATURISED, MISFIT, Outcome, featurise
from ..graph.trellis cimport Trellis, trellis_grow
from ..kernels.arow cimport Inputs
from ..state.model cimport DONE, LOSS_RAISED, NO_MEMORY, TRIAL, WRONG_TYPE, classes_needed, longest_shortlist
from ..state.work cimport Room, is_vector_alone, sighting_reserve, work_reserve
from ..store.example cimport Entry
from ..store.features cimport Feature
from ..store.keys cimport same_key
from ..store.rows cimport Row, row_capacity
from ..store.table cimport prefetch_slot, table_find, table_guess
from .decoding cimport find_margins, price_edges
from .sighting cimport gather_vector, standardise

cdef int PREFETCHED_ROWS = 24  # More would push each other out of the cache. The kernels prefetch the rest as they go.
cdef double CONSTANT = 0.3  # Keeps the magnitude of a few numeric features visible at unit length.


cdef bint prepare(const Model* model, Work* work, Py_ssize_t k) noexcept nogil:
    """Make room to find k classes, and also to learn, so that learning can use what a prediction found."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef Trellis grown
    cdef Py_ssize_t n_new = max(work.learning.truth.n_new, 1)
    if model.classes.n + n_new > trellis.n_paths and not model.settings.paper_classes:
        grown = trellis[0]
        while model.classes.n + n_new > grown.n_paths and trellis_grow(&grown):
            pass
        trellis = &grown
    cdef Py_ssize_t n = max(work.example.n, <Py_ssize_t>model.probes.widest)
    cdef bint has_space = model.space.n_axes > 0
    cdef Room room = Room(
        edges=trellis.n_edges, features=n + 1, classes=classes_needed(model, k), vectors=has_space,
        tags=model.tagging != NULL,
    )
    if not work_reserve(work, trellis, room, model.settings.rerank):
        return False
    if has_space and not sighting_reserve(&work.sighting, model.space.stride, model.classes.bound + n_new):
        return False
    cdef size_t vectors = padded(min(longest_shortlist(model) if model.settings.rerank else 0, room.classes)) // 16
    if not grow(<void**>&work.listing.terms.holders, &work.listing.holders_capacity, 2 * vectors * n):
        return False
    work.listing.shortlist.n = work.sighting.n_near = work.sighting.n_ranked = 0
    return True


cdef inline size_t first_bytes(const Row* row) noexcept nogil:
    """All of a sparse row, and enough of a dense one for the processor to see a stream."""
    return 1024 if row.vectors else 10 * row_capacity(row.n)


cdef void find_features(const Model* model, Work* work) noexcept nogil:
    """Each loop prefetches what the next one reads, so that the cache misses overlap."""
    cdef const Entry* entries = work.example.entries
    cdef Feature** features = work.lookup.features
    cdef Inputs* inputs = &work.decoding.inputs
    cdef Py_ssize_t i, n = work.example.n, n_unknown = 0
    cdef Feature* feature = NULL
    cdef bint is_empty = model.features.n == 0
    if not is_empty:
        for i in range(n):
            prefetch_slot(&model.features, entries[i].hash)
        for i in range(n):
            features[i] = <Feature*>table_guess(&model.features, entries[i].hash)
            prefetch(features[i])
    for i in range(n):
        if not is_empty:
            feature = features[i]
            if feature and not same_key(&feature.key, &entries[i].key):
                feature = <Feature*>table_find(&model.features, NULL, entries[i].hash)
        if feature:
            prefetch_bytes(feature.row.block, first_bytes(&feature.row) if i < PREFETCHED_ROWS else 64)
            prefetch_bytes(feature.terms[entries[i].value < 0], 128 if model.settings.rerank else 0)
        n_unknown += feature == NULL
        features[i] = feature if feature else &work.lookup.unknown
        inputs.rows[i] = &features[i].row
    work.lookup.n_unknown = n_unknown
    inputs.n = n


cdef inline double length_of(const double* values, Py_ssize_t n, double extra, double* largest) noexcept nogil:
    """The length of the values and one more, in units of the largest, so that no square overflows."""
    cdef Py_ssize_t i
    cdef double top = max(extra, 1e-300)
    for i in range(n):
        top = max(top, fabs(values[i]))
    cdef double unit = 1 / top, squares = (extra * unit) * (extra * unit)
    for i in range(n):
        squares += (values[i] * unit) * (values[i] * unit)
    largest[0] = top
    return sqrt(squares)


cdef void scale_values(const Model* model, Work* work) noexcept nogil:
    cdef const Entry* entries = work.example.entries
    cdef Feature** features = work.lookup.features
    cdef Inputs* inputs = &work.decoding.inputs
    cdef const Feature* feature
    cdef double* raw = work.lookup.unscaled_values
    cdef Py_ssize_t i, n = work.example.n
    cdef double largest, length, seen, value
    for i in range(n):
        raw[i] = entries[i].value
    if model.settings.paper_classes:
        for i in range(n):
            inputs.values[i] = raw[i]
        return
    if (model.settings.idf or model.settings.is_raw) and n:
        for i in range(n):
            feature = features[i]
            seen = feature.examples * evidence_kept(&model.clock, feature.row.epoch, feature.examples)
            value = 1 + max(0.0, natural_log((model.totals.examples + 1) / (seen + 1)))
            # The featuriser has damped its values already.
            raw[i] = raw[i] * value if model.settings.is_raw else copysign(log_one_plus(fabs(raw[i])) * value, raw[i])
        length = length_of(raw, n, 0, &largest)
        value = 1 / (largest * length) if largest * length > 1e-300 else 0
        for i in range(n):
            raw[i] *= value
    length = 1 / length_of(raw, n, CONSTANT, &largest)
    largest = 1 / largest
    raw[n] = CONSTANT
    for i in range(n + 1):
        value = raw[i] * largest * length
        inputs.values[i] = value if fabs(value) > 1e-12 else 0  # Subnormal squares would be slow.
    inputs.rows[n] = <Row*>&model.constant.row
    inputs.n = n + 1


cdef void find_edge_margins(const Model* model, Work* work) noexcept nogil:
    find_features(model, work)
    scale_values(model, work)
    find_margins(model, &work.decoding, work.room.edges)


cdef inline bint trusts_space(const Model* model) noexcept nogil:
    """Whether it has seen most of the stream, and is past the trial of the first example's numbers."""
    return model.space.examples >= TRIAL and 2 * model.space.examples > model.counters.examples


cdef Status measure(const Model* model, Work* work, Py_ssize_t k) noexcept nogil:
    """Take a sealed example, or a record, as far as the edges' costs and its direction, with room to find k classes."""
    cdef Outcome outcome
    if model.settings.is_raw:
        outcome = featurise(
            &work.featuriser, &model.columns, &model.features, model.settings.string_kind, trusts_space(model),
            &work.example,
        )
        if outcome != FEATURISED:
            return WRONG_TYPE if outcome == MISFIT else NO_MEMORY
    if not prepare(model, work, k):
        return NO_MEMORY
    work.sighting.is_present = work.featuriser.n_placed > 0
    if work.sighting.is_present:
        gather_vector(model, work)
        standardise(&model.space, &work.sighting)
    if is_vector_alone(work):  # A new class still gets a path, by these margins.
        work.lookup.n_unknown = work.decoding.inputs.n = work.decoding.n_ranked = 0
        memset(work.decoding.margins, 0, 4 * padded(work.room.edges))
        return DONE
    find_edge_margins(model, work)
    return DONE if price_edges(model, &work.decoding, model.settings.loss, &work.custom_loss) else LOSS_RAISED
