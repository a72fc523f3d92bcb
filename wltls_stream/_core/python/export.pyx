"""The model as flat arrays, with no spare capacity, padding or cache. restore.pyx reads them back."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from ..store.classes cimport Class
from .columns cimport *
from .engine cimport Engine
from ..store.features cimport Feature, feature_at
from ..store.keys cimport key_bytes, key_kind, key_length
from .lock cimport AT_LENGTH, READING, Hold, acquire, unlock
from ..state.model cimport Model
from ..store.rows cimport row_copy_out
from ..store.sums cimport VACANT, Posting, Term, is_dense, owner_at, term_find, term_slots


cdef struct Sink:  # With no data it only counts.
    char* data
    size_t used


cdef inline void* claim(Sink* sink, size_t size) noexcept nogil:
    sink.used += size
    return sink.data + sink.used - size if sink.data else NULL


cdef inline void put(Sink* sink, const void* source, size_t size) noexcept nogil:
    cdef void* target = claim(sink, size)
    if target:
        memcpy(target, source, size)


cdef int compare_numbers(const void* a, const void* b) noexcept nogil:
    return (<const int32_t*>a)[0] - (<const int32_t*>b)[0]


cdef void write_term(Sink* sinks, const Term* term) noexcept nogil:
    """The classes go in order, because their places in a hashed term depend on its history."""
    cdef uint32_t slot, written = 0, n = term.n if term else 0
    put(&sinks[TERM_SIZES], &n, 4)
    if n == 0:
        return
    cdef uint32_t dense_slots = term_slots(term) if is_dense(term) else 0
    put(&sinks[TERM_DENSE_SLOTS], &dense_slots, 4)
    put(&sinks[TERM_TOTALS], &term.totals, sizeof(term.totals))
    put(&sinks[TERM_BONUSES], &term.bonus, sizeof(term.bonus))
    cdef int32_t* owners = <int32_t*>claim(&sinks[POSTING_CLASSES], 4 * <size_t>n)
    cdef Posting* postings = <Posting*>claim(&sinks[POSTING_VALUES], 8 * <size_t>n)
    if owners == NULL:
        return
    for slot in range(term_slots(term)):
        if owner_at(term, slot) != VACANT:
            owners[written] = owner_at(term, slot)
            written += 1
    if not dense_slots:
        qsort(owners, n, 4, compare_numbers)
    for slot in range(n):
        postings[slot] = term_find(term, owners[slot])[0]


cdef void write_row(Sink* sinks, const Feature* feature) noexcept nogil:
    put(&sinks[FEATURE_EPOCHS], &feature.row.epoch, 4)
    put(&sinks[ROW_SIZES], &feature.row.n, 2)
    put(&sinks[ROW_VECTORS], &feature.row.vectors, 2)
    cdef uint16_t* edges = <uint16_t*>claim(&sinks[WEIGHT_EDGES], 2 * feature.row.n)
    cdef float* means = <float*>claim(&sinks[WEIGHT_MEANS], 4 * feature.row.n)
    cdef float* variances = <float*>claim(&sinks[WEIGHT_VARIANCES], 4 * feature.row.n)
    if edges:
        row_copy_out(&feature.row, edges, means, variances)


cdef void write_feature(Sink* sinks, const Feature* feature) noexcept nogil:
    cdef uint8_t kind = key_kind(&feature.key)
    cdef uint32_t length = key_length(&feature.key)
    put(&sinks[KEY_KINDS], &kind, 1)
    put(&sinks[KEY_LENGTHS], &length, 4)
    put(&sinks[KEY_BYTES], key_bytes(&feature.key), length)
    put(&sinks[FEATURE_EXAMPLES], &feature.examples, 8)
    put(&sinks[FEATURE_LAST_SEEN], &feature.last_seen, 8)
    write_row(sinks, feature)
    write_term(sinks, feature.terms[0])
    write_term(sinks, feature.terms[1])


cdef void write_model(Sink* sinks, const Model* model) noexcept nogil:
    cdef uint64_t[4] shape = [model.paths.trellis.n_slices, model.classes.bound, model.features.n, model.clock.epoch]
    cdef const Class* record
    cdef size_t i
    put(&sinks[COUNTERS], shape, sizeof(shape))
    put(&sinks[COUNTERS], &model.counters, sizeof(model.counters))
    put(&sinks[TOTALS], &model.clock.phase, 8)
    put(&sinks[TOTALS], &model.totals, sizeof(model.totals))
    put(&sinks[RERANKER], &model.reranker, sizeof(model.reranker))
    for i in range(<size_t>model.classes.bound):
        record = &model.classes.records[i]
        put(&sinks[CLASS_PATHS], &record.path, 4)
        put(&sinks[CLASS_TOTALS], &record.totals, sizeof(record.totals))
        put(&sinks[CLASS_LAST_SEEN], &record.last_seen, 8)
        put(&sinks[CLASS_EPOCHS], &record.epoch, 4)
    write_row(sinks, &model.constant)
    for i in range(model.features.n):
        write_feature(sinks, feature_at(&model.features, i))


def export(Engine engine):
    """Return the settings, the label of each class number, and the columns' bytes, all of one moment."""
    cdef Sink sinks[N_COLUMNS]
    cdef Hold hold
    cdef int i
    memset(sinks, 0, sizeof(sinks))
    acquire(&engine.lock, &hold, READING | AT_LENGTH)
    try:
        with nogil:
            write_model(sinks, &engine.model)
        columns = [PyBytes_FromStringAndSize(NULL, sinks[i].used) for i in range(N_COLUMNS)]
        for i in range(N_COLUMNS):
            sinks[i] = Sink(data=PyBytes_AS_STRING(columns[i]), used=0)
        with nogil:
            write_model(sinks, &engine.model)
        return engine.settings.copy(), engine.labels.objects[:engine.model.classes.bound], columns
    finally:
        unlock(&engine.lock, &hold)
