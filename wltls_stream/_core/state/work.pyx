from libc.stdint cimport uint8_t
from libc.string cimport memset

from ..store.example cimport example_free
from ..kernels.joint cimport BALLOT, RARE_TERM
from ..base.memory cimport allocate_zeroed, release
from ..base.platform cimport line_aligned, padded
from ..kernels.rerank cimport MAX_JOINT
from ..kernels.search cimport Candidates, batch_limit
from ..graph.trellis cimport path_bound


cdef struct Cursor:
    size_t at


cdef inline void* take(Cursor* cursor, size_t n, size_t item_size) noexcept nogil:
    """Every array starts on a cache line, and has a vector of slack for the kernels to run into."""
    cdef void* start = <void*>cursor.at
    cursor.at = <size_t>line_aligned(<void*>(cursor.at + (n + 16) * item_size))
    return start


cdef inline Candidates take_candidates(Cursor* cursor, size_t n) noexcept nogil:
    cdef int32_t* costs = <int32_t*>take(cursor, 2 * padded(n) + 16, 4)
    return Candidates(costs=costs, ranks=costs + padded(n) + 16, n=0)


cdef void lay_out_search(Search* search, Cursor* cursor, const Trellis* trellis, Py_ssize_t k) noexcept nogil:
    cdef int depth
    cdef Py_ssize_t batch = batch_limit(k) + 16, children = batch * trellis.width
    for depth in range(trellis.n_slices):
        search.exit_costs[depth] = <float*>take(cursor, trellis.width, 4)
        search.onward_costs[depth] = <float*>take(cursor, trellis.width, 4)
    search.batch = take_candidates(cursor, batch)
    for depth in range(trellis.n_slices - 1):
        search.frontiers[depth] = take_candidates(cursor, min(children, trellis.slices[depth].prefixes))
    search.found = take_candidates(cursor, min(k + children, path_bound(trellis)))
    search.spare = take_candidates(cursor, min(k + children, path_bound(trellis)))


cdef void lay_out(Work* work, Cursor* cursor, const Trellis* trellis, size_t n, size_t k, bint reranks) noexcept nogil:
    cdef size_t edges = padded(trellis.n_edges)
    cdef int feature
    work.margins = <float*>take(cursor, edges, 4)
    work.costs = <float*>take(cursor, edges, 4)
    work.assignment_costs = <float*>take(cursor, edges, 4)
    work.update.edges = <int32_t*>take(cursor, edges, 4)
    work.update.shortfalls = <float*>take(cursor, edges, 4)
    work.update.vectors = <int32_t*>take(cursor, edges // 16, 4)
    work.update.is_learning = <uint8_t*>take(cursor, edges, 1)
    work.update.steps = <float*>take(cursor, edges, 4)
    work.update.rates = <float*>take(cursor, edges, 4)
    work.update.spreads = <float*>take(cursor, edges, 4)
    work.update.known = <double*>take(cursor, edges, 8)
    work.update.last_holder = <int32_t*>take(cursor, edges, 4)

    work.features = <Feature**>take(cursor, n, sizeof(Feature*))
    work.inputs.rows = <Row**>take(cursor, n, sizeof(Row*))
    work.raw_values = <double*>take(cursor, n, 8)
    work.inputs.values = <float*>take(cursor, n, 4)
    work.inputs.dense_rows = <const Row**>take(cursor, n, sizeof(Row*))
    work.inputs.dense_values = <float*>take(cursor, n, 4)
    work.update.n_hits = <int32_t*>take(cursor, n, 4)
    work.reservations = <Reservation*>take(cursor, n, sizeof(Reservation))

    work.ranking = <int32_t*>take(cursor, k, 4)
    work.ranked_paths = <int32_t*>take(cursor, k, 4)
    work.answers = <int32_t*>take(cursor, k, 4)
    work.probabilities = <double*>take(cursor, k, 8)
    work.shortlist.classes = <int32_t*>take(cursor, k, 4)
    work.shortlist.odds = <float*>take(cursor, k, 4)
    for feature in range(MAX_JOINT):
        work.shortlist.joint[feature] = <float*>take(cursor, k, 4)
    lay_out_search(&work.search, cursor, trellis, k)
    cdef size_t votes = min(<size_t>BALLOT, RARE_TERM * n)
    if reranks:
        work.terms.terms = <Term**>take(cursor, n, sizeof(Term*))
        work.terms.sizes = <float*>take(cursor, n, 4)
        work.terms.kept = <float*>take(cursor, n, 4)
        work.ballot.classes = <int32_t*>take(cursor, BALLOT, 4)
        work.ballot.votes = <float*>take(cursor, BALLOT, 4)
        work.ballot.used = <int32_t*>take(cursor, votes, 4)
        work.ballot.nominees = take_candidates(cursor, votes)
        work.ballot.spare = take_candidates(cursor, votes)


cdef bint work_reserve(Work* work, const Trellis* trellis, Py_ssize_t n, Py_ssize_t k, bint reranks) noexcept nogil:
    """Make room for that trellis, n features and k classes. If it has to allocate, results are lost."""
    if trellis.n_edges <= work.edge_room and n <= work.feature_room and k <= work.class_room:
        return True
    n = max(work.feature_room, n + n // 2)
    k = max(work.class_room, padded(k))
    cdef Cursor cursor = Cursor(at=0)
    lay_out(work, &cursor, trellis, n, k, reranks)
    release(work.block)
    work.edge_room = 0
    work.block_size = cursor.at + 64
    work.block = allocate_zeroed(work.block_size)
    if work.block == NULL:
        return False
    cursor.at = <size_t>line_aligned(work.block)
    lay_out(work, &cursor, trellis, n, k, reranks)
    work.edge_room = trellis.n_edges
    work.feature_room = n
    work.class_room = k
    return True


cdef void work_free(Work* work) noexcept nogil:
    example_free(&work.example)
    release(work.block)
    release(work.update.hits)
    release(work.terms.holders)
    memset(work, 0, sizeof(Work))
