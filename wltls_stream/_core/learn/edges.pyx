from libc.math cimport INFINITY, fabsf, sqrtf
from libc.string cimport memset

from ..base.memory cimport grow, release
from ..base.platform cimport padded
from ..graph.trellis cimport MAX_SLICES, Trellis, first_size_edges, is_first_size, path_edges
from ..kernels.arow cimport update_clear, update_close, update_include
from ..kernels.table cimport Kernels, chosen_kernels
from ..predict.shortlist cimport certain_places
from ..state.model cimport RIVALS, shortlist_length
from ..state.work cimport Truth
from ..store.rows cimport Row, is_worth_dense, row_allocate, row_bytes, row_capacity, row_move
from .truth cimport is_given

cdef const Kernels* kernels = chosen_kernels()
# The least pull that gives a weight to a feature of typical size that has come once before.
cdef float FAINT = 1.2
cdef float FAINT_ALONE = 0.4  # Where the trellis alone must find the class.


cdef void choose_edges(const Model* model, Update* chosen, const Decoding* decoding, int32_t path) noexcept nogil:
    """The path's edges learn to say yes. Its rivals' other edges, or in the paper's recipe all others, say no."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef Update update = chosen[0]
    cdef const float* margins = decoding.margins
    cdef int32_t own[MAX_SLICES + 1]
    cdef int32_t other[MAX_SLICES + 1]
    cdef int32_t four[4]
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
            if is_first_size(trellis):
                first_size_edges(decoding.paths[place], four)
                for i in range(4):
                    update_include(&update, four[i], -1, margins[four[i]], four[i] != own[i])
                continue
            for i in range(path_edges(trellis, decoding.paths[place], other)):
                update_include(&update, other[i], -1, margins[other[i]], other[i] != own[i])
    update_close(&update)
    chosen[0] = update


cdef void choose_tag_edges(const Model* model, Learning* learning, const Decoding* decoding) noexcept nogil:
    """The same for all of an example's tags at once, so that none is another's rival."""
    cdef const Trellis* trellis = &model.paths.trellis
    cdef const Truth* truth = &learning.truth
    cdef Update update = learning.update
    cdef const float* margins = decoding.margins
    cdef int32_t edges[MAX_SLICES + 1]
    cdef int i, edge
    cdef Py_ssize_t place, rivals = 0 if model.settings.paper_classes else RIVALS + truth.n
    for place in range(truth.n):
        for i in range(path_edges(trellis, model.classes.records[truth.tags[place].owner].path, edges)):
            update_include(&update, edges[i], 1, margins[edges[i]], True)
            truth.is_on_path[edges[i]] = True
    for edge in range(trellis.n_edges if model.settings.paper_classes else 0):
        update_include(&update, edge, -1, margins[edge], not truth.is_on_path[edge])
    for place in range(min(decoding.n_ranked, shortlist_length(model))):
        if rivals and not is_given(model, truth, decoding.classes[place]):
            rivals -= 1
            for i in range(path_edges(trellis, decoding.paths[place], edges)):
                update_include(&update, edges[i], -1, margins[edges[i]], not truth.is_on_path[edges[i]])
    memset(truth.is_on_path, 0, trellis.n_edges)
    update_close(&update)
    learning.update = update


cdef float typical_size(const Inputs* inputs, Py_ssize_t n) noexcept nogil:
    """What unit length gives each of the n values, unless a few of them or the constant take nearly all of it."""
    cdef float even = 1 / sqrtf(inputs.n), small = even / 4, size, total = 0
    cdef Py_ssize_t i, n_small = 0
    for i in range(n):
        size = fabsf(inputs.values[i])
        n_small += size < small
        total += size if size < small else 0
    return total / n_small if n and 2 * n_small >= n else even


cdef void ration_weights(const Model* model, Work* work) noexcept nogil:
    """Most weights would be too small, or their features too rare, ever to change an answer. Those are not made."""
    cdef const Inputs* inputs = &work.decoding.inputs
    cdef float* least_pulls = work.learning.update.least_pulls
    # A feature's first sight needs no weight if its sums can put its class on the shortlist.
    cdef bint is_nominating = shortlist_length(model) - certain_places(model) >= 4
    cdef float faint = (FAINT if is_nominating else FAINT_ALONE) * typical_size(inputs, work.example.n), seen, reach
    cdef double unit = 1 / max(model.totals.mean_weight, 1e-12)
    cdef Py_ssize_t i
    for i in range(inputs.n):
        least_pulls[i] = 0
    for i in range(0 if model.settings.paper_classes else work.example.n):
        if not (inputs.rows[i].vectors or is_worth_dense(inputs.rows[i].n, model.paths.trellis.n_edges)):
            seen = min(work.lookup.features[i].examples * unit, 1e9) + (not is_nominating)
            reach = fabsf(inputs.values[i]) * (sqrtf(sqrtf(seen)) + seen / 256)
            least_pulls[i] = faint / reach if reach > 1e-9 else INFINITY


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
        most_hits = max(most_hits, 1 + inputs.n * (RIVALS + 1) * (model.paths.trellis.n_slices + 1))
    if not grow(<void**>&update.hits, &learning.hits_capacity, 2 * most_hits):
        return False
    if update.n_edges == 0:
        return True
    kernels.plan_update(update, inputs, 1 / weight)
    for i in range(inputs.n):
        row = inputs.rows[i]
        n = row.n + update.n_new[i]
        # A dense row takes every step, so only one that was planned so may become dense.
        is_dense = row.vectors or update.least_pulls[i] == 0 and is_worth_dense(n, n_edges)
        if update.highest_edge < 16 * row.vectors if is_dense else row_capacity(n) == row_capacity(row.n):
            continue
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
    cdef Py_ssize_t i
    for i in range(inputs.n):
        update.least_pulls[i] = INFINITY
    kernels.plan_update(update, inputs, 1 / weight)
    model.n_weights += kernels.apply_update(update, inputs)
    update_clear(update)
