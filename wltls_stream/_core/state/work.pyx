from libc.stdint cimport int16_t, int64_t
from libc.string cimport memset

from ..base.arena cimport Arena, take, take_loose
from ..base.memory cimport allocate_zeroed, grow, release
from ..base.platform cimport line_aligned, padded
from ..columns.featuriser cimport featuriser_free
from ..graph.trellis cimport path_bound
from ..kernels.nominees cimport BALLOT, RARE_AMONG_TAGS, RARE_TERM
from ..kernels.search cimport batch_limit
from ..kernels.softmax cimport MAX_JOINT
from ..store.example cimport example_free
from ..store.probes cimport WIDEST_PROBE
from ..store.space cimport KEPT_RIVALS
from .model cimport RIVALS


cdef inline Candidates take_candidates(Arena* arena, size_t n) noexcept nogil:
    cdef int32_t* costs = <int32_t*>take_loose(arena, n, 4)
    return Candidates(costs=costs, ranks=<int32_t*>take_loose(arena, n, 4), n=0)


cdef void lay_out_sorter(Sorter* sorter, Arena* arena, size_t n) noexcept nogil:
    sorter.ordered = take_candidates(arena, n)
    sorter.packed = <int64_t*>take(arena, n, 8)
    sorter.tied_ranks = <int32_t*>take_loose(arena, n, 4)


cdef void lay_out_search(Search* search, Arena* arena, const Trellis* trellis, Py_ssize_t k) noexcept nogil:
    cdef int depth
    cdef Py_ssize_t batch = batch_limit(k) + 16, children = batch * trellis.width
    for depth in range(trellis.n_slices):
        search.exit_costs[depth] = <float*>take(arena, padded(trellis.width), 4)
        search.onward_costs[depth] = <float*>take(arena, padded(trellis.width), 4)
    search.batch = take_candidates(arena, batch)
    for depth in range(trellis.n_slices - 1):
        search.frontiers[depth] = take_candidates(arena, min(children, trellis.slices[depth].prefixes))
    search.found = take_candidates(arena, min(k + children, path_bound(trellis)))
    lay_out_sorter(&search.sorter, arena, min(k + children, path_bound(trellis)))


cdef void lay_out_decoding(Decoding* decoding, Arena* arena, const Trellis* trellis, size_t n, size_t k) noexcept nogil:
    decoding.inputs.rows = <Row**>take(arena, n, sizeof(Row*))
    decoding.inputs.values = <float*>take(arena, n, 4)
    decoding.inputs.dense_rows = <const Row**>take_loose(arena, n, sizeof(Row*))
    decoding.inputs.dense_values = <float*>take_loose(arena, n, 4)
    decoding.margins = <float*>take(arena, padded(trellis.n_edges), 4)
    decoding.costs = <float*>take_loose(arena, padded(trellis.n_edges), 4)
    decoding.classes = <int32_t*>take(arena, k, 4)
    decoding.paths = <int32_t*>take(arena, k, 4)
    lay_out_search(&decoding.search, arena, trellis, k)


cdef void lay_out_shortlist(Shortlist* shortlist, Arena* arena, size_t k) noexcept nogil:
    cdef int feature
    shortlist.classes = <int32_t*>take(arena, k, 4)
    shortlist.examples = <float*>take(arena, k, 4)
    shortlist.totals = <float*>take(arena, k, 4)
    shortlist.squares = <float*>take(arena, k, 4)
    shortlist.priors = <float*>take(arena, k, 4)
    shortlist.held = <float*>take(arena, k, 4)
    shortlist.odds = <float*>take(arena, k, 4)
    shortlist.unchosen_odds = <float*>take(arena, k, 4)
    for feature in range(MAX_JOINT):
        shortlist.joint[feature] = <float*>take(arena, k, 4)


cdef void lay_out_terms(Listing* listing, Arena* arena, size_t n, unsigned rare) noexcept nogil:
    cdef size_t votes = min(<size_t>BALLOT, rare * n)
    listing.ballot.rare = rare
    listing.terms.terms = <Term**>take(arena, n, sizeof(Term*))
    listing.terms.learned = <Posting**>take(arena, n, sizeof(Posting*))
    listing.terms.sizes = <float*>take(arena, n, 4)
    listing.terms.kept = <float*>take(arena, n, 4)
    listing.ballot.classes = <int32_t*>take(arena, BALLOT, 4)
    listing.ballot.votes = <float*>take(arena, BALLOT, 4)
    listing.ballot.used = <int32_t*>take(arena, votes, 4)
    listing.ballot.nominees = take_candidates(arena, votes)
    lay_out_sorter(&listing.ballot.sorter, arena, votes)


cdef void lay_out_answers(Answers* answers, Arena* arena, size_t k) noexcept nogil:
    answers.places = take_candidates(arena, k)
    lay_out_sorter(&answers.sorter, arena, k)
    answers.classes = <int32_t*>take(arena, k, 4)
    answers.probabilities = <double*>take(arena, k, 8)


cdef void lay_out_update(Update* update, Arena* arena, size_t edges, size_t n) noexcept nogil:
    """The lists that are filled without a branch are written one place past their end."""
    update.edges = <int32_t*>take(arena, edges + 1, 4)
    update.shortfalls = <float*>take_loose(arena, edges, 4)
    update.unknown = <double*>take(arena, edges, 8)
    update.pulls = <float*>take(arena, edges, 4)
    update.vectors = <int32_t*>take(arena, edges // 16 + 1, 4)
    update.is_vector_listed = <uint8_t*>take(arena, edges // 16, 1)
    update.is_learning = <uint8_t*>take(arena, edges, 1)
    update.steps = <float*>take(arena, edges, 4)
    update.rates = <float*>take(arena, edges, 4)
    update.spreads = <float*>take(arena, edges, 4)
    update.known = <double*>take(arena, edges, 8)
    update.last_holder = <int32_t*>take(arena, edges, 4)
    update.least_pulls = <float*>take(arena, n, 4)
    update.n_hits = <int32_t*>take(arena, n, 4)
    update.n_new = <int32_t*>take(arena, n, 4)


cdef void lay_out_vectors(Work* work, Arena* arena, size_t k) noexcept nogil:
    lay_out_shortlist(&work.listing.by_vector, arena, k)
    lay_out_shortlist(&work.listing.by_both, arena, k)
    work.listing.by_vector.classes = work.listing.by_both.classes = work.listing.shortlist.classes
    work.listing.nearness = <Nearness*>take(arena, k, sizeof(Nearness))
    k = max(k, <size_t>KEPT_RIVALS + 1)
    work.sighting.found = take_candidates(arena, SCANNED_AT_ONCE + k)
    lay_out_sorter(&work.sighting.sorter, arena, SCANNED_AT_ONCE + k)
    work.sighting.near = <int32_t*>take(arena, 2 * k, 4)


cdef void lay_out_truth(Truth* truth, Arena* arena, size_t edges, size_t k) noexcept nogil:
    truth.marks.targets = <float*>take(arena, k, 4)
    truth.marks.errors = <float*>take(arena, k, 4)
    truth.marks.slopes = <float*>take(arena, k, 4)
    truth.is_on_path = <uint8_t*>take(arena, edges, 1)


cdef void lay_out(Work* work, Arena* arena, const Trellis* trellis, Room room, bint reranks) noexcept nogil:
    cdef Learning* learning = &work.learning
    cdef size_t n = room.features, k = room.classes
    work.lookup.features = <Feature**>take(arena, n, sizeof(Feature*))
    work.lookup.unscaled_values = <double*>take(arena, n, 8)
    lay_out_decoding(&work.decoding, arena, trellis, n, k)
    lay_out_shortlist(&work.listing.shortlist, arena, k)
    work.chances.classes = <int32_t*>take(arena, k, 4)
    work.chances.shares = <float*>take(arena, k, 4)
    lay_out_answers(&work.answers, arena, k)
    lay_out_update(&learning.update, arena, padded(trellis.n_edges), n)
    learning.reservations = <Reservation*>take(arena, n, sizeof(Reservation))
    learning.assigning.costs = <float*>take_loose(arena, padded(trellis.n_edges), 4)
    lay_out_search(&learning.assigning.search, arena, trellis, 1)
    if room.vectors:
        lay_out_vectors(work, arena, k)
    if room.tags:
        lay_out_truth(&learning.truth, arena, trellis.n_edges, k)
    if reranks:
        lay_out_terms(&work.listing, arena, n, RARE_AMONG_TAGS if room.tags else RARE_TERM)
        lay_out_decoding(&learning.rehearsal, arena, trellis, n, RIVALS + 1)
        learning.reviewing.entries = <Entry*>take(arena, min(n, <size_t>WIDEST_PROBE), sizeof(Entry))
        learning.reviewing.borrowed = <Borrowed*>take(arena, min(n, <size_t>WIDEST_PROBE), sizeof(Borrowed))


cdef bint work_reserve(Work* work, const Trellis* trellis, Room room, bint reranks) noexcept nogil:
    """Make at least that room, for that trellis. If it has to allocate, results are lost."""
    cdef Room old = work.room
    if room.edges <= old.edges and room.features <= old.features and room.classes <= old.classes:
        if room.vectors <= old.vectors:
            return True
    room.features = max(old.features, room.features + room.features // 2)
    room.classes = max(old.classes, padded(room.classes))
    cdef Arena arena = Arena(start=NULL, used=0)
    lay_out(work, &arena, trellis, room, reranks)
    release(work.block)
    work.room.edges = 0
    work.block_size = arena.used + 64
    work.block = allocate_zeroed(work.block_size)
    if work.block == NULL:
        return False
    arena = Arena(start=<char*>line_aligned(work.block), used=0)
    lay_out(work, &arena, trellis, room, reranks)
    work.room = room
    return True


cdef bint sighting_reserve(Sighting* sighting, size_t stride, size_t n_classes) noexcept nogil:
    """The vector must be read again afterwards."""
    if not grow(&sighting.block, &sighting.capacity, 28 * stride + n_classes // 8 + 65):
        return False
    sighting.values = <double*>line_aligned(sighting.block)
    sighting.point.standard = <float*>(sighting.values + stride)
    sighting.replayed.standard = sighting.point.standard + stride
    sighting.ratios = sighting.replayed.standard + stride
    sighting.shifts = sighting.ratios + stride
    sighting.point.shorts = <int16_t*>(sighting.shifts + stride)
    sighting.replayed.shorts = sighting.point.shorts + stride
    sighting.visited = <uint8_t*>(sighting.replayed.shorts + stride)
    return True


cdef void work_free(Work* work) noexcept nogil:
    """It leaves the work empty, and ready for use."""
    cdef CustomLoss custom_loss = work.custom_loss
    featuriser_free(&work.featuriser)
    example_free(&work.example)
    release(work.block)
    release(work.sighting.block)
    release(work.learning.update.hits)
    release(work.learning.truth.tags)
    release(work.listing.terms.holders)
    memset(work, 0, sizeof(Work))
    work.custom_loss = custom_loss
