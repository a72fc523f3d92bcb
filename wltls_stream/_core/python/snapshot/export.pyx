"""The model as flat arrays, with no spare capacity, padding or cache."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from ...state.model cimport Model
from ...store.columns cimport Column, column_at
from ...store.features cimport Feature, feature_at
from ...store.keys cimport Key, key_bytes, key_kind, key_length
from ...store.prints cimport BUCKET, Prints, print_entries
from ...store.rows cimport Row, row_copy_out
from ...store.space cimport (
    KEPT_RIVALS, LINKS, Profile, Space, axes_of, bias_of, bytes_of, kept_at, links_of, mean_of, profile_of, weights_of,
)
from ...store.sums cimport VACANT, Term, is_dense, owner_at, term_find, term_slots
from ..engine cimport Engine
from ..lock cimport AT_LENGTH, READING
from .layout cimport Keys, Layout, claim, put, put_members


cdef int compare_numbers(const void* a, const void* b) noexcept nogil:
    return (<const int32_t*>a)[0] - (<const int32_t*>b)[0]


cdef void write_term(Layout layout, const Term* term) noexcept nogil:
    """The classes go in order, because their places in a hashed term depend on its history."""
    cdef uint32_t slot, written = 0, n = term.n if term else 0
    cdef int i
    put(layout.term_sizes, &n, 4)
    if n == 0:
        return
    cdef uint32_t dense_slots = term_slots(term) if is_dense(term) else 0
    put(layout.term_dense_slots, &dense_slots, 4)
    put_members(&layout.term, term)
    cdef int32_t* owners = <int32_t*>claim(layout.posting_classes, 4 * <size_t>n)
    if owners == NULL:
        for i in range(layout.posting.n):
            claim(layout.posting.members[i].array, n * layout.posting.members[i].size)
        return
    for slot in range(term_slots(term)):
        if owner_at(term, slot) != VACANT:
            owners[written] = owner_at(term, slot)
            written += 1
    if not dense_slots:
        qsort(owners, n, 4, compare_numbers)
    for slot in range(n):
        put_members(&layout.posting, term_find(term, owners[slot]))


cdef void write_row(Layout layout, const Row* row) noexcept nogil:
    put_members(&layout.row, row)
    cdef uint16_t* edges = <uint16_t*>claim(layout.weight_edges, 2 * row.n)
    cdef float* means = <float*>claim(layout.weight_means, 4 * row.n)
    cdef float* variances = <float*>claim(layout.weight_variances, 4 * row.n)
    if edges:
        row_copy_out(row, edges, means, variances)


cdef void write_key(const Keys* keys, const Key* key) noexcept nogil:
    cdef uint8_t kind = key_kind(key)
    cdef uint32_t length = key_length(key)
    put(keys.kinds, &kind, 1)
    put(keys.lengths, &length, 4)
    put(keys.data, key_bytes(key), length)


cdef void write_prints(Layout layout, const Prints* prints) noexcept nogil:
    cdef size_t gap = BUCKET * prints.unsplit
    cdef uint64_t* entries = <uint64_t*>claim(layout.prints, 8 * prints.size)
    if entries:
        memcpy(entries, print_entries(prints), 8 * prints.size)
        memset(entries + gap, 0, 8 * gap)


cdef void write_space(Layout layout, const Model* model) noexcept nogil:
    cdef const Space* space = &model.space
    cdef const Profile* profile
    cdef int32_t owner
    cdef size_t i
    put_members(&layout.space, space)
    for i in range(2):
        put_members(&layout.judge, model.judges + i)
    for i in range(space.n_axes):
        put_members(&layout.axis, axes_of(space) + i)
    for owner in range(space.n_rows):
        profile = profile_of(space, owner)
        put_members(&layout.profile, profile)
        put(layout.profile_weights, weights_of(space, owner), 2 * space.n_axes)
        put(layout.profile_biases, bias_of(space, owner), 4)
        put(layout.profile_means, mean_of(space, owner), 4 * space.n_axes)
        put(layout.profile_links, links_of(space, owner), 4 * LINKS)
        for i in range(profile.n_kept):
            put_members(&layout.kept, kept_at(space, profile, i))
            put(layout.kept_bytes, bytes_of(kept_at(space, profile, i)), space.n_axes)
            put(layout.kept_rivals, profile.rivals + KEPT_RIVALS * i, 4 * KEPT_RIVALS)


cdef void write_model(Layout layout, const Model* model) noexcept nogil:
    cdef const Feature* feature
    cdef const Column* column
    cdef size_t i, j
    put(layout.slices, &model.paths.trellis.n_slices, 4)
    put_members(&layout.model, model)
    for i in range(<size_t>model.classes.bound):
        put_members(&layout.record, &model.classes.records[i])
    if model.tagging:
        put_members(&layout.tagging, model.tagging)
        for i in range(3):
            put_members(&layout.tag_judge, &model.tagging.judges[i])
        for i in range(<size_t>model.classes.bound):
            put_members(&layout.bias, model.tagging.biases + i)
    if model.prints.size:
        write_prints(layout, &model.prints)
    for i in range(model.probes.n):
        put_members(&layout.probe, &model.probes.records[i])
        for j in range(model.probes.records[i].n):
            put_members(&layout.trace, &model.probes.records[i].traces[j])
    for i in range(model.columns.table.n):
        column = column_at(&model.columns, i)
        write_key(&layout.column_keys, &column.key)
        put_members(&layout.column, column)
        if column.n_sampled:
            put(layout.column_samples, column.sample, 8 * column.n_sampled)
    if model.space.n_axes:
        write_space(layout, model)
    write_row(layout, &model.constant.row)
    for i in range(model.features.n):
        feature = feature_at(&model.features, i)
        write_key(&layout.feature_keys, &feature.key)
        put_members(&layout.feature, feature)
        write_row(layout, &feature.row)
        write_term(layout, feature.terms[0])
        write_term(layout, feature.terms[1])


def export(Engine engine, dict types):
    """Return the settings, the label of each class number, and each array's bytes, all of one moment."""
    cdef Layout layout = Layout(types)
    cdef dict arrays = {}
    cdef int i
    with engine.lock.turn(READING | AT_LENGTH):
        with nogil:
            write_model(layout, &engine.model)  # This only measures.
        for i, name in enumerate(layout.names):
            arrays[name] = PyBytes_FromStringAndSize(NULL, layout.arrays[i].at)
            layout.arrays[i].data, layout.arrays[i].at = PyBytes_AS_STRING(arrays[name]), 0
        with nogil:
            write_model(layout, &engine.model)
        return engine.settings.copy(), engine.labels.objects[:engine.model.classes.bound], arrays
