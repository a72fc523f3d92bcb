from ..kernels.arow cimport Update, update_clear, update_close, update_include
from ..base.memory cimport grow, release
from ..state.model cimport RIVALS
from ..base.platform cimport padded
from ..store.rows cimport Row, is_worth_dense, row_allocate, row_bytes, row_capacity, row_move
from ..kernels.table cimport Kernels, chosen_kernels
from ..graph.trellis cimport MAX_SLICES, Trellis, path_edges

cdef const Kernels* kernels = chosen_kernels()


cdef void choose_edges(const Model* model, Work* work, int32_t owner, int32_t path) noexcept nogil:
    """The path's edges learn to say yes. Its rivals' other edges, or in the paper's recipe all others, say no."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef Update update = work.update
    cdef const float* margins = work.margins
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
        for place in range(min(work.n_ranked, RIVALS + 1)):
            if work.ranking[place] == owner or rivals == RIVALS:
                continue
            rivals += 1
            # An edge has the same place in every path that has it.
            for i in range(path_edges(trellis, work.ranked_paths[place], other)):
                update_include(&update, other[i], -1, margins[other[i]], other[i] != own[i])
    update_close(&update)
    work.update = update


cdef bint reserve_edges(const Model* model, Work* work, double weight) noexcept nogil:
    """Plan the step and allocate the larger rows that it needs. The model stays as it is, even after a failure."""
    cdef Update* update = &work.update
    cdef Py_ssize_t i, most_hits = 1
    cdef unsigned n, n_edges = model.paths.trellis.n_edges, vectors = padded(n_edges) // 16
    cdef const Row* row
    for i in range(work.inputs.n):
        work.reservations[i].row.block = NULL
        most_hits += min(work.inputs.rows[i].n, update.n_edges)
    if model.settings.rerank:  # A rehearsal may follow, and must not need memory.
        most_hits = 1 + work.inputs.n * (RIVALS + 1) * (model.paths.trellis.n_slices + 1)
    if not grow(<void**>&update.hits, &work.hits_capacity, 2 * most_hits):
        return False
    if update.n_edges == 0:
        return True
    kernels.plan_update(update, &work.inputs, 1 / weight)
    for i in range(work.inputs.n):
        row = work.inputs.rows[i]
        n = row.n + update.n_edges - update.n_hits[i]
        if update.highest_edge < 16 * row.vectors if row.vectors else row_capacity(n) == row_capacity(row.n):
            continue
        if not row_allocate(&work.reservations[i].row, n, vectors if row.vectors or is_worth_dense(n, n_edges) else 0):
            return False
    return True


cdef void commit_edges(Model* model, Work* work) noexcept nogil:
    """By now every input must have a row of its own in the model."""
    cdef Py_ssize_t i
    cdef Row* larger
    for i in range(work.inputs.n):
        larger = &work.reservations[i].row
        if larger.block:
            if work.inputs.rows[i] != &model.constant.row:
                model.feature_bytes += row_bytes(larger) - row_bytes(work.inputs.rows[i])
            row_move(work.inputs.rows[i], larger)
    if work.update.n_edges:
        model.n_weights += kernels.apply_update(&work.update, &work.inputs)
    update_clear(&work.update)


cdef void cancel_edges(Work* work) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(work.inputs.n):
        release(work.reservations[i].row.block)
    update_clear(&work.update)


cdef void adjust_edges(Model* model, Work* work, double weight) noexcept nogil:
    """Update only the weights that exist, in place of reserving and committing. It cannot fail."""
    work.update.keeps_shape = True
    kernels.plan_update(&work.update, &work.inputs, 1 / weight)
    model.n_weights += kernels.apply_update(&work.update, &work.inputs)
    work.update.keeps_shape = False
    update_clear(&work.update)
