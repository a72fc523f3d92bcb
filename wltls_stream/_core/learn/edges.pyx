from ..base.memory cimport grow, release
from ..base.platform cimport padded
from ..graph.trellis cimport MAX_SLICES, Trellis, path_edges
from ..kernels.arow cimport update_clear, update_close, update_include
from ..kernels.table cimport Kernels, chosen_kernels
from ..state.model cimport RIVALS
from ..store.rows cimport Row, is_worth_dense, row_allocate, row_bytes, row_capacity, row_move

cdef const Kernels* kernels = chosen_kernels()


cdef void choose_edges(const Model* model, Update* chosen, const Decoding* decoding, int32_t path) noexcept nogil:
    """The path's edges learn to say yes. Its rivals' other edges, or in the paper's recipe all others, say no."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef Update update = chosen[0]
    cdef const float* margins = decoding.margins
    cdef int32_t own[MAX_SLICES + 1]
    cdef int32_t other[MAX_SLICES + 1]
    cdef int i, edge, rivals = 0, n_own = path_edges(trellis, path, own)
    cdef Py_ssize_t place
    for i in range(n_own):
        update_include(&update, own[i], 1, margins[own[i]], True)
    for i in range(n_own, trellis.n_slices + 1):
        own[i] = -1
    if model.settings.paper_classes:
        i = 0
        for edge in range(trellis.n_edges):  # A path's edges rise.
            update_include(&update, edge, -1, margins[edge], i == n_own or edge != own[i])
            i += i < n_own and edge == own[i]
    else:
        for place in range(min(decoding.n_ranked, RIVALS + 1)):
            if decoding.paths[place] == path or rivals == RIVALS:
                continue
            rivals += 1
            # An edge has the same place in every path that has it.
            for i in range(path_edges(trellis, decoding.paths[place], other)):
                update_include(&update, other[i], -1, margins[other[i]], other[i] != own[i])
    update_close(&update)
    chosen[0] = update


cdef bint reserve_edges(const Model* model, Learning* learning, const Inputs* inputs, double weight) noexcept nogil:
    """Plan the step and allocate the larger rows that it needs. The model stays as it is, even after a failure."""
    cdef Update* update = &learning.update
    cdef Py_ssize_t i, most_hits = 1
    cdef unsigned n, n_edges = model.paths.trellis.n_edges, vectors = padded(n_edges) // 16
    cdef const Row* row
    cdef bint is_dense
    for i in range(inputs.n):
        learning.reservations[i].row.block = NULL
        most_hits += min(inputs.rows[i].n, update.n_edges)
    if model.settings.rerank:  # A rehearsal may follow, and must not need memory.
        most_hits = 1 + inputs.n * (RIVALS + 1) * (model.paths.trellis.n_slices + 1)
    if not grow(<void**>&update.hits, &learning.hits_capacity, 2 * most_hits):
        return False
    if update.n_edges == 0:
        return True
    kernels.plan_update(update, inputs, 1 / weight)
    for i in range(inputs.n):
        row = inputs.rows[i]
        n = row.n + update.n_edges - update.n_hits[i]
        if update.highest_edge < 16 * row.vectors if row.vectors else row_capacity(n) == row_capacity(row.n):
            continue
        is_dense = row.vectors or is_worth_dense(n, n_edges)
        if not row_allocate(&learning.reservations[i].row, n, vectors if is_dense else 0):
            return False
    return True


cdef void commit_edges(Model* model, Learning* learning, const Inputs* inputs) noexcept nogil:
    """By now every input must have a row of its own in the model."""
    cdef Py_ssize_t i
    cdef Row* larger
    for i in range(inputs.n):
        larger = &learning.reservations[i].row
        if larger.block:
            if inputs.rows[i] != &model.constant.row:
                model.feature_bytes += row_bytes(larger) - row_bytes(inputs.rows[i])
            row_move(inputs.rows[i], larger)
    if learning.update.n_edges:
        model.n_weights += kernels.apply_update(&learning.update, inputs)
    update_clear(&learning.update)


cdef void cancel_edges(Learning* learning, const Inputs* inputs) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(inputs.n):
        release(learning.reservations[i].row.block)
    update_clear(&learning.update)


cdef void adjust_edges(Model* model, Update* update, const Inputs* inputs, double weight) noexcept nogil:
    """Update only the weights that exist, in place of reserving and committing. It cannot fail."""
    update.keeps_shape = True
    kernels.plan_update(update, inputs, 1 / weight)
    model.n_weights += kernels.apply_update(update, inputs)
    update.keeps_shape = False
    update_clear(update)
