# The working memory of margins and of one AROW update. The kernels are arow.pxi.

from libc.math cimport fabsf
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memset

from ..store.rows cimport Row


cdef struct Inputs:  # A scaled example, with the constant feature last.
    Row** rows
    float* values
    Py_ssize_t n
    const Row** dense_rows  # `compute_margins` lists these, and `plan_update` prefetches by them.
    float* dense_values

cdef struct Update:
    int32_t* edges  # The edges that learn, each once.
    float* shortfalls  # For each of them, y - f.
    double* unknown  # For each of them, the part of the margin's variance that new weights would bring.
    Py_ssize_t n_edges
    int32_t* vectors  # The first edge of each vector that holds one of them.
    Py_ssize_t n_vectors
    int32_t highest_edge

    uint8_t* is_vector_listed  # For each vector of edges. Between updates, all are 0.

    float* pulls  # For each edge of the trellis that learns, the size of its shortfall.

    # For each edge of the trellis. Between updates, all are 0.
    uint8_t* is_learning
    float* steps  # AROW's alpha, times y.
    float* rates  # AROW's beta.
    float* spreads  # The dense rows' part of the margin's variance.
    double* known  # What the sparse rows' present weights change in that variance.
    int32_t* last_holder  # The last sparse row that had a weight on the edge, counting from 1.

    uint16_t* hits  # Row after row, the places in sparse rows of the weights that learn.

    # For each row.
    float* least_pulls  # A sparse row gets a new weight only where the edge pulls this hard. The caller gives them.
    int32_t* n_hits
    int32_t* n_new


cdef inline void update_include(Update* update, int32_t edge, float label, float margin, bint allowed) noexcept nogil:
    """Let an edge learn, unless its margin is already beyond 1 on the label's side. It has no branch to mispredict."""
    cdef bint learns = allowed & (label * margin < 1) & (update.is_learning[edge] == 0)
    update.edges[update.n_edges] = edge
    update.shortfalls[update.n_edges] = label - margin
    update.n_edges += learns
    update.is_learning[edge] |= learns


cdef inline void update_close(Update* update) noexcept nogil:
    """Call this once all the edges are included."""
    cdef Py_ssize_t i, n = 0
    cdef int32_t first, highest = 0
    for i in range(update.n_edges):
        first = update.edges[i] & ~15
        highest = max(highest, update.edges[i])
        update.pulls[update.edges[i]] = fabsf(update.shortfalls[i])
        update.vectors[n] = first
        n += update.is_vector_listed[first >> 4] == 0
        update.is_vector_listed[first >> 4] = True
    update.n_vectors = n
    update.highest_edge = highest


cdef inline void update_clear(Update* update) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t edge
    cdef Update own = update[0]
    for i in range(own.n_vectors):
        own.is_vector_listed[own.vectors[i] >> 4] = False
        memset(own.spreads + own.vectors[i], 0, 64)
    for i in range(own.n_edges):
        edge = own.edges[i]
        own.is_learning[edge] = False
        own.steps[edge] = own.rates[edge] = 0
        own.known[edge] = 0
        own.last_holder[edge] = 0
    update.n_edges = update.n_vectors = 0
